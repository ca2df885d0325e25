"""No output destroys a file, and one that cannot be written is refused before any work."""

import gzip
import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from support.tables import HIRING, selections

import fairaudit
from fairaudit import FairauditError
from fairaudit.io.output_checks import check_outputs
from fairaudit.io.writing import write_text
from fairaudit.reporting.log import append_to_log, report_entry

FORMATS = ("json", "html", "markdown", "junit", "log", "config")
PEOPLE = selections({"Male": (48, 80), "Female": (12, 40)})
CSV = PEOPLE.write_csv()
DATA = {
    "export.txt": CSV,
    "export": CSV.replace(",", ";"),
    "commented.md": "# Exported on Monday\n" + CSV,
    "header only": "sex,hired\n",
    "one column": "name\nAda Lovelace\nPlato\n",
    "spaces": "# credit\nA11 6 1\nA12 48 2\n",
    "wide": CSV.encode("utf-16"),
    "records.json": PEOPLE.write_json(),
    "columns.json": json.dumps(PEOPLE.to_dict(as_series=False), indent=1),
    "lines.log": PEOPLE.write_ndjson(),
    "like a log.log": '{"schema_version": 1, "command": "hire", "sex": "F"}\n' * 2,
    "rows.xml": '<?xml version="1.0"?>\n<rows><row sex="F"/></rows>',
    "packed": gzip.compress(CSV.encode(), mtime=0),
    "model": pickle.dumps({"weights": [1.0]}),
    "anything.CSV": "x",
}


@pytest.fixture(autouse=True)
def folder(empty_folder, monkeypatch):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)


@pytest.fixture(scope="module")
def report():
    return fairaudit.gate(PEOPLE, min_di=0.8, **HIRING)


def allowed(path):
    """The formats that may be written there."""
    forms = set()
    for form in FORMATS:
        try:
            check_outputs([], [], reports={form: str(path)})
        except FairauditError as error:
            assert "is not written there" in error.problem
        else:
            forms.add(form)
    return forms


@pytest.mark.parametrize("name", DATA)
def test_no_report_goes_to_a_data_file(name, write):
    path = write(DATA[name], name)
    Path("link.json").symlink_to(path)
    assert allowed(path) == allowed("link.json") == set()


def test_a_new_file_is_judged_by_its_ending():
    assert (allowed("a.csv"), allowed("a.jsonl"), allowed("a.txt")) == (set(), {"log"}, set(FORMATS))


def test_rows_may_replace_a_data_file(write):
    check_outputs([path := write(CSV)], [])
    assert path.read_text() == CSV


@pytest.mark.parametrize("name", ["fairaudit.yaml", "settings"])
def test_only_a_config_replaces_a_config(name, write):
    assert allowed(write(fairaudit.init(write(CSV), **HIRING), name)) == {"config"}


@pytest.mark.parametrize("form", FORMATS[:4])
def test_an_earlier_report_may_be_replaced_but_not_appended_to(form, report, write):
    assert allowed(write(report.render(form), "earlier")) == set(FORMATS) - {"log"}


def test_a_reformatted_report_is_still_one(report, write):
    assert "json" in allowed(write(json.dumps(report.to_dict(), sort_keys=True, indent=4), "baseline.json"))


def test_a_log_is_only_appended_to(report):
    append_to_log("audit.log", "gate", report_entry(report))
    assert allowed("audit.log") == {"log"}


def test_empty_files_streams_and_step_summaries_take_anything(write, monkeypatch):
    os.mkfifo("pipe")
    summary = write("## Tests\n\nAll 12 passed, in 3 s.\n\n| a | b |\n|---|---|\n| 1 | 2 |\n", "step_summary_1")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(plain := write("Built\nTested\n", "step_summary_2")))
    for path in (write("", "empty"), "pipe", "-", os.devnull, summary, plain):
        assert allowed(path) == set(FORMATS)


def test_redirected_standard_output_keeps_what_it_has(write):
    path = write("Built\nTested\n", "build.log")
    script = "from fairaudit.io.output_checks import *; from fairaudit.io.writing import *;"
    script += "check_outputs([], [], reports={'json': '/dev/stdout'})"
    with path.open("a") as log:
        subprocess.run([sys.executable, "-c", script + "; write_text('/dev/stdout', '{}')"], stdout=log, check=True)
    assert path.read_text() == "Built\nTested\n{}"


def both_ways(path, inputs, match):
    for outputs, reports in (([path], {}), ([], {"json": path}), ([], {"log": path})):
        with pytest.raises(FairauditError, match=match):
            check_outputs(outputs, inputs, reports=reports)


def test_a_read_only_file_stays(write):
    (path := write("kept", "out")).chmod(0o444)
    both_ways("out", [], "read-only")
    with pytest.raises(FairauditError, match="read-only"):
        write_text("out", "new")
    assert path.read_text() == "kept"


def test_the_file_on_standard_input_stays(write, monkeypatch):
    with write(CSV).open() as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        both_ways("data.csv", ["-"], "standard input")
        check_outputs(["data.csv"], ["other.csv"])


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("file/out", "is a file"),
        ("file/deeper/out", "is a file"),
        ("locked/out", "read-only"),
        ("locked/new/out", "read-only"),
        ("x" * 300, "too long"),
        ("new/" + "é" * 130 + "/out", "too long"),
        ("new/" * 1500 + "out", "too long"),
        ("loop", "symbolic links"),
        ("locked", "is a folder"),
    ],
    ids=range(9),
)
def test_an_output_that_cannot_be_written_is_refused(path, cause):
    Path("file").touch()
    Path("locked").mkdir(0o555)
    Path("loop").symlink_to("loop")
    both_ways(path, [], cause)
    assert sorted(map(str, Path().rglob("*"))) == ["file", "locked", "loop"]


@pytest.mark.parametrize(("first", "second"), [("a", "./a"), ("a", "a/b"), ("a/b", "a")])
def test_outputs_must_not_clash(first, second):
    with pytest.raises(FairauditError, match="its own path"):
        check_outputs([first], [], reports={"html": second})


def test_what_passes_leaves_nothing_and_can_be_written():
    path = "new/deeper/" + "\U0001f600" * 60
    check_outputs([path, None], [None, PEOPLE], reports={"log": "logs/audit.jsonl"})
    assert list(Path().iterdir()) == []
    write_text(path, "text")
    assert Path(path).read_text() == "text"
