"""Finds the time at which a figure changed, and tests it in a way that allows for the search."""

import math
from typing import NamedTuple

import numpy as np

from fairaudit.stats.arrays import Floats, divide

# On each side of a split. With fewer people, the normal distribution is a poor guide.
FEWEST_PEOPLE = 20


class Change(NamedTuple):
    """The position of the first period after a change, the figure on each side, and the p-value."""

    start: int
    before: float
    after: float
    p: float


def change_point(top: Floats, bottom: Floats, variance: Floats, people: Floats) -> Change | None:
    """The split that most sets a figure apart on its two sides, where the figure is sum(top) / sum(bottom).

    `variance` is that of each period's `top` less the common figure times its `bottom`. The p-value is Hotelling's
    bound for the largest of correlated normal statistics, by the length of the path that they trace.
    """
    if not bottom.sum() > 0 or not variance.sum() > 0:
        return None
    tops, bottoms, variances, sizes = (np.cumsum(each)[:-1] for each in (top, bottom, variance, people))
    share, total = bottoms / bottom.sum(), variance.sum()
    spread = np.sqrt(np.maximum((1 - share) ** 2 * variances + share**2 * (total - variances), 0))
    is_usable = (np.minimum(sizes, people.sum() - sizes) >= FEWEST_PEOPLE) & (share > 0) & (share < 1 - 1e-12)
    splits = np.flatnonzero(is_usable & (spread > 0))
    if not len(splits):
        return None
    z = np.abs(divide(tops - share * top.sum(), spread))[splits]
    best, largest = int(splits[z.argmax()]), float(z.max())
    first, second = share[splits[:-1]], share[splits[1:]]
    covariance = (
        (1 - first) * (1 - second) * variances[splits[:-1]]
        - first * (1 - second) * np.diff(variances[splits])
        + first * second * (total - variances[splits[1:]])
    )
    length = float(np.arccos(np.clip(covariance / (spread[splits[:-1]] * spread[splits[1:]]), -1, 1)).sum())
    p = math.erfc(largest / math.sqrt(2)) + math.exp(-(largest**2) / 2) * length / math.pi
    after = (top.sum() - tops[best]) / (bottom.sum() - bottoms[best])
    return Change(best + 1, float(tops[best] / bottoms[best]), float(after), min(p, 1.0))
