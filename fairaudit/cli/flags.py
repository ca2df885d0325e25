"""The flags, in groups that commands share. Most are the config key of the same name."""

from collections.abc import Callable
from typing import Any, NamedTuple

from fairaudit.errors import FairauditError, quoted


class Flag(NamedTuple):
    """`parse` turns what was typed into the config's value."""

    name: str
    kind: Any
    metavar: str | None
    help: str
    parse: Callable[[Any], Any] | None = None
    spelling: str | None = None


class FlagGroup(NamedTuple):
    title: str
    flags: tuple[Flag, ...]


def commas(text: str) -> list[str]:
    return [part.strip() for part in text.split(",")]


def pairs(
    flag: str, example: str, split: Callable[[str], list[str]] = lambda text: [text]
) -> Callable[[list[str]], Any]:
    def parse(typed: list[str]) -> dict[str, list[str]]:
        values: dict[str, list[str]] = {}
        for pair in typed:
            column, equals, value = pair.partition("=")
            if not equals or not column.strip() or not value.strip():
                raise FairauditError(f"{flag} takes COL=VALUE, not {quoted(pair)}.", f"For example: {flag} {example}.")
            values.setdefault(column.strip(), []).extend(split(value))
        return values

    return parse


def _population(typed: list[str]) -> dict[str, dict[str, str]]:
    listed = pairs("--population", "sex=Female:0.4,Male:0.6", commas)(typed)
    return {column: dict(entry.rpartition(":")[::2] for entry in entries) for column, entries in listed.items()}


CONFIG = FlagGroup("Config", (
    Flag("config", str, "FILE", "A YAML config. Flags override it."),
    Flag("seed", int, "N", "The one source of randomness."),
))  # fmt: skip

ROLES = FlagGroup("Columns", (
    Flag("label", str, "COL", "The recorded outcome."),
    Flag("favorable", list[str], "VALUE", "The label's good value, or a comparison such as '>=70'. Repeatable."),
    Flag("sensitive", list[str], "COL", "A sensitive attribute. Repeatable."),
    Flag("privileged", list[str], "COL=VALUE", "The reference group; implies --sensitive COL. Repeatable.",
         pairs("--privileged", "sex=Male")),
    Flag("bins", list[str], "COL=25,60", "Edges that group a numeric column. Each bin includes its lower edge.",
         pairs("--bins", "age=25,60", commas)),
    Flag("population", list[str], "COL=A:0.4,B:0.6", "The groups' expected shares. Default: equal.", _population),
    Flag("weight", str, "COL", "Survey weights. They change rates, and never inflate the sample size."),
    Flag("intersections", bool, None, "Audit the attributes' combinations too. Default: yes.",
         spelling="--intersections/--no-intersections"),
    Flag("min_group_size", int, "N", "The fewest people in a reference, or in a group that passes. Default: 30."),
    Flag("confidence", float, "X", "The intervals' confidence. Default: 0.95."),
))  # fmt: skip

DECISIONS = FlagGroup("Decisions in the file", (
    Flag("prediction", str, "COL", "A model's decision."),
    Flag("prediction_favorable", list[str], "VALUE", "The decision's good value. Default: the label's."),
    Flag("count", str, "COL", "Each row stands for this many people."),
))  # fmt: skip

FILE = FlagGroup("Reading the file", (
    Flag("columns", str, "a,b,c", "Names for a file without a header.", commas),
    Flag("missing", list[str], "VALUE", "A spelling of an empty cell, such as '?'. Repeatable."),
    Flag("sheet", str, "NAME", "A workbook's sheet, by name or by number from 1."),
    Flag("separator", str, "CHAR", "The field separator, if the one found is wrong."),
    Flag("encoding", str, "NAME", "The text encoding, if the one found is wrong."),
))  # fmt: skip

MODELS = FlagGroup("Models", (
    Flag("models", list[str], "NAME", "gradient_boosting (the default), logistic_regression, random_forest, "
         "decision_tree or mlp. Repeatable.", spelling="--model"),
    Flag("use_sensitive", bool, None, "Let models see the sensitive columns. Default: no.",
         spelling="--use-sensitive/--no-use-sensitive"),
    Flag("drop", list[str], "COL", "Keep a column from the models. Repeatable."),
    Flag("holdout", str, "FRACTION|FILE", "The share of rows to hold out (default: 0.2), or a file of them."),
))  # fmt: skip

REPORTS = FlagGroup("Reports", (
    Flag("json", str, "PATH", "Write the JSON report. With -, write it, and nothing else, to standard output."),
))  # fmt: skip
