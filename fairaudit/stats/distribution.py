"""A weighted sample of numbers, sorted once, and the rank statistics that come from it."""

from functools import cached_property

import numpy as np

from fairaudit.stats.arrays import Floats, divide, pieces
from fairaudit.stats.proportions import BISECTIONS

VARIANCE_POINTS = 100_000
ROC_POINTS = 5000


class Distribution:
    """A sorted sample of numbers, for quantiles and ranks.

    `weights` is each value's total weight, and `squared_weights` its total squared weight. None means one person each.
    """

    def __init__(self, values: Floats, weights: Floats | None = None, squared_weights: Floats | None = None) -> None:
        if weights is None:
            self.values, self.weights, self.squared_weights = np.sort(values), None, None
        else:
            order = np.argsort(values)
            self.values, self.weights = values[order], weights[order]
            self.squared_weights = self.weights if squared_weights is None else squared_weights[order]
        self.total = float(len(values) if weights is None else weights.sum())

    @cached_property
    def effective_size(self) -> float:
        """Kish's effective sample size: how many people of equal weight would be as informative."""
        if self.squared_weights is None or not self.total:
            return self.total
        return self.total**2 / float(self.squared_weights.sum())

    @cached_property
    def _cumulative(self) -> Floats | None:
        return None if self.weights is None else np.concatenate([[0], np.cumsum(self.weights)])

    def weight_below(self, points: Floats, *, inclusive: bool = False) -> Floats:
        """The total weight of the values below each point, or also at it if `inclusive`."""
        positions = np.searchsorted(self.values, points, side="right" if inclusive else "left")
        return positions.astype(float) if self._cumulative is None else self._cumulative[positions]

    def quantiles(self, shares: Floats) -> Floats:
        """The value below which each share of the weight lies. Exactly between two values, it is their mean."""
        if not self.total:
            return np.full(len(shares), np.nan)
        wanted, slack = np.clip(shares, 0, 1) * self.total, 1e-12 * self.total
        if self._cumulative is None:
            lower, upper = np.ceil(wanted - slack).astype(int) - 1, np.floor(wanted + slack).astype(int)
        else:
            lower, upper = (np.searchsorted(self._cumulative, wanted + nudge) - 1 for nudge in (-slack, slack))
        return (self.values.take(lower, mode="clip") + self.values.take(upper, mode="clip")) / 2

    def placement(self, other: "Distribution", stride: int = 1) -> tuple[float, float]:
        """The mean share of `other` that lies below these values (ties count half), and the variance of that mean.

        With a `stride`, both are estimated from that fraction of the sorted values.
        """
        sums = np.zeros(5)
        values = self.values[::stride]
        strided = [None if weights is None else weights[::stride] for weights in (self.weights, self.squared_weights)]
        for piece in pieces(len(values)):
            share = other.weighted_midrank(values[piece]) / other.total
            weights, squared = (np.ones(len(share)) if each is None else each[piece] for each in strided)
            sums += [weights.sum(), weights @ share, squared.sum(), squared @ share, squared @ share**2]
        mean, size = sums[1] / sums[0], self.effective_size
        spread = max(sums[4] - 2 * mean * sums[3] + mean**2 * sums[2], 0) / sums[0] / self.total
        return float(mean), float(spread * size / (size - 1)) if size > 1 + 1e-9 else 0.0

    def weighted_midrank(self, points: Floats) -> Floats:
        """The weight below each point, plus half of that at it. This is a weighted midrank."""
        below = np.searchsorted(self.values, points)
        through = below.copy()
        is_tied = self.values.take(below, mode="clip") == points
        through[is_tied] = np.searchsorted(self.values, points[is_tied], side="right")
        return (
            (below + through) / 2
            if self._cumulative is None
            else (self._cumulative[below] + self._cumulative[through]) / 2
        )


def area_under_curve(positives: Distribution, negatives: Distribution) -> tuple[float, float]:
    """The AUC, exactly, from the smaller class; and DeLong's estimate of its variance."""
    if not positives.total or not negatives.total:
        return np.nan, np.nan
    smaller, larger = sorted((positives, negatives), key=lambda side: len(side.values))
    area, variance = smaller.placement(larger)
    stride = len(larger.values) // VARIANCE_POINTS + 1 if larger.weights is None else 1
    return area if smaller is positives else 1 - area, variance + larger.placement(smaller, stride)[1]


def auc_interval(
    area: Floats, variance: Floats, positives: Floats, negatives: Floats, z: float
) -> tuple[Floats, Floats]:
    """DeLong's interval on the logit scale, widened to Newcombe's (2006) score interval where that reaches further.

    DeLong's alone collapses in small groups whose classes barely overlap.
    """
    with np.errstate(all="ignore"):
        spread = np.nan_to_num(z * np.sqrt(variance) / (area * (1 - area)), nan=0, posinf=0)
        odds = area / (1 - area) * np.exp(np.stack([-spread, spread]))
        delong = np.where(np.isinf(odds), 1, odds / (1 + odds))
        inside, outside = np.stack([area, area]), np.stack([np.zeros_like(area), np.ones_like(area)])
        # The model of the variance is only needed while a class is small; DeLong's is consistent after that.
        smaller = np.minimum(positives, negatives)
        typical = (positives + negatives) / 2 - 1
        for _ in range(BISECTIONS):
            trial = (inside + outside) / 2
            shape = 1 + typical * ((1 - trial) / (2 - trial) + trial / (1 + trial))
            rejected = (area - trial) ** 2 > z * z * trial * (1 - trial) * shape / (positives * negatives)
            inside, outside = np.where(rejected, inside, trial), np.where(rejected, trial, outside)
        score = np.where((smaller < 30) | (spread == 0), outside, area)
    return np.minimum(delong[0], score[0]), np.maximum(delong[1], score[1])


def roc_curve(positives: Distribution, negatives: Distribution) -> tuple[Floats, Floats]:
    """The ROC curve of a score, from its values among those with the good label and among the others.

    It is the false and the true positive rates, rising. A large sample is thinned to ROC_POINTS for each class.
    """
    marks = [side.values[:: len(side.values) // ROC_POINTS + 1] for side in (positives, negatives)]
    thresholds = np.unique(np.concatenate(marks))
    below = [
        np.column_stack([side.weight_below(thresholds), side.weight_below(thresholds, inclusive=True)]).ravel()
        / side.total
        for side in (negatives, positives)
    ]
    false_rates, true_rates = (1 - np.concatenate([[0], shares, [1]])[::-1].clip(0, 1) for shares in below)
    return false_rates, true_rates


def area_between(first: tuple[Floats, Floats], second: tuple[Floats, Floats]) -> float:
    """The area between two curves, each given as x and y. It is exact for straight pieces, upright ones too."""
    knots = np.union1d(first[0], second[0])
    widths = np.diff(knots)
    # Read inside each piece, where neither curve is upright, and extended from there to its ends.
    early, late = (
        np.interp(knots[:-1] + widths * share, *first) - np.interp(knots[:-1] + widths * share, *second)
        for share in (0.25, 0.75)
    )
    start, end = 1.5 * early - 0.5 * late, 1.5 * late - 0.5 * early
    crossing = np.nan_to_num(divide(start**2 + end**2, np.abs(start) + np.abs(end)))
    return float(widths @ np.where(start * end < 0, crossing, np.abs(start + end)) / 2)
