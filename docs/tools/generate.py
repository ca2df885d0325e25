"""Writes the docs and schemas that come from the code; a test fails when they are stale.

Usage: python docs/tools/generate.py"""

import json
from pathlib import Path

import msgspec

from fairaudit.audit.catalogue import ALIASES, FAMILIES, HOW_TO_PROVIDE
from fairaudit.cli.command import spelling
from fairaudit.cli.main import load_commands
from fairaudit.config.json_schema import config_schema
from fairaudit.reporting.reports import AnyReport

DOCS = Path(__file__).resolve().parent.parent
SCHEMAS = DOCS.parent / "fairaudit" / "schemas"
STAMP = "<!-- Written by docs/tools/generate.py. Edit the code, not this page. -->\n"
LEVELS = {"own": "group, everyone", "part": "group", "versus": "group v reference", "attribute": "attribute"}


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines) + "\n"


def metrics_page():
    parts = [STAMP, (DOCS / "tools" / "metrics_introduction.md").read_text(encoding="utf-8")]
    for family, metrics in FAMILIES.items():
        rows = [
            [f"`{m.name}`", m.meaning, m.formula, m.direction, LEVELS[m.level], m.needs.replace(" ", ", "), m.source]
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
            f"Rules and `--metrics` also take {aliases}.\n",
            table(["fairaudit", "Fairlearn", "AIF360", "Aequitas", "SageMaker Clarify"], peers),
        ]
    )


def cli_page():
    parts = [STAMP, "# Command line\n", (DOCS / "tools" / "cli_introduction.md").read_text(encoding="utf-8")]
    groups = {}
    for name, command in load_commands().items():
        groups |= {group.title: group for group in command.groups}
        links = ", ".join(f"[{g.title}](#{g.title.lower().replace(' ', '-')}-flags)" for g in command.groups)
        examples = "".join(f"fairaudit {name} {example}\n" for example in command.examples)
        parts += [f"## `{name}`\n", f"{command.help}\n", f"```sh\n{examples}```\n"]
        parts += [f"`{command.argument}`: {command.argument_help} Flags: {links}.\n"]
    for group in groups.values():
        rows = [[f"`{spelling(flag)} {flag.metavar or ''}`".replace(" `", "`"), flag.help] for flag in group.flags]
        parts += [f"## {group.title} flags\n", table(["Flag", "Meaning"], rows)]
    return "\n".join(parts)


def pages():
    schemas = {
        "config": config_schema(),
        "report": {"$schema": config_schema()["$schema"], **msgspec.json.schema(AnyReport)},
    }
    shipped = {SCHEMAS / f"{name}.schema.json": json.dumps(schema, indent=1) + "\n" for name, schema in schemas.items()}
    return {DOCS / "metrics.md": metrics_page(), DOCS / "cli.md": cli_page(), **shipped}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
