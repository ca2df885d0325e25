"""Rows in their original form, with the meaning that the config gives to each column."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import polars as pl

from fairaudit.data.columns import Categories, read_categories, try_numbers
from fairaudit.data.value_errors import value_error
from fairaudit.errors import FairauditError, listing, quoted
from fairaudit.input_checks import InputCheck, note
from fairaudit.io.compact_text import compacted
from fairaudit.io.source import Source
from fairaudit.number_reading import NumberStyle, read_numbers
from fairaudit.stats.arrays import Bools, Floats, Ints

HELD_OUT = "_fairaudit_held_out"
INCOMPLETE = "_fairaudit_incomplete_"
MAX_LEVELS = 200_000
LISTED_MERGES = 3


@dataclass(frozen=True)
class Table:
    """Rows in memory, with the preprocessing that was applied to them and the input checks that it raised.

    Each row of `raw` stands for `people` people, or for one if that is None. `recoded` holds the columns that a step
    has changed, and `removed` counts the people who were left out, by reason. The `source` is asked only for the row
    of a value in an error.
    """

    raw: pl.DataFrame
    missing: frozenset[str] = frozenset()
    number_style: NumberStyle = field(default_factory=NumberStyle)
    people: Floats | None = None
    recoded: dict[str, Categories] = field(default_factory=dict)
    dropped: frozenset[str] = frozenset()
    removed: Counter[str] = field(default_factory=Counter)
    checks: list[InputCheck] = field(default_factory=list)
    source: Source | None = field(default=None, repr=False, compare=False)

    def __len__(self) -> int:
        return self.raw.height

    def size(self, rows: Bools | None = None) -> int:
        """How many people the table, or these rows of it, stand for."""
        if self.people is None:
            return len(self) if rows is None else int(rows.sum())
        return round(float(self.people.sum() if rows is None else self.people[rows].sum()))

    def take(self, rows: Ints | Bools) -> "Table":
        """These rows only. Use `remove` where those left out must be counted."""
        return replace(
            self,
            raw=self.raw.filter(rows) if rows.dtype == bool else self.raw[rows],
            people=None if self.people is None else self.people[rows],
            recoded={name: categories.take(rows) for name, categories in self.recoded.items()},
        )

    def compacted(self) -> "Table":
        """The same rows in less memory, to be kept while models train."""
        return replace(self, raw=compacted(self.raw))

    def remove(self, rows: Bools, reason: str) -> "Table":
        """The table without these rows, whose people are counted in `removed` under the `reason`."""
        if not rows.any():
            return self
        return replace(self.take(~rows), removed=self.removed + Counter({reason: self.size(rows)}))

    def categories(self, column: str, *, outcome: bool = False, quiet: bool = False) -> Categories:
        """Read a column as categories. Unless `quiet`, note merged spellings, and refuse too many values."""
        if column in self.recoded:
            return self.recoded[column].present()
        series = self.raw[column]
        if not quiet and len(series) > MAX_LEVELS and series.approx_n_unique() > MAX_LEVELS:  # type: ignore[operator]
            raise FairauditError(
                f"The column {quoted(column)} has over {MAX_LEVELS:,} different values, too many to be categories.",
                "Is it an identifier? Choose another column, or group its numbers with --bins.",
            )
        categories, merged = read_categories(series, self.missing, self.people, outcome=outcome)
        if merged and not quiet:
            examples = "; ".join(listing(spellings, 4) for spellings in merged[:LISTED_MERGES])
            more = f"; and {len(merged) - LISTED_MERGES} more" if len(merged) > LISTED_MERGES else ""
            self.note(
                "merged_spellings",
                f"In {quoted(column)}, these spellings count as one value: {examples}{more}.",
                column,
            )
        return categories

    def values(self, column: str) -> pl.Series:
        """A column as it was read or, if a step has written it, as that step's text."""
        if column not in self.recoded:
            return self.raw[column]
        codes, levels = self.recoded[column]
        return pl.Series(column, [None, *levels], pl.String).gather(codes + 1)

    def numbers(self, column: str, *, keep_infinite: bool = False) -> Floats:
        """Read a column as numbers.

        A missing one is NaN. Infinity can be compared with a cut-off, but in a sum it has to count as missing.
        """
        if column not in self.recoded:
            read, strays = self.numbers_and_strays(column, keep_infinite=True)
            if strays:
                raise self.error(
                    column,
                    "must hold numbers",
                    pl.Series(strays),
                    "Correct those values, or name them with --missing (dataset.missing) if they mean 'not recorded'.",
                )
            if keep_infinite or not (is_infinite := np.isinf(read)).any():
                return read
            self.note("missing_values", f"In {quoted(column)}, infinite values count as missing.", column)
            return np.where(is_infinite, np.nan, read)
        categories = self.recoded[column]
        numbers = read_numbers(categories.levels, self.number_style)
        if None in numbers:
            raise FairauditError(
                f"{quoted(column)} must hold numbers, but preprocessing made it {listing(categories.levels)}.",
                "Remove the step, or name one of those values.",
            )
        return np.array([*numbers, None], float)[categories.codes]

    def numbers_and_strays(self, column: str, *, keep_infinite: bool = False) -> tuple[Floats, list[str]]:
        """Read a raw column as numbers, with the texts that are none. Numbers that could be misread are an error."""
        refuse = partial(self.error, column)
        return try_numbers(
            self.raw[column], self.missing, self.number_style, keep_infinite=keep_infinite, refuse=refuse
        )

    def require_fractions(self, column: str, edges: Sequence[float]) -> None:
        """Refuse edges such as 30 and 60 for percentages, which would all fall below them."""
        texts = self.raw[column]
        if min(edges) <= 1 or texts.dtype not in (pl.String, pl.Categorical):
            return
        if (
            texts.cast(pl.String).str.contains("%", literal=True).any()
            and not (self.numbers(column) >= min(edges)).any()
        ):
            raise FairauditError(
                f"The column {quoted(column)} holds percentages, and all are below the bins' edges.",
                f"Write {min(edges):g}% as {min(edges) / 100:g}.",
            )

    def error(self, column: str, problem: str, values: pl.Series, fix: str) -> FairauditError:
        """An error about these values of a column, which names the first of them and its row."""
        return value_error(self.source, self.raw[column], problem, values, fix)

    def note(self, code: str, message: str, *columns: str, fix: str = "") -> None:
        """Record how something was read."""
        self.add_check(note(code, message, *columns, fix=fix))

    def add_check(self, check: InputCheck) -> None:
        """Record an input check, unless the table has it already."""
        if check not in self.checks:
            self.checks.append(check)
