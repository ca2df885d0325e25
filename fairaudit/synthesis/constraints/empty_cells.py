"""Columns that are empty together, or empty for some values of another."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fairaudit.config.entries import ConstraintKind
from fairaudit.stats.arrays import Bools, Floats, Ints
from fairaudit.synthesis.constraints.evidence import Values, is_beyond_chance

# Of a column with more values than this, all that counts is whether it is empty.
MAX_STATES = 60
EMPTY, OTHER = 0, 1


class EmptyCells(NamedTuple):
    """Whether `column` is empty follows, wholly or in part, from the state of the column `condition`.

    That state is EMPTY, OTHER, or one for each of the sorted `keys`. For each state, `is_forbidden` says whether a
    filled cell, and whether an empty one, breaks the constraint.
    """

    column: int
    condition: int
    keys: Floats
    is_forbidden: Bools

    @classmethod
    def together(cls, column: int, condition: int) -> "EmptyCells":
        """The constraint that the two are empty in the same rows."""
        return cls(column, condition, np.empty(0), np.array([[True, False], [False, True]]))

    @property
    def kind(self) -> ConstraintKind:
        """Its kind, as a config and a report name it."""
        return "empty"

    @property
    def columns(self) -> tuple[int, ...]:
        """The column whose cells may be empty, and then the one that says when."""
        return self.column, self.condition

    @property
    def is_together(self) -> bool:
        """Whether the two are empty in just the same rows."""
        return bool(self.is_forbidden[EMPTY, 0] and self.is_forbidden[OTHER:, 1].all())

    def broken(self, values: Values) -> Bools:
        """Which rows have a cell filled that should be empty, or the other way round."""
        return self.is_forbidden[_states(values(self.condition), self.keys), np.isnan(values(self.column)).astype(int)]


class EmptyOnOneSide(NamedTuple):
    """`column` is empty where the number `condition` is at most `below`, and filled where it is at least `above`.

    Unless `is_empty_below`, it is the other way round. No real row lies between the two, so no new row may.
    """

    column: int
    condition: int
    below: float
    above: float
    is_empty_below: bool

    @property
    def kind(self) -> ConstraintKind:
        """Its kind, as a config and a report name it."""
        return "empty"

    @property
    def columns(self) -> tuple[int, ...]:
        """The column whose cells may be empty, and then the one that says when."""
        return self.column, self.condition

    def broken(self, values: Values) -> Bools:
        """Which rows are on the wrong side. An empty condition breaks nothing."""
        numbers, belongs_below = values(self.condition), np.isnan(values(self.column)) == self.is_empty_below
        return np.where(belongs_below, numbers > self.below, numbers < self.above)


def find_empty_sides(sample: Floats, ordered: list[int], values: Values) -> Iterator[EmptyOnOneSide]:
    """The columns of a sample that are empty on one side of a cut-off in one of the `ordered` columns."""
    is_empty, width = np.isnan(sample), sample.shape[1]
    columns = np.flatnonzero(is_empty.any(axis=0))
    for condition in ordered if len(columns) else ():
        order = np.argsort(sample[:, condition])[: np.count_nonzero(~is_empty[:, condition])]
        if len(np.unique(sample[order, condition])) <= MAX_STATES:
            continue
        sides = is_empty[:, columns][order]
        for i in np.flatnonzero((sides[1:] != sides[:-1]).sum(axis=0) == 1).tolist():
            column, share, is_empty_below = int(columns[i]), sides[:, i].mean(), bool(sides[0, i])
            if is_beyond_chance(2 * len(order) * share * (1 - share), 0, len(order), width**2):
                numbers, is_below = values(condition), np.isnan(values(column)) == is_empty_below
                below, above = np.nanmax(numbers[is_below]), np.nanmin(numbers[~is_below])
                if below < above:
                    yield EmptyOnOneSide(column, condition, float(below), float(above), is_empty_below)


def _states(values: Floats, keys: Floats) -> Ints:
    found = np.searchsorted(keys, values)
    return np.select([np.isnan(values), np.append(keys, np.nan)[found] == values], [EMPTY, found + 2], OTHER)


def find_empty_cells(sample: Floats) -> Iterator[EmptyCells]:
    """The constraints on empty cells in a sample. Of columns that are empty together, the first stands for all."""
    is_empty, (rows, width) = np.isnan(sample), sample.shape
    first_of: dict[bytes, int] = {}
    followers = set()
    for column in np.flatnonzero(is_empty.any(axis=0) & ~is_empty.all(axis=0)).tolist():
        first = first_of.setdefault(is_empty[:, column].tobytes(), column)
        share = is_empty[:, column].mean()
        if first != column and is_beyond_chance(2 * rows * share * (1 - share), 0, rows, width**2):
            followers.add(column)
            yield EmptyCells.together(column, first)
    columns = list(first_of.values())
    if not columns:
        return
    empties, by_emptiness = is_empty[:, columns].astype(np.float32), set()
    for condition, values in enumerate(sample.T):
        keys = np.unique(values[~np.isnan(values)])
        keys = keys if len(keys) <= MAX_STATES else keys[:0]
        states = _states(values, keys)
        members = sparse.csr_array((np.ones(rows, np.float32), (states, np.arange(rows))), (len(keys) + 2, rows))
        empty = (members @ empties).astype(float)
        counts = np.stack([members.sum(axis=1)[:, None] - empty, empty], axis=2)
        for i, column in enumerate(columns):
            # What the condition's own empty cells say may be known already: from its first, or the other way round.
            is_known = condition in followers or (condition, column) in by_emptiness
            coarse, by_value = _forbidden(counts[:, i], width**2)
            if column != condition and ((by_value & ~coarse).any() or (coarse.any() and not is_known)):
                by_emptiness |= {(column, condition)} if coarse.any() else set()
                yield EmptyCells(column, condition, keys, coarse | by_value)


def _forbidden(counts: Floats, tests: int) -> tuple[Bools, Bools]:
    """The combinations of a state and a filled or empty cell that never occur, beyond chance.

    The first result takes only from the condition whether it is empty, and the second takes its values.
    """
    rows, sizes, shares = int(counts.sum()), counts.sum(axis=1, keepdims=True), counts.sum(axis=0) / counts.sum()
    pooled = np.array([counts[EMPTY], counts[OTHER:].sum(axis=0)])
    coarse = is_beyond_chance(pooled.sum(axis=1, keepdims=True) * shares, pooled, rows, tests)
    by_value = is_beyond_chance(sizes * shares, counts, rows, tests * len(counts))
    # If every state goes one way, the large ones vouch for the small.
    is_rarer = (counts < counts[:, ::-1]) & (sizes > 0)
    expected = (np.maximum(sizes - 1, 0) * shares)[is_rarer].sum()
    if is_beyond_chance(expected, int(counts.min(axis=1).sum()), rows, tests):
        by_value = is_rarer
    return coarse[np.minimum(np.arange(len(counts)), OTHER)], by_value
