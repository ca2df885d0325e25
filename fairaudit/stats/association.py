"""How closely one column follows another: cross tables, their likelihood ratio, and cut-offs between classes."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairaudit.stats.arrays import Bools, Ints


def cross_table(down: Ints | Bools, across: Ints | Bools, shape: tuple[int, int] | None = None) -> Ints:
    """How many rows have each pair of codes, which start at 0."""
    height, width = shape or (int(down.max(initial=0)) + 1, int(across.max(initial=0)) + 1)
    return np.bincount(down.astype(np.intp) * width + across, minlength=height * width).reshape(height, width)


def log_likelihood_ratio(table: Ints) -> float:
    """Half the G statistic of independence. A table this far from it has a chance of about e to minus this."""
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / max(int(table.sum()), 1)
    seen = table > 0
    return float(table[seen] @ np.log(table[seen] / expected[seen]))


def cut_into_classes(values: NDArray[np.floating[Any]], classes: Ints) -> Ints:
    """Each value's range, with a cut between each two classes whose medians are neighbors. NaN has its own range."""
    known = ~np.isnan(values)
    members = [np.sort(values[known & (classes == code)]) for code in np.flatnonzero(np.bincount(classes[known]))]
    cuts = []
    for lower, upper in pairwise(sorted(members, key=lambda each: (each[len(each) // 2], each.mean()))):
        lead = np.searchsorted(lower, lower, side="right") - np.searchsorted(upper, lower, side="right")
        cuts.append(lower[lead.argmax()])
    return np.where(known, np.searchsorted(np.sort(cuts), values), len(cuts) + 1)
