"""Whether a model with fewer columns has a better disparate impact, when both select the same share of people."""

import numpy as np

from fairaudit.audit.result import MetricValue
from fairaudit.data.columns import MISSING
from fairaudit.stats.arrays import Bools, Floats, Ints
from fairaudit.stats.cutoffs import cut_for_share

DRAWS = 4000


def at_same_share(score: Floats, selected: Bools, weight: Floats | None, seed: int) -> Bools:
    """The best scores, as large a share as is `selected`. Ties are drawn by lot, as few columns make many of them."""
    if not selected.any():
        return selected
    ranks = np.lexsort((np.random.default_rng(seed).random(len(score)), score)).argsort().astype(float)
    return ranks >= cut_for_share(ranks, float(np.average(selected, weights=weight)), weight).cutoff


def ratio_gain(
    groups: Ints,
    before: Bools,
    after: Bools,
    *,
    weight: Floats | None,
    persons: Ints | None,
    min_size: int,
    confidence: float,
    seed: int,
) -> MetricValue:
    """The rise in the lowest selection rate over the highest, with its interval by a paired Bayesian bootstrap.

    Groups below `min_size` count only if there are no two larger ones.
    """
    weight = np.ones(len(groups)) if weight is None else weight
    persons = np.arange(len(groups)) if persons is None else persons
    known = (groups != MISSING) & (weight > 0)
    sizes = np.bincount(groups[known])
    compared = np.flatnonzero(sizes >= (max(min_size, 1) if (sizes >= min_size).sum() >= 2 else 1))
    rows = known & np.isin(groups, compared)
    if len(compared) < 2 or not (before[rows].any() and after[rows].any()):
        return MetricValue(None, reason="there are no two groups with selection rates to compare")
    cells, count = 4 * np.searchsorted(compared, groups[rows]) + 2 * before[rows] + after[rows], 4 * len(compared)
    units, unit_of = np.unique(persons[rows].astype(np.int64) * count + cells, return_inverse=True)
    masses = np.bincount(unit_of, weight[rows])
    totals, squares = (np.bincount(units % count, each, count).astype(float) for each in (masses, masses**2))
    # Half a person in each cell keeps an empty cell from counting as certain.
    prior, prior_square = masses.mean() / 2, (masses**2).mean() / 2
    scales = (squares + prior_square) / (totals + prior)
    drawn = np.random.default_rng(seed).gamma((totals + prior) / scales, scales, (DRAWS, count))
    low, high = np.quantile(_gains(drawn), [(1 - confidence) / 2, (1 + confidence) / 2])
    return MetricValue(float(_gains(totals[None])[0]), float(low), float(high))


def _gains(cells: Floats) -> Floats:
    """The gain in each draw, whose cells go by group, then by the decision before, then by the decision after."""
    table = cells.reshape(len(cells), -1, 2, 2)
    before, after = (chosen.sum(2) / table.sum((2, 3)) for chosen in (table[:, :, 1], table[:, :, :, 1]))
    return after.min(1) / after.max(1) - before.min(1) / before.max(1)
