"""Finds the cut-offs that select given shares of people. Equal scores are never parted, so row order has no say."""

from typing import NamedTuple

import numpy as np

from fairaudit.stats.arrays import Bools, Floats, Ints

# Shares this close count as equal, so that the order in which weights were added up cannot move a cut-off.
ROUNDING = 1e-10


class Cut(NamedTuple):
    """Everyone at `cutoff` or above is selected, and they are this `share` of the people.

    If the share that was asked for ends among the people of one score, that score is `split`.
    """

    cutoff: float
    share: float
    split: float | None


def cuts_for_shares(merit: Floats, shares: Floats, mass: Floats | None = None) -> list[Cut]:
    """For each share, the cut-off that comes nearest to it and selects someone. Halfway, it selects more.

    A higher `merit` is better, and NaN takes no part. `mass` is what each row counts for.
    """
    known = ~np.isnan(merit) if mass is None else ~np.isnan(merit) & (mass > 0)
    if mass is None:
        values, sizes = np.unique(merit[known], return_counts=True)
    else:
        values, positions = np.unique(merit[known], return_inverse=True)
        sizes = np.bincount(positions, mass[known])
    values, reached = values[::-1], np.cumsum(sizes[::-1]) / sizes.sum()
    cuts = []
    for share in shares:
        i = min(int(np.searchsorted(reached, share - ROUNDING)), len(values) - 1)
        split = float(values[i]) if reached[i] - share > ROUNDING else None
        if i > 0 and share - reached[i - 1] < reached[i] - share - ROUNDING:
            i -= 1
        cuts.append(Cut(float(values[i]), float(reached[i]), split))
    return cuts


def fold_rows(fold: Ints | None, mass: Floats) -> list[Bools]:
    """The rows of each fold that counts for anything. Without folds, all the rows are one."""
    folds = [np.ones(len(mass), bool)] if fold is None else [fold == i for i in np.unique(fold)]
    return [rows for rows in folds if mass[rows].any()]


def cut_for_share(merit: Floats, share: float, mass: Floats | None = None) -> Cut:
    """The cut-off that comes nearest to one share, as in `cuts_for_shares`."""
    return cuts_for_shares(merit, np.array([share]), mass)[0]
