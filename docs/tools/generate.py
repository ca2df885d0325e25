"""Writes the docs, schemas and keyword types that come from the code; a test fails when they are stale.

Usage: python docs/tools/generate.py"""

import json
import runpy
from pathlib import Path

import msgspec

from fairaudit.audit.catalogue import ALIASES, FAMILIES, HOW_TO_PROVIDE
from fairaudit.cli.flags import flags_of
from fairaudit.config.commands import COMMANDS
from fairaudit.config.option import SavedReport, Topic
from fairaudit.config.registry import OPTIONS
from fairaudit.config.schema import Config
from fairaudit.config.validation import json_schema
from fairaudit.input_checks import BLOCKING_CHECKS, INFORMATIVE_CHECKS
from fairaudit.reporting.reports import AnyReport

DOCS = Path(__file__).resolve().parent.parent
SCHEMAS = DOCS.parent / "fairaudit" / "schemas"
STAMP = "<!-- Written by docs/tools/generate.py. Edit the code, not this page. -->\n"
MUST_MATCH = set(SavedReport) - {SavedReport.NO_EFFECT, SavedReport.APPLIES}
LEVELS = {
    "per_group": "group, everyone",
    "share_of_total": "group",
    "vs_reference": "group v reference",
    "attribute": "attribute",
}


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines) + "\n"


def metrics_page():
    parts = [STAMP, (DOCS / "tools" / "metrics_introduction.md").read_text(encoding="utf-8")]
    for family, metrics in FAMILIES.items():
        rows = [
            [
                f"`{m.name}`",
                m.meaning,
                m.formula,
                m.direction,
                LEVELS[m.level],
                ", ".join(map(" or ".join, m.requirements)),
                m.source,
            ]
            for m in metrics
        ]
        parts += [
            f"## `{family}`\n",
            table(["Name", "In words", "Formula", "Direction", "For", "Needs", "Source"], rows),
        ]
    needs = table(["Need", "Met by"], [[need, how] for need, how in HOW_TO_PROVIDE.items()])
    aliases = " and ".join(f"`{alias}` for `{name}`" for alias, name in ALIASES.items())
    peers = [[f"`{m.name}`", *m.peers] for metrics in FAMILIES.values() for m in metrics if any(m.peers)]
    return "\n".join(
        [
            *parts,
            "## What a metric needs\n",
            needs,
            "## Names in other tools\n",
            "A leading minus means the opposite sign. Fairlearn's summaries take the highest and the lowest group,\n"
            "so they have no sign, and equal ours in size when there are two groups.\n",
            "Clarify's report first makes each label favorable or not. With more than two classes, its KL, JS, TVD\n"
            "and KS therefore differ from ours, which count every class. Aequitas gives no disparity in accuracy\n"
            "by default.\n",
            f"Rules and `--metrics` also take {aliases}.\n",
            table(["fairaudit", "Fairlearn", "AIF360", "Aequitas", "SageMaker Clarify"], peers),
        ]
    )


def cli_page():
    parts = [STAMP, "# Command line\n", (DOCS / "tools" / "cli_introduction.md").read_text(encoding="utf-8")]
    flags = {}
    for name, command in COMMANDS.items():
        flags |= {(flag.definition.name, flag.name): flag for flag in flags_of(name)}
        examples = "".join(f"fairaudit {name} {example}\n" for example in command.examples)
        parts += [f"## `{name}`\n", f"{command.help}\n", f"```sh\n{examples}```\n"]
        parts += [f"`{command.argument}`: {command.argument_help}\n"]
    for topic in Topic:
        rows = [
            [f"`{' '.join(filter(None, [flag.name, flag.metavar]))}`", flag.help, users(flag.definition)]
            for flag in flags.values()
            if flag.definition.option.topic is topic
        ]
        parts += [f"## Flags: {topic.value}\n", table(["Flag", "Meaning", "Commands"], rows)]
    return "\n".join(parts)


def users(declared):
    others = [name for name in COMMANDS if name not in declared.option.commands]
    if len(others) <= 3:
        return f"All but {', '.join(others)}"
    return ", ".join(name for name in COMMANDS if name in declared.option.commands)


def config_page():
    parts = [STAMP, (DOCS / "tools" / "config_introduction.md").read_text(encoding="utf-8")]
    for topic in Topic:
        rows = [
            [f"`{each.key}`", each.help, users(each), "yes" if each.option.saved in MUST_MATCH else ""]
            for each in OPTIONS.values()
            if each.owner is Config and each.option.topic is topic
        ]
        if rows:
            parts += [f"## {topic.value}\n", table(["Key", "Meaning", "Commands", "A saved report must match"], rows)]
    return "\n".join(parts)


def input_checks_page():
    parts = [STAMP, (DOCS / "tools" / "input_checks_introduction.md").read_text(encoding="utf-8")]
    for title, codes in (("can block a pass", BLOCKING_CHECKS), ("only inform", INFORMATIVE_CHECKS)):
        rows = [[f"`{code}`", meaning] for code, meaning in codes.items()]
        parts += [f"## The checks that {title}\n", table(["Code", "Meaning"], rows)]
    return "\n".join(parts)


def pages():
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    schemas = {"config": dialect | json_schema(Config), "report": dialect | msgspec.json.schema(AnyReport)}
    shipped = {SCHEMAS / f"{name}.schema.json": json.dumps(schema, indent=1) + "\n" for name, schema in schemas.items()}
    return {
        DOCS / "metrics.md": metrics_page(),
        DOCS / "cli.md": cli_page(),
        DOCS / "config.md": config_page(),
        DOCS / "input-checks.md": input_checks_page(),
        DOCS.parent / "fairaudit" / "api" / "keywords.py": runpy.run_path(str(DOCS / "tools" / "keywords.py"))[
            "module"
        ](),
        **shipped,
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
