"""How an option is defined. Its flag, its Python keyword and its entry in the docs are all derived from this."""

from collections.abc import Callable, Sequence
from dataclasses import field
from enum import Enum, auto
from typing import Any, NamedTuple, TypeVar

from fairaudit.config.requirements import Requirement
from fairaudit.errors import quoted

T = TypeVar("T")


class Topic(Enum):
    """The heading under which `--help` and the docs list an option."""

    GATE = "Gate"
    REBALANCE = "Rebalancing"
    COMPARE = "Remedies"
    EXPLAIN = "Diagnosis"
    INIT = "Starter config"
    GROUPS = "Groups"
    OUTCOMES = "Outcomes"
    MODELS = "Models"
    PRESET = "Local Law 144"
    READING = "Reading the data"
    GENERAL = "General"
    REPORTS = "Reports"


class SavedReport(Enum):
    """What an option means to a gate on a saved report, which was made before the option could act."""

    NO_EFFECT = auto()
    APPLIES = auto()  # It acts on the judging, and not on the data.
    SAME = auto()
    SAME_IN_ANY_ORDER = auto()
    SAME_BY_COLUMN = auto()
    INCLUDES = auto()  # The report may have been made with more.
    MATCHES_AUDIT = auto()  # It is compared with what the audit holds, since it can be spelled in several ways.


class Flag(NamedTuple):
    """How an option is typed on the command line.

    `name` defaults to the option's own. `opposite` is the name and help of a switch that sets it to false. `parse`
    turns everything that was typed for the flag into the option's value.
    """

    metavar: str | None = None
    name: str | None = None
    opposite: tuple[str, str] | None = None
    parse: Callable[[list[str]], Any] | None = None


class Option(NamedTuple):
    """All about an option but its type and default. One without a `flag` is a config key and a Python keyword."""

    help: str
    topic: Topic
    commands: tuple[str, ...]
    flag: Flag | None
    needs: tuple[Requirement, ...]
    saved: SavedReport


def option(
    default: T,
    help: str,
    topic: Topic,
    commands: tuple[str, ...],
    flag: Flag | None = None,
    *,
    needs: tuple[Requirement, ...] = (),
    saved: SavedReport = SavedReport.NO_EFFECT,
) -> T:
    """Declare a field of the schema as an option of these `commands`, which has an effect when all its `needs` hold."""
    metadata = {"option": Option(help, topic, commands, flag, needs, saved), "description": help}
    if isinstance(default, dict):
        return field(default_factory=dict, metadata=metadata)  # type: ignore[return-value]
    return field(default=default, metadata=metadata)


def in_words(names: Sequence[str], conjunction: str) -> str:
    """Join names for a sentence of help, as in "a, b or c"."""
    *first, last = names
    return f"{', '.join(first)} {conjunction} {last}" if first else last


def comma_separated(typed: list[str]) -> list[str]:
    """Parse `a,b,c`."""
    return [part.strip() for text in typed for part in text.split(",")]


def column_values(typed: list[str]) -> dict[str, list[str]]:
    """Parse `sex=Male`. A column may come several times."""
    values: dict[str, list[str]] = {}
    for pair in typed:
        column, equals, value = pair.partition("=")
        if not equals or not column.strip() or not value.strip():
            raise ValueError(f"{quoted(pair)} lacks a name, an equals sign or a value")
        values.setdefault(column.strip(), []).append(value)
    return values


def column_lists(typed: list[str]) -> dict[str, list[str]]:
    """Parse `age=25,60`."""
    return {column: comma_separated(texts) for column, texts in column_values(typed).items()}


def column_mappings(typed: list[str]) -> dict[str, dict[str, str]]:
    """Parse `sex=Female:0.4,Male:0.6`. An entry without a name is its own name."""
    mappings = {}
    for column, entries in column_lists(typed).items():
        parts = (entry.rpartition(":") for entry in entries)
        mappings[column] = _each_name_once([(name or value, value) for name, _, value in parts])
    return mappings


def named_values(typed: list[str]) -> dict[str, str]:
    """Parse `disparate_impact=0.8`."""
    return _each_name_once([(name, value) for name, values in column_values(typed).items() for value in values])


def _each_name_once(pairs: list[tuple[str, str]]) -> dict[str, str]:
    values: dict[str, str] = {}
    for name, value in pairs:
        if name in values:
            raise ValueError(f"{quoted(name)} is given twice")
        values[name] = value
    return values
