"""Order between two numbers or two dates, as a start is never after its end."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fairaudit.config.entries import ConstraintKind
from fairaudit.stats.arrays import Bools, Floats
from fairaudit.synthesis.constraints.evidence import MAX_EXCEPTIONS, Values, is_beyond_chance

SCREENED_ROWS = 300
MAX_SCREENED_EXCEPTIONS = 4
# A least gap above zero is a rule only if this many rows, and this share of them, have exactly that gap.
MIN_ROWS_AT_GAP = 5
MIN_SHARE_AT_GAP = 0.005
# Columns on different scales are nearly always in order, so exceptions are allowed only if chance would reverse this
# share of the rows.
MIN_OVERLAP_WITH_EXCEPTIONS = 0.05
# Differences of decimals carry rounding error.
DECIMALS = 7


class Order(NamedTuple):
    """The `higher` column exceeds the `lower` by at least `gap`. If `is_strict`, the two are never equal."""

    lower: int
    higher: int
    gap: float = 0
    is_strict: bool = False

    @property
    def kind(self) -> ConstraintKind:
        """Its kind, as a config and a report name it."""
        return "order"

    @property
    def columns(self) -> tuple[int, ...]:
        """The lower column, and then the higher."""
        return self.lower, self.higher

    def broken(self, values: Values) -> Bools:
        """Which rows have the two out of order. An empty cell breaks nothing."""
        gaps = np.round(values(self.higher) - values(self.lower), DECIMALS)
        return gaps <= 0 if self.is_strict else gaps < self.gap


def find_orders(sample: Floats, columns: list[int]) -> Iterator[Order]:
    """The orders among these columns of a sample, which are all numbers or all dates.

    Columns whose ranges do not overlap are in order whatever is drawn, so they need no constraint.
    """
    first_rows = sample[:SCREENED_ROWS, columns]
    # The range of a column with no values is NaN, which overlaps nothing.
    lowest, highest = (reduce.reduce(sample[:, columns], initial=np.nan) for reduce in (np.fmin, np.fmax))
    for i, lower in enumerate(columns):
        exceptions = (first_rows[:, [i]] > first_rows).sum(axis=0)
        for j in np.flatnonzero((exceptions <= MAX_SCREENED_EXCEPTIONS) & ~np.isnan(lowest + highest[i])):
            if j != i and (order := _order(lower, columns[j], sample, len(columns) ** 2)):
                yield order


def _order(lower: int, higher: int, sample: Floats, tests: int) -> Order | None:
    gaps = np.round(sample[:, higher] - sample[:, lower], DECIMALS)
    has_both = ~np.isnan(gaps)
    gaps, low, high = gaps[has_both], sample[has_both, lower], sample[has_both, higher]
    if not (gaps > 0).any() or (gaps < 0).mean() > MAX_EXCEPTIONS:
        return None
    least = float(gaps[gaps >= 0].min())
    is_floor = (gaps == least).sum() >= max(MIN_ROWS_AT_GAP, MIN_SHARE_AT_GAP * len(gaps))
    gap = least if is_floor else 0
    if low.max() + gap <= high.min():
        return None
    expected = np.searchsorted(np.sort(high), low + gap - 10.0**-DECIMALS).mean()
    exceptions = int((gaps < 0).sum())
    if not is_beyond_chance(expected, exceptions, len(gaps), tests):
        return None
    if exceptions and expected < MIN_OVERLAP_WITH_EXCEPTIONS * len(gaps):
        return None
    return Order(lower, higher, gap, is_strict=gap == 0 < least)
