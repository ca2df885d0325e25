"""Each guide runs from start to end, and prints what it says.

A `python` or `yaml` block is saved under the name in its first line. An `sh` block runs in bash, where the last one
left off; every command exits 0, unless the block ends in `# exits N`. A `text` block quotes the last `sh` block's
output, apart from spacing, with `...` for what it skips. A figure in the prose must be in some block or output.
"""

import functools
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import pandas as pd
import polars as pl
import pytest
from support.tables import ROOT

GUIDES = sorted((ROOT / "docs" / "guides").glob("*.md"))
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
FIGURE = re.compile(r"\d+(?:[.,]\d+)*%?")
# Figures that are no result: Python's version, a law's number and an exit code.
NOT_RESULTS = re.compile(r"Python 3\.\d+|Law 144|[Ee]xit code \d|\]\([^)]*\)|`[^`]*`|A-\d{4}")
# The commands of this interpreter, whether or not its environment is active.
PRELUDE = f"""set -e
python() {{ {shlex.quote(sys.executable)} "$@"; }}
fairaudit() {{ python -m fairaudit "$@"; }}
"""

pytestmark = pytest.mark.skipif(not shutil.which("bash"), reason="The guides are written for a POSIX shell")


class Followed(NamedTuple):
    folder: Path
    printed: str


def squeezed(text):
    return " ".join(text.split())


def run_shell(script, folder):
    """Returns what the script printed, and the folder that it ended in."""
    expected = re.search(r"  # exits (\d)\n\Z", script)
    # An expected failure is caught on the last command only, so that an earlier one cannot stand in for it.
    ending = f" && exit 99 || test $? = {expected[1]}" if expected else ""
    commands = script[: expected.start()] if expected else script
    done = subprocess.run(
        ["bash", "-c", f"{PRELUDE}{commands}{ending}\npwd"],
        cwd=folder,
        env=os.environ | {"COLUMNS": "80", "PYTHONIOENCODING": "utf-8"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert done.returncode == 0, f"Not the exit code that the guide gives:\n{script}\n{done.stdout}"
    assert "Warning" not in done.stdout, done.stdout
    printed, _, last_line = done.stdout.rstrip("\n").rpartition("\n")
    return printed, Path(last_line)


def follow(guide, folder):
    shutil.copytree(ROOT / "sample_data", folder / "sample_data")
    outputs = []
    for language, text in BLOCK.findall(guide.read_text(encoding="utf-8")):
        if language == "sh":
            printed, folder = run_shell(text, folder)
            outputs.append(printed)
        elif language == "text":
            quote = ".*".join(re.escape(squeezed(part)) for part in text.split("\n...\n"))
            if not re.search(quote, squeezed(outputs[-1])):
                pytest.fail(f"The guide quotes:\n{text}\nPrinted:\n{outputs[-1]}", pytrace=False)
        else:
            name = re.match(r"# (\w+\.(?:py|yaml))\n", text)
            assert name, f"A block that is neither run nor saved:\n{text}"
            (folder / name[1]).write_text(text, encoding="utf-8")
    return Followed(folder, "\n".join(outputs))


@pytest.fixture(scope="module")
def followed(tmp_path_factory):
    return functools.cache(lambda name: follow(ROOT / "docs" / "guides" / f"{name}.md", tmp_path_factory.mktemp(name)))


@pytest.mark.slow
@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_a_guide_runs_and_its_figures_are_printed(guide, followed):
    page = guide.read_text(encoding="utf-8")
    given = "\n".join(text for language, text in BLOCK.findall(page) if language != "text")
    prose = NOT_RESULTS.sub("", BLOCK.sub("", page))
    known = set(FIGURE.findall(f"{given}\n{followed(guide.stem).printed}"))
    assert set(FIGURE.findall(prose)) - known == set()


@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_links_lead_to_a_file_and_a_heading(guide):
    for path, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", guide.read_text(encoding="utf-8")):
        target = guide.parent / path
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], path


@pytest.mark.parametrize(
    "script", ["false\n", "true  # exits 1\n", "(exit 3)  # exits 1\n", "false\nfalse  # exits 1\n"]
)
def test_a_wrong_exit_code_is_noticed(script, tmp_path):
    with pytest.raises(AssertionError, match="Not the exit code"):
        run_shell(script, tmp_path)


@pytest.mark.slow
def test_the_failed_gate_leaves_its_reports(followed):
    folder, printed = followed("gate-a-model")
    assert ElementTree.parse(folder / "gate.xml").getroot().get("failures") == "1"
    assert "FAIL" in (folder / "gate.md").read_text(encoding="utf-8")
    now, before = re.search(r"accuracy ([\d.]+)% \(was ([\d.]+)%\)", squeezed(printed)).groups()
    assert float(now) > float(before)


@pytest.mark.slow
def test_the_shared_page_lacks_the_small_groups(followed):
    folder = followed("audit-hiring").folder
    smallest = "Female &amp; American Indian or Alaska Native"
    assert smallest in (folder / "ll144.html").read_text(encoding="utf-8")
    assert smallest not in (folder / "public.html").read_text(encoding="utf-8")


def test_the_workbook_is_what_its_script_makes(tmp_path):
    runpy.run_path(str(ROOT / "docs" / "tools" / "make_hiring.py"))["write"](tmp_path / "hiring.xlsx")
    made, kept = (
        pl.read_excel(folder / "hiring.xlsx", has_header=False, engine="openpyxl")
        for folder in (tmp_path, ROOT / "sample_data")
    )
    assert made.equals(kept), "Run: python docs/tools/make_hiring.py"


@pytest.mark.slow
def test_the_trade_off_is_as_the_credit_guide_describes_it(followed):
    folder, printed = followed("rebalance-credit")
    report = squeezed(printed).partition("The trade-off for")[2]

    def figures(pattern):
        return [float(figure) for figure in re.search(pattern, report).groups()]

    def before_and_after(line):
        return figures(rf"{line} ([\d.]+)%? ([\d.]+)")

    before, after = before_and_after("Disparate impact age: <25")
    assert 0.7 < before < 0.8 and 0.85 < after < 1.2
    before, after = before_and_after("Share selected")
    assert 45 < before < 55 and abs(after - before) < 4
    before, after = before_and_after("Bad label among them")
    assert 0 < after - before < 6
    for line, little in [("Accuracy", 5), ("AUC", 0.05)]:
        before, after = before_and_after(line)
        assert before - after < little
    assert re.search(r"accuracy changes by \S+ pts \(-\S+ to \+", report)
    before, after = figures(r"precision difference <25 (\S+) \(.*?\) (\S+)")
    assert after < min(before, 0)
    real, before, after = figures(r"Calibration .*? age: <25 ([\d.]+)% ([\d.]+)% ([\d.]+)%")
    assert after > max(real, before)

    scores = pd.read_csv(folder / "scores.csv")
    approved, is_young = scores[["before", "after"]] >= 0.75, scores["age"] < 25
    ratios = approved[is_young].mean() / approved[~is_young].mean()
    assert is_young.sum() == 45 and ratios["before"] < 0.8 <= ratios["after"] <= 1.25
    assert approved["after"].mean() == pytest.approx(approved["before"].mean(), abs=0.04)
