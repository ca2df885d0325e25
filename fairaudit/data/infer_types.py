"""Tells numbers, dates and categories from identifiers and free text, and turns the first three into floats."""

import re
import warnings
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from fairaudit.config.schema import Config
from fairaudit.data.columns import Categories, distinct_texts, try_numbers
from fairaudit.data.table import Table
from fairaudit.errors import quoted
from fairaudit.spelling import value_key, words
from fairaudit.stats.arrays import Floats

ColumnKind = Literal["number", "date", "category", "identifier", "free text"]

IDENTIFIER_WORDS = frozenset(
    {"id", "uuid", "guid", "key", "nbr", "ssn", "iban", "passport", "email", "mail", "phone", "telephone", "mobile"}
    | {"address", "street", "rownames", "rowid", "unnamed", "surname", "firstname", "lastname", "fullname", "username"}
    | {"mrn"}
)
PERSON_WORDS = frozenset(
    {"first", "last", "full", "given", "family", "middle", "maiden", "user", "person", "employee", "applicant"}
    | {"candidate", "customer", "client", "patient", "borrower", "student", "member", "manager", "owner", "account"}
    | {"recruiter", "interviewer", "reviewer", "supervisor", "officer", "doctor", "contact", "case", "personnel"}
)
NUMBERING_WORDS = frozenset({"number", "no", "nr", "num", "ref", "reference", "index"})
RECORD_WORDS = frozenset({"application", "loan", "acct", "badge", "claim", "policy", "contract", "emp", "cust"})
TAG_WORDS = frozenset({"badge", "serial", "token", "barcode", "matricule", "pin", "uid", "pid", "eid", "nino"})
AMOUNT_WORDS = frozenset(
    {"salary", "wage", "wages", "pay", "income", "earnings", "bonus", "amount", "amt", "price", "cost", "value", "fee"}
    | {"balance", "debt", "loan", "credit", "limit", "savings", "assets", "revenue", "sales", "spend", "rent", "total"}
    | {"weight", "fnlwgt", "score", "points", "count", "size", "distance", "duration", "time", "seconds", "premium"}
)
# The codes of the input checks that name a person's column.
REPEATED_PEOPLE = "repeated_people"
PEOPLE_KEPT_TOGETHER = "people_kept_together"
HOLDOUT_OVERLAP = "holdout_overlap"
FEW_VALUES = 20
# With fewer numbers than this, a bell curve can pass for an even spread.
ENOUGH_FOR_SHAPE = 200
MANY_CODES = 100
SAMPLE = 5000
DAY = 86_400_000
_DATE = re.compile(
    r"\s*(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}"  # 2030-01-31, 31.01.2030
    r"|\d{1,2}[- ][A-Za-z]{3,9}\.?[- ]\d{2,4}"  # 31 Jan 2030
    r"|[A-Za-z]{3,9}\.? \d{1,2},? \d{4})(?!\d)"  # January 31, 2030
)
_DAY_AND_MONTH = re.compile(r"\s*(\d{1,2})([-/.])(\d{1,2})[-/.]")


class ColumnEncoder(NamedTuple):
    """How one column becomes floats. A category's `levels` run from the most common to the rarest.

    `originals` leads back from the floats to the column's own values, where a user's estimator needs them.
    """

    column: str
    kind: ColumnKind
    levels: tuple[str, ...] = ()
    day_first: bool = False
    originals: Any = None

    @property
    def is_personal(self) -> bool:
        """Whether the column could single a person out, as identifiers and free text can."""
        return self.kind in ("identifier", "free text")

    def encode(self, table: Table) -> Floats:
        """The column as floats, NaN where missing. An unseen category gets the code after the last."""
        if self.kind == "number":
            return try_numbers(table.raw[self.column], table.missing, table.decimal_comma)[0]
        if self.kind == "date":
            return _days(table.raw[self.column], self.day_first)
        found = table.categories(self.column, quiet=True)
        code_of = {value_key(level): code for code, level in enumerate(self.levels)}
        return np.array([*(code_of.get(value_key(level), len(code_of)) for level in found.levels), np.nan])[found.codes]


