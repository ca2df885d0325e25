"""Finds the columns by which a table was grouped: those whose combinations never repeat, where people's would."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fairaudit.stats.arrays import Hashes

# The repeats that a table may have, as when a row was pasted twice, as a share of those that people would have.
MAX_REPEATS = 0.05
# The evidence of the groups and outcomes together counts for at most this many times that of each alone.
MAX_JOINT_GAIN = 3
MAX_DETAIL_LEVELS = 20
MIN_CROSSED_SHARE = 0.25


class TableKeys(NamedTuple):
    """The columns by which a table appears to have been grouped.

    `evidence` is minus the log of the chance that people would repeat so little.

    `others` are the `columns` besides the groups and outcomes. `fill` is the share of the possible combinations that
    have a row, or 0 if one of the others hardly repeats.
    """

    columns: tuple[str, ...]
    others: list[str]
    evidence: float
    fill: float


def _sizes(hashes: Hashes) -> NDArray[np.intp]:
    ordered = np.sort(hashes)
    return np.diff(np.flatnonzero(np.concatenate(([True], ordered[1:] != ordered[:-1], [True]))))


def _pairs(hashes: Hashes) -> int:
    """How many pairs of rows are equal."""
    sizes = _sizes(hashes)
    return int(sizes @ (sizes - 1)) // 2


def _agreement(hashes: Hashes) -> float:
    """The chance that two rows drawn at random are equal."""
    shares = _sizes(hashes) / len(hashes)
    return float(shares @ shares)


class HashedRows:
    """Rows with each value hashed, so that any set of columns is compared by adding them up."""

    def __init__(self, rows: pl.DataFrame) -> None:
        self.height = rows.height
        mixers = np.random.default_rng(0).integers(2**63, size=rows.width, dtype=np.uint64) | np.uint64(1)
        self._hashes = {part.name: part.hash().to_numpy() * mixer for part, mixer in zip(rows, mixers, strict=True)}
        self.sizes = {name: _sizes(hashes) for name, hashes in self._hashes.items()}

    def combined(self, columns: Iterable[str]) -> Hashes:
        """One hash for each row's values in these columns."""
        return sum((self._hashes[name] for name in columns), np.zeros(self.height, np.uint64))

    def levels(self, column: str) -> int:
        """How many different values the column has."""
        return len(self.sizes[column])

    def repeats(self, column: str) -> bool:
        """Whether the column has two values at most, or each in two rows on average."""
        return self.levels(column) <= max(2, self.height / 2)

    def determines(self, given: Collection[str], columns: Collection[str]) -> bool:
        """Whether rows that are equal in the `given` columns are always equal in `columns`."""
        return _pairs(self.combined(given)) == _pairs(self.combined({*given, *columns}))


def find_keys(
    rows: HashedRows, groups: Sequence[str], outcomes: Sequence[str], texts: Sequence[str], optional: Sequence[str]
) -> TableKeys | None:
    """The likeliest keys: all the `groups`, `outcomes` and `texts`, and as few `optional` columns as will do.

    None if the rows repeat whichever are taken.
    """
    required = [*groups, *outcomes, *texts]
    tested = rows.combined(outcomes or groups)
    agreement = _agreement(tested)

    def is_unique(hashes: Hashes) -> bool:
        repeats = _pairs(hashes)
        return not repeats or repeats <= MAX_REPEATS * agreement * _pairs(hashes - tested)

    def narrowed(order: Sequence[str]) -> frozenset[str]:
        hashes, kept = everything, set(order)
        for name in order:
            fewer = hashes - rows.combined([name])
            if _pairs(fewer) == copies or is_unique(fewer):
                hashes = fewer
                kept.remove(name)
        return frozenset(kept)

    everything = rows.combined([*required, *optional])
    if (copies := _pairs(everything)) > MAX_REPEATS * rows.height:
        return None
    # Totals tend to stand on the right, to have many values, and to take them unevenly. Each order tries one sign.
    from_right = list(reversed(optional))
    orders = (
        from_right,
        sorted(from_right, key=lambda name: -rows.levels(name)),
        sorted(from_right, key=lambda name: -rows.sizes[name].max() * rows.levels(name)),
    )
    found = []
    for kept in dict.fromkeys(map(narrowed, orders)):
        others = [*texts, *(name for name in optional if name in kept)]
        columns = (*groups, *outcomes, *others)
        if is_unique(rows.combined(columns)):
            fill = rows.height / math.prod(map(rows.levels, columns)) if all(map(rows.repeats, others)) else 0
            found.append(TableKeys(columns, others, _evidence(rows, groups, outcomes, others), fill))
    return max(found, key=lambda keys: (keys.evidence, keys.fill), default=None)


def _evidence(rows: HashedRows, groups: Sequence[str], outcomes: Sequence[str], others: Sequence[str]) -> float:
    """Panels, matched pairs and rankings have keys too. Only counts need both the group and the outcome among them."""
    evidence = _surprise(rows, others, [*groups, *outcomes])
    if not rows.determines(others, outcomes):
        evidence = min(evidence, MAX_JOINT_GAIN * _surprise(rows, [*others, *groups], outcomes))
    details = (name for name in others if rows.levels(name) <= min(MAX_DETAIL_LEVELS, rows.height / 4))
    if not rows.determines([], groups) and not any(rows.determines([name], groups) for name in details):
        evidence = min(evidence, MAX_JOINT_GAIN * _surprise(rows, [*others, *outcomes], groups))
    repeats = _pairs(rows.combined([*groups, *outcomes, *others]))
    if repeats and evidence > repeats:  # The Chernoff bound on a Poisson tail.
        return evidence - repeats * (1 + math.log(evidence / repeats))
    return 0 if repeats else evidence


def _surprise(rows: HashedRows, given: Sequence[str], tested: Sequence[str]) -> float:
    """Minus the log of the chance that rows equal in `given` all differ in `tested`, as in the birthday problem."""
    agreement, blocks = _agreement(rows.combined(tested)), _sizes(rows.combined(given))
    if agreement * blocks.max() < MIN_CROSSED_SHARE:
        return 0  # One person's age or pay never repeats over the years either, but takes few of the column's values.
    # With uneven shares, a block can hold more values than one over the agreement.
    chances = np.maximum(1 - agreement * np.arange(blocks.max()), agreement)
    return float(-np.cumsum(np.log(chances))[blocks - 1].sum())
