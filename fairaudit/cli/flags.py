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


def named_lists(flag: str, example: str) -> Callable[[list[str]], Any]:
    """An entry without a name is its own name."""

    def parse(typed: list[str]) -> dict[str, dict[str, str]]:
        return {
            key: {name or value: value for name, _, value in (entry.rpartition(":") for entry in entries)}
            for key, entries in pairs(flag, example, commas)(typed).items()
        }

    return parse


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
    Flag("population", list[str], "COL=A:0.4,B:0.6", "The groups' expected shares. Default: equal.",
         named_lists("--population", "sex=Female:0.4,Male:0.6")),
    Flag("strata", list[str], "COL", "Compare within departments, jobs or years. Repeatable."),
    Flag("count", str, "COL", "Each row stands for this many people."),
    Flag("weight", str, "COL", "Survey weights. They change rates, and never inflate the sample size."),
    Flag("intersections", bool, None, "Audit the attributes' combinations too. Default: yes.",
         spelling="--intersections/--no-intersections"),
    Flag("min_group_size", int, "N", "The fewest people in a reference, or in a group that passes. Default: 30."),
    Flag("confidence", float, "X", "The intervals' confidence. Default: 0.95."),
))  # fmt: skip

DECISIONS = FlagGroup("Decisions in the file", (
    Flag("prediction", list[str], "COL", "A model's decision. Repeatable, to set several side by side."),
    Flag("prediction_favorable", list[str], "VALUE", "The decision's good value. Default: the label's."),
    Flag("score", str, "COL", "A model's score."),
    Flag("threshold", float, "X", "A score at X, or on its better side, is favorable."),
    Flag("higher_is_better", bool, None, "The direction of the score or amount. Default: higher.",
         spelling="--higher-is-better/--lower-is-better"),
    Flag("numeric_outcome", str, "COL", "An amount, such as pay. --prediction is then a regression's output."),
    Flag("control", list[str], "COL", "Adjust the gap in the amount for this column. Repeatable."),
    Flag("stages", list[str], "COL", "A stage of a hiring funnel. Repeat it, in order.", spelling="--stage"),
    Flag("predictions", str, "FILE", "A second file that holds the predictions or scores."),
    Flag("key", list[str], "COL", "The column that joins the two files. Repeatable."),
    Flag("group_probabilities", list[str], "NAME=GROUP:COL,...",
         "An attribute that is estimated, with each group's probability column.",
         named_lists("--group-probabilities", "race=White:p_white,Black:p_black")),
))  # fmt: skip

FILE = FlagGroup("Reading the data", (
    Flag("columns", str, "a,b,c", "Names for a file without a header.", commas),
    Flag("missing", list[str], "VALUE", "A spelling of an empty cell, such as '?'. Repeatable."),
    Flag("categorical", list[str], "COL", "A column of codes that only look like numbers. Repeatable."),
    Flag("sheet", str, "NAME", "A workbook's sheet, by name or by number from 1."),
    Flag("separator", str, "CHAR", "The field separator, if the one found is wrong."),
    Flag("encoding", str, "NAME", "The text encoding, if the one found is wrong."),
    Flag("table", str, "NAME", "A table in the database that DATA names, or in Spark."),
    Flag("query", str, "SQL", "A SELECT that gives the rows, in place of --table."),
    Flag("spark", str, "MASTER", "Read DATA or --table with Spark, on this master, such as local."),
    Flag("sample_rows", int, "N", "The rows that training draws from a database or Spark. Default: 200,000."),
))  # fmt: skip

SAVED_MODEL = FlagGroup("Saved model", (
    Flag("model_file", str, "FILE", "Audit this scikit-learn model's decisions on the data. A skops file."),
    Flag("allow_pickle", bool, None, "Load it even if it is a pickle, which can run any code."),
))  # fmt: skip

MODELS = FlagGroup("Models", (
    Flag("models", list[str], "NAME", "gradient_boosting (the default), logistic_regression, random_forest, "
         "decision_tree or mlp. Repeatable.", spelling="--model"),
    Flag("use_sensitive", bool, None, "Let models see the sensitive columns. Default: no.",
         spelling="--use-sensitive/--no-use-sensitive"),
    Flag("drop", list[str], "COL", "Keep a column from the models. Repeatable."),
    Flag("holdout", str, "FRACTION|FILE", "The share of rows to hold out (default: 0.2), or a file of them."),
))  # fmt: skip

FORMATS = FlagGroup("Formats", (
    Flag("json", str, "PATH", "Write the JSON report. With -, write it, and nothing else, to standard output."),
    Flag("html", str, "PATH", "Write one self-contained page, with pictures."),
    Flag("markdown", str, "PATH", "Write Markdown, fit for a GitHub job summary."),
    Flag("suppress_below", int, "N", "For publication: leave out groups of fewer than N people."),
))  # fmt: skip

REPORTS = FlagGroup("Reports", (
    *FORMATS.flags,
    Flag("metrics", list[str], "a,b", "More metrics for the tables: names, families or `all`. JSON has every one.",
         lambda typed: commas(",".join(typed))),
    Flag("log", str, "FILE", "Append one JSON line on this run."),
))  # fmt: skip

JUNIT = FlagGroup("JUnit", (
    Flag("junit", str, "PATH", "Write the gate's checks as JUnit XML."),
))  # fmt: skip
