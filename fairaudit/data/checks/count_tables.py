"""Tells a table of counts from a table of people by its values, and finds the columns that may hold the counts."""

import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

import narwhals as nw
import numpy as np
import polars as pl

from fairaudit.config.columns import named_columns
from fairaudit.config.schema import Config
from fairaudit.data.checks.table_keys import HashedRows, TableKeys, find_keys
from fairaudit.data.columns import try_numbers
from fairaudit.data.roles import SYNTHETIC, WEIGHT
from fairaudit.errors import quoted
from fairaudit.input_checks import InputCheck
from fairaudit.io.source import SAMPLE_ROWS, Query, Source, slot
from fairaudit.spelling import value_key, value_keys
from fairaudit.stats.arrays import Floats

COUNT_NAMES = ("freq", "frequency", "count", "counts", "n", "people")
MAX_CHECKS = 3
MAX_COLUMNS = 64
MIN_EVIDENCE = 10
# A small table cannot give more evidence than this, even with every combination of its keys.
MIN_EVIDENCE_IF_FILLED = 3
MIN_FILL = 0.5
MAX_SUPPRESSION_MARKS = 3
# As a share of the mean. Averages of cells vary less than this, and counts nearly always more.
MIN_SPREAD = 0.25
MIN_SERIAL_ROWS = 50
MAX_TOTALS = 4
MAX_SEARCHED_ROWS = 2_000_000
MAX_SLICE_ROWS = 10_000
MAX_SLICE_VALUES = 100
MAX_SLICE_SHARE = 0.05
MAX_TYPED_VALUES = 100
_NUMBER = re.compile(r"[-+<>≤~$€£]?[\d.,'\u2019\s]*\d([eE][-+]?\d+)?\s?[%*]?")


class CountColumn(NamedTuple):
    """A column that may hold counts. It `is_evident` in a small, well filled table, if every value is whole."""

    name: str
    is_evident: bool


class _Numbers(NamedTuple):
    name: str
    values: Floats
    is_complete: bool

    @property
    def is_whole(self) -> bool:
        return bool((self.values % 1 == 0).all())

    @property
    def is_spread(self) -> bool:
        """Whether the numbers vary as counts do: widely, or upward from one."""
        return bool(self.values.std() >= MIN_SPREAD * self.values.mean() or self.values.min() == 1)


def find_count_columns(source: Source, config: Config) -> list[InputCheck]:
    """A blocking check for each column that may hold the number of people in its row, the likeliest first."""
    return [
        InputCheck(
            code="table_of_counts",
            columns=(column.name,),
            message=f"The data looks like a table of counts, in which {quoted(column.name)} may be the number of "
            "people in each row. Read as one person to a row, such a table hides the gaps between groups.",
            fix=f"If it is, add --count {shlex.quote(column.name)}.",
            blocking=True,
        )
        for column in count_columns(source, config)[:MAX_CHECKS]
    ]


def has_count_name(column: str) -> bool:
    """Whether the column is named as R and pandas name counts."""
    return value_key(column) in COUNT_NAMES


def count_columns(source: Source, config: Config) -> list[CountColumn]:
    """The columns that may hold counts, the likeliest first. There are none if the rows repeat as people's do."""
    if config.count or config.weight or len(source.columns) > MAX_COLUMNS:
        return []
    rows = source.sample([column for column in source.columns if column not in (SYNTHETIC, WEIGHT)])
    rows = pl.DataFrame([part for part in rows if not part.dtype.is_nested() and part.dtype != pl.Object])
    if rows.height < 2:
        return []
    finder = _CountColumnFinder(rows, source, config)
    found = finder.counts()
    if rows.height == SAMPLE_ROWS and (column := finder.column_to_slice()):
        # The first rows of a long table seldom hold one cell's other groups and outcomes, and a slice does.
        part = _slice(source, rows, column)
        found = (_CountColumnFinder(part, source, config).counts() if part.height > 1 else []) or found
    is_small = rows.height < SAMPLE_ROWS
    return [
        CountColumn(each.name, is_small and finder.is_filled and each.is_whole and each.is_complete) for each in found
    ]


