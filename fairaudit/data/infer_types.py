"""Tells numbers, dates and categories from identifiers and free text, and turns the first three into floats."""

import re
import warnings
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from fairaudit.config.schema import Config
from fairaudit.data import identifiers
from fairaudit.data.columns import Categories, distinct_texts, try_numbers
from fairaudit.data.table import Table
from fairaudit.errors import quoted
from fairaudit.spelling import value_key
from fairaudit.stats.arrays import Floats

ColumnKind = Literal["number", "date", "category", "identifier", "free text"]

SAMPLE = 5000
DATE_SAMPLE = 1000
DAY = 86_400_000
_DATE = re.compile(
    r"\s*(?!\d{3}[-/.]|(\d+[-/.]){3}\d)"  # Not 123-45-6789 or 01.23.45.67.89
    r"(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}"  # 2030-01-31, 31.01.2030
    r"|\d{1,2}[- ][A-Za-z]{3,9}\.?[- ]\d{2,4}"  # 31 Jan 2030
    r"|[A-Za-z]{3,9}\.? \d{1,2},? \d{4})(?!\d)"  # January 31, 2030
)
_DAY_AND_MONTH = re.compile(r"\s*(\d{1,2})([-/.])(\d{1,2})[-/.]")


class ColumnEncoder(NamedTuple):
    """How one column becomes floats. A category's `levels` run from the most common to the rarest.

    `originals` leads back from the floats to the column's own values, where a user's estimator needs them.
    If the levels are people's names, such as those of managers, the column `has_names`, and no report quotes them.
    """

    column: str
    kind: ColumnKind
    levels: tuple[str, ...] = ()
    day_first: bool = False
    originals: Any = None
    has_names: bool = False

    @property
    def is_personal(self) -> bool:
        """Whether the column could single a person out, as identifiers and free text can."""
        return self.kind in ("identifier", "free text")

    def encode(self, table: Table) -> Floats:
        """The column as floats, NaN where missing. An unseen category gets the code after the last."""
        if self.kind == "number":
            return table.numbers_and_strays(self.column)[0]
        if self.kind == "date":
            return _days(table.raw[self.column], self.day_first)
        found = table.categories(self.column, quiet=True)
        code_of = {value_key(level): code for code, level in enumerate(self.levels)}
        return np.array([*(code_of.get(value_key(level), len(code_of)) for level in found.levels), np.nan])[found.codes]


def fit_encoder(table: Table, column: str, config: Config) -> ColumnEncoder:
    """Infer a column's type, and learn its categories if it has any. Give this the training rows only."""
    series = table.raw[column]
    if column in config.dataset.identifiers or column == config.holdout.entity:
        return ColumnEncoder(column, "identifier")
    if column in identifiers.person_columns(table, config) and identifiers.is_person_identifier(table, column, config):
        return ColumnEncoder(column, "identifier")
    if column in table.recoded or column in config.dataset.categorical:
        return _category(column, table.categories(column, quiet=True))
    if column in config.dataset.numeric:
        table.numbers(column)
        return ColumnEncoder(column, "number")
    if series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary):
        return ColumnEncoder(column, "free text")
    if series.dtype == pl.Duration:
        return ColumnEncoder(column, "date")
    recorded = series.drop_nulls()
    sample = recorded.gather_every(len(recorded) // SAMPLE + 1)
    if series.dtype in (pl.Date, pl.Datetime):
        return _date(table, column, _days(sample, day_first=False), day_first=False)
    texts = distinct_texts(sample).levels
    numbers, strays = try_numbers(sample, table.missing, table.number_style)
    known = numbers[~np.isnan(numbers)]
    is_numeric = len(known) > 0 and (not strays or (len(known) > 0.9 * len(sample) and len(strays) * 4 < len(texts)))
    if is_numeric and not any(re.match(r"\s*0\d", text) for text in texts):
        if (known == np.round(known)).all() and identifiers.numbers_identify(table, column, config):
            return ColumnEncoder(column, "identifier")
        if strays:
            _note_strays(table, column, strays, config)
        return ColumnEncoder(column, "number")
    if are_dates(texts):
        day_first = _is_day_first(table, column, texts)
        return _date(table, column, _days(sample.head(DATE_SAMPLE), day_first), day_first=day_first)
    if identifiers.texts_identify(table, column, texts, config):
        is_prose = np.mean([len(re.findall(r" [^\W\d]", text)) for text in texts]) > 3
        return ColumnEncoder(column, "free text" if is_prose else "identifier")
    encoder = _category(column, table.categories(column, quiet=True))
    has_names = column not in (config.label, *config.attributes) and identifiers.are_names(column, encoder.levels)
    return encoder._replace(has_names=has_names)


def are_dates(texts: Sequence[str]) -> bool:
    """Whether most of these different values are written as dates."""
    return sum(bool(_DATE.match(text)) for text in texts) > 0.8 * len(texts)


def _date(table: Table, column: str, days: Floats, *, day_first: bool) -> ColumnEncoder:
    if identifiers.dates_identify(table, column, days):
        return ColumnEncoder(column, "identifier")
    return ColumnEncoder(column, "date", day_first=day_first)


def _note_strays(table: Table, column: str, strays: list[str], config: Config) -> None:
    """Text among numbers could be a remark about one person, so only what many people have is quoted."""
    people = identifiers.values_by_person(table, column, config).cast(pl.String)
    counts = people.filter(people.is_in(strays)).rename("text").value_counts()
    common = counts.filter(pl.col("count") >= identifiers.MIN_PEOPLE)["text"].to_list()
    text = f"text such as {quoted(min(common))}" if common else "text"
    table.note("missing_values", f"In {quoted(column)}, {text} counts as a missing number.", column)


def _category(column: str, categories: Categories) -> ColumnEncoder:
    order = np.argsort(-categories.sizes(), kind="stable")
    return ColumnEncoder(column, "category", tuple(categories.levels[code] for code in order))


def _is_day_first(table: Table, column: str, texts: tuple[str, ...]) -> bool:
    parts = [found.groups() for text in texts if (found := _DAY_AND_MONTH.match(text))]
    if any(int(first) > 12 or mark == "." for first, mark, _ in parts):
        return True
    if parts and all(int(second) <= 12 for *_, second in parts):
        message = f"The dates in {quoted(column)} could be day first; they are read month first."
        table.note("column_type", message, column, fix="2030-01-31 is safe.")
    return False


def _days(series: pl.Series, day_first: bool) -> Floats:
    if series.dtype in (pl.Date, pl.Datetime):
        return series.dt.epoch("ms").cast(pl.Float64).to_numpy() / DAY
    if series.dtype == pl.Duration:
        return series.dt.total_milliseconds().cast(pl.Float64).to_numpy() / DAY
    import pandas as pd

    written = distinct_texts(series)
    texts = pd.Series([text.strip() for text in written.levels], dtype=object)
    moments = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True)
    days = _days(pl.Series(pl.from_pandas(moments)), day_first).copy()
    if (rest := np.isnan(days)).any():
        with warnings.catch_warnings(action="ignore"):
            others = pd.to_datetime(texts[rest], format="mixed", dayfirst=day_first, errors="coerce", utc=True)
        days[rest] = _days(pl.Series(pl.from_pandas(others)), day_first)
    return np.append(days, np.nan)[written.codes]
