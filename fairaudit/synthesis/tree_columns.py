"""Describes a column to the trees: as an input, as a target, and by how much it says about another column.

Nothing here needs to know whether a number is an amount or a code, since a common value is treated as both.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array, vstack

from fairaudit.models.features import Matrix
from fairaudit.stats.arrays import Bools, Floats, Ints

MIN_COMMON_ROWS = 10
MAX_COMMON_VALUES = 5_000
# A column is continuous when more of its rows than this have a value that is not common.
MAX_RARE_SHARE = 0.2
RARE_BINS = 32
TARGET_WIDTH = 8
# At this weight a number's order counts for a little more than which value it is.
ORDER_WEIGHT = 4
# A bin's mean target is shrunk as if the bin had this many more rows at the overall mean.
PRIOR_ROWS = 10


class Levels(NamedTuple):
    """A column's distinct values, by rank. An empty cell is a value, and among numbers it is the lowest.

    Attributes:
        sizes: How many rows have each value.
        is_number: Whether the order of the values means something.
        has_missing: Whether a number is empty in some row.
    """

    sizes: Ints
    is_number: bool = False
    has_missing: bool = False

    @property
    def is_common(self) -> Bools:
        """Which values have enough rows to learn about each by itself."""
        return self.sizes >= max(MIN_COMMON_ROWS, int(self.sizes.sum()) // MAX_COMMON_VALUES)

    @property
    def is_continuous(self) -> bool:
        """Whether these are numbers that seldom repeat."""
        return self.is_number and bool(self.sizes[~self.is_common].sum() > MAX_RARE_SHARE * self.sizes.sum())

    @property
    def quantiles(self) -> Floats:
        """The share of rows below the middle of each value."""
        return np.asarray((np.cumsum(self.sizes) - self.sizes / 2) / self.sizes.sum())

    def bins(self) -> Ints:
        """Each value's bin. A common value has its own, and the others share one with their neighbours."""
        is_common = self.is_common
        bins = np.where(is_common, RARE_BINS + np.cumsum(is_common), (self.quantiles * RARE_BINS).astype(int))
        return (np.cumsum(np.bincount(bins) > 0) - 1)[bins]

    def targets(self, ranks: Ints, rng: np.random.Generator) -> Floats:
        """What a regression tree is to predict for rows with these values.

        Squared error on one-hot values is Gini impurity, but costs an output for each value. So only the commonest
        values get an axis each, and the rest a random direction, which keeps any two about as far apart.
        """
        present, of_row = np.unique(ranks, return_inverse=True)
        width = min(len(present), TARGET_WIDTH)
        points = rng.normal(size=(len(present), width))
        points /= np.linalg.norm(points, axis=1, keepdims=True)
        points[np.argsort(-self.sizes[present], kind="stable")[:width]] = np.eye(width)
        if self.is_number and len(present) > 2:
            points[~self.is_common[present]] = 0
            points = np.column_stack([points[:, points.any(0)], ORDER_WEIGHT * self.quantiles[present]])
            if self.has_missing:
                points = np.column_stack([points, present == 0])
        return np.asarray(points[of_row])


def ranked(values: Matrix, is_favorable: Bools, *, is_number: bool) -> tuple[Ints, Levels]:
    """Each row's rank among the column's distinct values, and those values' description."""
    _, ranks, sizes = np.unique(np.nan_to_num(values, nan=-3e38), return_inverse=True, return_counts=True)
    if is_number:
        return ranks, Levels(sizes, is_number=True, has_missing=bool(np.isnan(values).any()))
    # Categories with like outcomes become neighbours, so that one split can part them from the rest.
    order = np.argsort((np.bincount(ranks, is_favorable) + is_favorable.mean()) / (sizes + 1), kind="stable")
    return np.argsort(order)[ranks], Levels(sizes[order])


class BinnedRows:
    """Some rows' bins in every column, to find the columns that say most about a target."""

    def __init__(self, ranks: Matrix, bins: Sequence[Ints]) -> None:
        members = [_members(own[column.astype(int)], own.max() + 1) for own, column in zip(bins, ranks.T, strict=True)]
        self.members = vstack(members, format="csr")
        self.sizes = self.members.sum(axis=1)
        self.starts = np.cumsum([0, *(each.shape[0] for each in members[:-1])])

    def explained(self, targets: Floats) -> Floats:
        """For each column, the squared error in these rows' targets that its bins remove, beyond what chance would."""
        centred = targets - targets.mean(0)
        removed = ((self.members @ centred) ** 2).sum(1) - self.sizes * centred.var(0).sum()
        return np.add.reduceat(removed / (self.sizes + 1), self.starts)


def order_by_target(bins: Ints, ranks: Ints, targets: Floats) -> Matrix:
    """A number for each value of a column, by which values with like targets are neighbours.

    `ranks` and `targets` are those of the fitted rows. The number is the mean target of the value's bin, along the
    direction in which the bins differ most.
    """
    members = _members(bins[ranks], bins.max() + 1)
    sums, sizes = members @ (targets - targets.mean(0)), members.sum(axis=1)
    direction = np.linalg.eigh(sums.T @ (sums / (sizes + 1)[:, None])).eigenvectors[:, -1]
    # A library may return either sign, and the same seed must give the same rows.
    direction *= np.sign(direction[np.argmax(np.abs(direction).round(6))])
    return np.asarray(sums @ direction / (sizes + PRIOR_ROWS), np.float32)[bins]


def _members(bins: Ints, count: int) -> csc_array:
    """A matrix of bins by rows, with a 1 where the row is in the bin."""
    return csc_array((np.ones(len(bins)), bins, np.arange(len(bins) + 1)), shape=(count, len(bins)))
