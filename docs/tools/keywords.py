"""Writes the types of each public function's keywords from the schema, since type checkers read only source."""

from collections import defaultdict
from datetime import date
from typing import Annotated, Any, Literal, get_args, get_origin

from fairaudit.api.arrays import ROLES
from fairaudit.config.commands import COMMANDS
from fairaudit.config.entries import Holdout, ModelSettings
from fairaudit.config.fields import Column, FilePath, Location, Selection, Text
from fairaudit.config.registry import OPTIONS, SECTIONS
from fairaudit.config.schema import CommandLineOptions
from fairaudit.config.validation import section_in

HEAD = '''"""The keywords that each public function takes. docs/tools/generate.py writes this from the schema."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Literal, TypedDict

from fairaudit.api.types import Columns, Data, FittedModel, PathName, Settings, Value
'''
PLAIN = {
    FilePath: "PathName",
    Location: "PathName",
    Column: "str",
    Text: "Value",
    Selection: "float | str",
    Holdout: "float | PathName | Settings",
    ModelSettings: "Any",
    date: "date | str",
}
# These keywords also take objects that no config can hold.
IN_PYTHON = dict.fromkeys(ROLES, "Columns") | {
    "group_probabilities": "Mapping[str, Any] | None",
    "model": "FittedModel | Sequence[FittedModel] | Mapping[str, FittedModel] | None",
    "model_file": "PathName | FittedModel | None",
}


def accepted(kind):
    """What a caller may pass for a field of this type."""
    origin, arguments = get_origin(kind), get_args(kind)
    if kind in PLAIN:
        return PLAIN[kind]
    if origin is Annotated:
        return accepted(arguments[0]) if kind.__origin__ is not str else "Value"
    if origin is Literal:
        return f"Literal[{', '.join(f'{chr(34)}{word}{chr(34)}' for word in arguments)}]"
    if origin is tuple:
        return f"{accepted(arguments[0])} | Sequence[{accepted(arguments[0])}]"
    if origin is dict:
        return f"Mapping[{'str' if arguments[0] == Column else 'Any'}, {accepted(arguments[1])}]"
    if arguments:
        return " | ".join(accepted(each) for each in arguments if each is not type(None))
    if section := section_in(kind):
        return "str | Settings" if "expand" in vars(section) else "Settings"
    return kind.__name__


def module():
    """Options that the same commands take share a class, which is named after the first of them."""
    by_commands = defaultdict(dict)
    definitions = [each for each in OPTIONS.values() if each.owner is not CommandLineOptions]
    for each in definitions:
        by_commands[frozenset(each.option.commands)][each.name] = IN_PYTHON.get(each.name) or (
            "Data" if each.type is Any else f"{accepted(each.type)} | None"
        )
    for section in SECTIONS:
        commands = frozenset(name for each in definitions if each.section == section for name in each.option.commands)
        by_commands[commands][section] = "Settings | None"
    parts, bases = [HEAD], defaultdict(list)
    for commands, keywords in by_commands.items():
        name = "_" + next(iter(keywords)).title().replace("_", "")
        lines = "".join(f"    {keyword}: {kind}\n" for keyword, kind in keywords.items())
        parts.append(f"class {name}(TypedDict, total=False):\n{lines}")
        for command in commands:
            bases[command].append(name)
    for command in COMMANDS:
        listed = "".join(f"    {name},\n" for name in bases[command])
        parts.append(f'class {command.title()}Options(\n{listed}):\n    """The keywords of `{command}`."""\n')
    return "\n\n".join(parts)