def fit_encoder(table: Table, column: str, config: Config) -> ColumnEncoder:
    """Infer a column's type, and learn its categories if it has any. Give this the training rows only."""
    series = table.raw[column]
    if column in config.dataset.identifiers or column == config.holdout.entity or _names_people(table, column):
        return ColumnEncoder(column, "identifier")
    if column in table.recoded or column in config.dataset.categorical:
        return _category(column, table.categories(column, quiet=True))
    if column in config.dataset.numeric:
        table.numbers(column)
        return ColumnEncoder(column, "number")
    if series.dtype in (pl.Date, pl.Datetime, pl.Duration):
        return ColumnEncoder(column, "date")
    if series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary):
        return ColumnEncoder(column, "free text")
    recorded = series.drop_nulls()
    distinct = recorded.n_unique()
    sample = recorded.gather_every(len(recorded) // SAMPLE + 1)
    texts = distinct_texts(sample).levels
    numbers, strays = try_numbers(sample, table.missing, table.decimal_comma)
    known = numbers[~np.isnan(numbers)]
    is_numeric = len(known) > 0 and (not strays or (len(known) > 0.9 * len(sample) and len(strays) * 4 < len(texts)))
    is_whole = is_numeric and bool((known == np.round(known)).all())
    if _is_named_identifier(column, distinct, len(recorded), is_numeric=is_numeric, is_whole=is_whole):
        return ColumnEncoder(column, "identifier")
    if is_numeric and not any(re.match(r"\s*0\d", text) for text in texts):
        if is_whole and distinct == len(recorded) > FEW_VALUES and _is_serial(known, distinct):
            return ColumnEncoder(column, "identifier")
        if is_whole and distinct == len(recorded) > FEW_VALUES and _is_random_identifier(column, known, distinct):
            message = f"{quoted(column)} looks like random identifiers."
            table.note("column_type", message, column, fix="If not, list it under dataset.numeric.")
            return ColumnEncoder(column, "identifier")
        if strays:
            message = f"In {quoted(column)}, text such as {quoted(min(strays))} counts as a missing number."
            table.note("missing_values", message, column)
        return ColumnEncoder(column, "number")
    if texts and sum(bool(_DATE.match(text)) for text in texts) > 0.8 * len(texts):
        return ColumnEncoder(column, "date", day_first=_is_day_first(table, column, texts))
    if (distinct > FEW_VALUES and 2 * distinct > len(recorded)) or any(
        re.search(r"\w@\w+\.\w", text) for text in texts
    ):
        return ColumnEncoder(column, "free text" if np.mean([text.count(" ") for text in texts]) > 3 else "identifier")
    return _category(column, table.categories(column, quiet=True))


def _names_people(table: Table, column: str) -> bool:
    codes = (REPEATED_PEOPLE, PEOPLE_KEPT_TOGETHER, HOLDOUT_OVERLAP)
    return any(check.code in codes and column in check.columns for check in table.checks)


def _category(column: str, categories: Categories) -> ColumnEncoder:
    order = np.argsort(-categories.sizes(), kind="stable")
    return ColumnEncoder(column, "category", tuple(categories.levels[code] for code in order))


def _is_named_identifier(column: str, distinct: int, rows: int, *, is_numeric: bool, is_whole: bool) -> bool:
    name = set(words(column))
    if is_numeric and not is_whole:
        return False
    owners = PERSON_WORDS | RECORD_WORDS
    is_numbered = name & NUMBERING_WORDS and name <= NUMBERING_WORDS | owners
    is_glued = any(word.endswith("id") and word[:-2] in owners for word in name)  # `customerid`
    is_coded = "code" in name and len(name) > 1 and name - {"code"} <= owners and 2 * distinct > rows
    if name & IDENTIFIER_WORDS or is_numbered or is_glued or is_coded:
        # `admission_type_id` has a handful of codes; `patient_id` has thousands.
        is_personal = bool(name & PERSON_WORDS) and name <= PERSON_WORDS | IDENTIFIER_WORDS | NUMBERING_WORDS
        return distinct > (FEW_VALUES if is_personal else MANY_CODES) or 4 * distinct > rows
    if is_numeric or not name or not name <= PERSON_WORDS | {"name"}:
        return False
    return "name" in name or distinct > FEW_VALUES


def _is_serial(numbers: Floats, rows: int) -> bool:
    """All-different whole numbers that run nearly without gaps, or that are long and of one length."""
    low, high = numbers.min(), numbers.max()
    return bool(high - low < 3 * rows or (low >= 1e7 and len(f"{low:.0f}") == len(f"{high:.0f}")))


def _is_random_identifier(column: str, numbers: Floats, rows: int) -> bool:
    """Whether all-different whole numbers were handed out, not measured. Amounts repeat, and bunch together."""
    name = set(words(column))
    low, span = numbers.min(), np.ptp(numbers)
    if name & AMOUNT_WORDS or low < 0:
        return False
    # Measured values would have met by chance at least rows² / (2 span) times.
    if name & TAG_WORDS or rows**2 > 20 * span:
        return True
    # The Kolmogorov-Smirnov distance from an even spread, against its 0.1% point.
    distance = np.abs((np.sort(numbers) - low) / span - np.linspace(0, 1, len(numbers))).max()
    return bool(rows >= ENOUGH_FOR_SHAPE and distance < 1.95 / np.sqrt(len(numbers)))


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
    days = ((moments - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)).to_numpy(float, copy=True)
    if (rest := np.isnan(days)).any():
        with warnings.catch_warnings(action="ignore"):
            others = pd.to_datetime(texts[rest], format="mixed", dayfirst=day_first, errors="coerce", utc=True)
        days[rest] = (others - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
    return np.append(days, np.nan)[written.codes]
