"""Functional dependencies: one column determines another, as a zip code does a town."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fairaudit.config.entries import ConstraintKind
from fairaudit.stats.arrays import Bools, Floats, Ints
from fairaudit.synthesis.constraints.evidence import MAX_EXCEPTIONS, Values, is_beyond_chance

# Pairs of rows with the same determinant, on which most other columns are ruled out at once.
SCREENED_PAIRS = 400
MAX_SCREENED_MISMATCHES = 0.03
# A column with this few values may be bands of a number, such as age groups.
MAX_BANDS = 30


class Dependency(NamedTuple):
    """Each of the `keys`, the sorted values of the determinant, goes with one value of the dependent column.

    An empty cell in either column breaks nothing.
    """

    determinant: int
    dependent: int
    keys: Floats
    determined: Floats

    @classmethod
    def fit(cls, determinant: int, dependent: int, values: Values) -> "Dependency":
        """Learn the most common dependent value for each key."""
        keys, determined = _filled(values(determinant), values(dependent))
        order = np.lexsort((determined, keys))
        keys, determined = keys[order], determined[order]
        starts = np.flatnonzero(_changes(keys) | _changes(determined))
        sizes = np.diff(starts, append=len(keys))
        common_first = starts[np.lexsort((-sizes, keys[starts]))]
        chosen = common_first[_changes(keys[common_first])]
        return cls(determinant, dependent, keys[chosen], determined[chosen])

    @property
    def kind(self) -> ConstraintKind:
        """Its kind, as a config and a report name it."""
        return "determines"

    @property
    def columns(self) -> tuple[int, ...]:
        """The determinant, and then the dependent column."""
        return self.determinant, self.dependent

    def broken(self, values: Values) -> Bools:
        """Which rows have a known key with another value than its own."""
        keys, given = values(self.determinant), values(self.dependent)
        found = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return (self.keys[found] == keys) & (self.determined[found] != given) & ~np.isnan(given)

    def is_unsure(self, values: Values) -> Bools:
        """Which rows have a new key whose two neighbours disagree, so that its dependent value cannot be known."""
        keys = values(self.determinant)
        above = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        is_new = (self.keys[above] != keys) & ~np.isnan(keys + values(self.dependent))
        return is_new & (self.determined[above] != self.determined[np.maximum(above - 1, 0)])


def find_dependencies(sample: Floats, is_ordered: Bools) -> Iterator[tuple[int, int]]:
    """The pairs of a determinant and a dependent column in a sample that has one row for each person."""
    width = sample.shape[1]
    few_values = [i for i in range(width) if 1 < len(np.unique(sample[:SCREENED_PAIRS, i])) <= MAX_BANDS + 1]
    for determinant, keys in enumerate(sample.T):
        order = np.argsort(keys)[: np.count_nonzero(~np.isnan(keys))]
        # Neighbours in this order share a key. Of a number they are also evidence if they do not: bands hold them both.
        pairs = np.flatnonzero(~_changes(keys[order])[1:])
        candidates = _screened(sample, order, pairs, list(range(width)), MAX_SCREENED_MISMATCHES)
        if is_ordered[determinant] and len(order) - len(pairs) > 2 * MAX_BANDS:
            allowed = MAX_SCREENED_MISMATCHES + MAX_BANDS / len(order)
            candidates |= _screened(sample, order, np.arange(len(order) - 1), few_values, allowed)
        for dependent in sorted(candidates - {determinant}):
            pair = _filled(keys[order], sample[order, dependent])
            if len(pair[0]) and (_repeats_agree(*pair, width**2) or (is_ordered[determinant] and _are_bands(*pair))):
                yield determinant, dependent


def _screened(sample: Floats, order: Ints, pairs: Ints, columns: list[int], allowed: float) -> set[int]:
    """The columns in which the two rows of these pairs seldom differ."""
    if not len(pairs):
        return set()
    pairs = pairs[:: len(pairs) // SCREENED_PAIRS + 1]
    differences = (sample[order[pairs]] - sample[order[pairs + 1]])[:, columns]
    mismatches = (np.abs(differences) > 0).mean(axis=0)
    return {column for column, share in zip(columns, mismatches, strict=True) if share <= allowed}


def _repeats_agree(keys: Floats, given: Floats, tests: int) -> bool:
    """Whether rows with the same key have the same value, more often than chance allows."""
    both = (keys, given).__getitem__
    dependency = Dependency.fit(0, 1, both)
    distinct, sizes = np.unique(given, return_counts=True)
    shares = sizes[np.searchsorted(distinct, dependency.determined)] / len(given)
    expected = (np.unique(keys, return_counts=True)[1] - 1) @ (1 - shares)
    return bool(is_beyond_chance(expected, int(dependency.broken(both).sum()), len(keys), tests))


def _are_bands(sorted_keys: Floats, given: Floats) -> bool:
    """Whether each value covers one range of the keys. With so many keys to a band, that is never chance."""
    sizes, runs = np.unique(given, return_counts=True)[1], int(_changes(given).sum())
    is_split = _changes(given)[1:] & ~_changes(sorted_keys)[1:]
    outside_largest = len(given) - sizes.max()
    has_evidence = outside_largest >= 10 and len(given) >= 10 * max(len(sizes), 5)
    return bool(has_evidence and runs - len(sizes) + is_split.sum() <= 2 * MAX_EXCEPTIONS * outside_largest)


def _filled(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    has_both = ~np.isnan(first) & ~np.isnan(second)
    return first[has_both], second[has_both]


def _changes(values: Floats) -> Bools:
    """Which entries differ from the one before. The first does."""
    return np.diff(values, prepend=np.nan) != 0