class _CountColumnFinder:
    """Some rows of a source, with their columns divided into keys and totals."""

    def __init__(self, rows: pl.DataFrame, source: Source, config: Config) -> None:
        self.rows, self.hashed = rows, HashedRows(rows)
        self.missing, self.number_style = value_keys(config.dataset.missing), source.number_style
        self.groups = [name for name in config.attributes if name in rows.columns]
        named = (config.label, *(column for _, column in config.outcome_columns()))
        outcomes = [name for name in dict.fromkeys(named) if name and name in rows.columns and name not in self.groups]
        self.roles = [*self.groups, *outcomes]
        self.numeric = [part.name for part in rows if _looks_numeric(part)]
        self.free = set(self.numeric) - _columns_with_roles(config)
        # A score may be a key, or each cell's mean.
        outcomes = [name for name in outcomes if name not in self.numeric or self.hashed.repeats(name)]
        classes = [name for name in outcomes if name not in self.numeric or self.hashed.levels(name) <= 2]
        choices = dict.fromkeys((tuple(outcomes), tuple(classes))) if self.free else {}
        found = [keys for each in choices if (keys := self._keys(each))]
        self.keys = max(found, key=lambda keys: keys.evidence, default=None)

    def _keys(self, outcomes: Sequence[str]) -> TableKeys | None:
        levels, height = self.hashed.levels, self.rows.height
        others = [name for name in self.rows.columns if name not in (*self.groups, *outcomes) and levels(name) > 1]
        repeating = [name for name in others if levels(name) < height]
        texts = [name for name in repeating if name not in self.numeric and self.hashed.repeats(name)]
        # A column that never repeats is no key, unless these rows are all of one group and outcome.
        for usable in (repeating, others) if self._is_one_cell() else (repeating,):
            optional = [name for name in usable if name not in texts]
            if keys := find_keys(self.hashed, self.groups, outcomes, texts, optional):
                return keys
        return None

    def _is_one_cell(self) -> bool:
        return bool(self.roles) and self.hashed.determines([], self.roles)

    @property
    def is_filled(self) -> bool:
        return self.keys is not None and self.keys.fill >= MIN_FILL

    def _other_keys(self) -> list[str]:
        return self.keys.others if self.keys else []

    def _totals(self) -> list[str]:
        return [name for name in self.numeric if self.keys and name in self.free and name not in self.keys.columns]

    def _is_table(self) -> bool:
        if self.keys is None:
            return False
        needed = MIN_EVIDENCE_IF_FILLED if self.is_filled else MIN_EVIDENCE
        return self.keys.evidence >= needed or (self.is_filled and not self._other_keys())

    def column_to_slice(self) -> str | None:
        """The key with the most values, if these rows could be the start of a table of counts but do not settle it."""
        totals, keys, levels = self._totals(), self._other_keys(), self.hashed.levels
        # Sorted by its counts, a table may begin with nothing but ones.
        if not totals or (self._is_table() and all(levels(name) > 1 for name in totals)):
            return None
        if not self._is_one_cell() and not self._is_table():
            # People differ in a few fine measurements, which nobody would group by.
            has_measurement = any(name in self.numeric and not self.hashed.repeats(name) for name in keys)
            if has_measurement or len(totals) > MAX_TOTALS:
                return None
        return max(keys, key=levels, default=None) if any(map(self._numbers, totals)) else None

    def counts(self) -> list[_Numbers]:
        """The totals that may be numbers of people, the likeliest first."""
        if self.keys is None:
            return []
        totals, others = self._totals(), self._other_keys()
        # A number that is the same for every group and outcome describes another key, and changes no comparison.
        names = [name for name in totals if not self.hashed.determines(others, [name])] if self._is_table() else []
        if self.is_filled and len(self.keys.columns) > 1:
            names += [name for name in totals if has_count_name(name) and name not in names]
        found = [numbers for name in names if (numbers := self._numbers(name))]
        if any(each.is_whole and (each.is_spread or has_count_name(each.name)) for each in found):
            found = [each for each in found if each.is_whole or has_count_name(each.name)]
        elif any(each.is_whole for each in found):
            found = [each for each in found if each.is_whole or (each.is_spread and not self._is_share(each))]
        return sorted(found, key=lambda each: (not has_count_name(each.name), self._is_share(each), not each.is_spread))

    def _numbers(self, name: str) -> _Numbers | None:
        numbers, strays = try_numbers(self.rows[name], self.missing, self.number_style)
        known = numbers[~np.isnan(numbers)]
        if len(strays) > MAX_SUPPRESSION_MARKS or not known.any() or known.min() < 0:
            return None
        is_row_number = _is_row_number(known) and not has_count_name(name)
        return None if is_row_number else _Numbers(name, known, len(known) == len(numbers))

    def _is_share(self, numbers: _Numbers) -> bool:
        """Whether the numbers add up to 100%, over the table or over one role within the other keys."""
        assert self.keys is not None
        if not numbers.is_complete:
            return False
        whole = 1 if numbers.values.max() <= 1 and not numbers.is_whole else 100
        for given in ([], *(set(self.keys.columns) - {role} for role in self.roles)):
            blocks = np.unique(self.hashed.combined(given), return_inverse=True)[1]
            if np.allclose(np.bincount(blocks, numbers.values), whole, rtol=0.02):
                return True
        return False


def _columns_with_roles(config: Config) -> set[str]:
    """To drop a column, or to call it numeric, does not say what it holds."""
    dropped = (name for step in config.preprocessing for name in (*(step.drop or ()), *(step.drop_missing or ())))
    roles = {config.label, *config.attributes, *(column for _, column in config.outcome_columns())}
    return set(named_columns(config)) - ({*dropped, *config.dataset.numeric} - roles)


def _looks_numeric(column: pl.Series) -> bool:
    """Whether half of the different values are numbers, which leaves room for the marks of suppressed cells."""
    if column.dtype not in (pl.String, pl.Categorical):
        return column.dtype.is_numeric()
    texts = column.drop_nulls().unique(maintain_order=True).head(MAX_TYPED_VALUES).to_list()
    return 2 * sum(bool(_NUMBER.fullmatch(text.strip())) for text in texts) >= len(texts) > 0


def _is_row_number(numbers: Floats) -> bool:
    if (numbers % 1).any() or not np.diff(np.sort(numbers)).all():
        return False
    has_no_gaps = np.ptp(numbers) == len(numbers) - 1
    if len(numbers) < MIN_SERIAL_ROWS:
        return bool(has_no_gaps and numbers.min() <= 1)
    return bool(has_no_gaps or (np.diff(numbers) > 0).all())


def _slice(source: Source, first: pl.DataFrame, column: str) -> pl.DataFrame:
    """The rows that have one of this column's first few values, wherever they stand."""
    values = first[column].drop_nulls().unique(maintain_order=True)
    chosen = values.head(min(int(MAX_SLICE_SHARE * len(values)) + 1, MAX_SLICE_VALUES))
    searched = source.head(first.columns, MAX_SEARCHED_ROWS)
    if not source.remote:  # A column of a pandas frame may turn out to be mixed after its first rows.
        chosen = chosen.cast(searched.embedded().collect_schema()[column], strict=False)
    is_chosen = nw.col(slot(first.columns.index(column))).is_in(chosen.to_list())
    return source.collect(Query(searched.table.filter(is_chosen).head(MAX_SLICE_ROWS), searched.names))
