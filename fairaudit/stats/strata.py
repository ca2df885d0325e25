"""Compares two rates within strata.

Each array has a row for each group and a column for each stratum. Each result has one entry for each group.
"""

from typing import NamedTuple

import numpy as np

from fairaudit.stats.arrays import Bools, Floats, divide
from fairaudit.stats.proportions import pooled_ratio_interval
from fairaudit.stats.significance import chi_square_p


class Strata(NamedTuple):
    """Two-by-two tables by stratum: `x1` of `n1` are selected in the group, and `x0` of `n0` in the reference."""

    x1: Floats
    n1: Floats
    x0: Floats
    n0: Floats

    @property
    def total(self) -> Floats:
        """The people of the group and the reference together, in each stratum."""
        return self.n1 + self.n0

    @property
    def hits(self) -> Floats:
        """The selected people of the group and the reference together, in each stratum."""
        return self.x1 + self.x0

    @property
    def is_informative(self) -> Bools:
        """Which strata have both groups and both outcomes."""
        return (self.n1 > 0) & (self.n0 > 0) & (self.hits > 0) & (self.total - self.hits > 1e-9)

    def per_person(self, values: Floats) -> Floats:
        """Divide by each stratum's total. An empty stratum gives 0."""
        return np.nan_to_num(divide(values, self.total))

    def overlap(self) -> Floats:
        """The sum of the Mantel-Haenszel weights, over the weight that the same people would have in one stratum."""
        own, reference = self.n1.sum(1), self.n0.sum(1)
        return np.minimum(divide(self.per_person(self.n1 * self.n0).sum(1) * (own + reference), own * reference), 1)

    def rate_ratio(self, z: float) -> tuple[Floats, Floats, Floats]:
        """The Mantel-Haenszel rate ratio and its interval, which takes the wider of two limits on each side.

        Greenland and Robins' (1985) hold for many sparse strata, but close up where a small group is wholly selected.
        The score limits do not.
        """
        top, bottom = self.per_person(self.x1 * self.n0).sum(1), self.per_person(self.x0 * self.n1).sum(1)
        spread = self.per_person(self.per_person(self.n1 * self.n0 * self.hits) - self.x1 * self.x0).sum(1)
        value, low, high = _log_interval(top, bottom, divide(np.maximum(spread, 0), top * bottom), z)
        score_low, score_high = pooled_ratio_interval(*self, z)
        return value, np.minimum(low, score_low), np.maximum(high, score_high)

    def odds_ratio(self, z: float) -> tuple[Floats, Floats, Floats]:
        """The Mantel-Haenszel odds ratio and its interval, by Robins, Breslow and Greenland (1986)."""
        a, b, c, d = self.x1, self.n1 - self.x1, self.x0, self.n0 - self.x0
        r, s, p, q = (self.per_person(values) for values in (a * d, b * c, a + d, b + c))
        top, bottom = r.sum(1), s.sum(1)
        parts = (
            divide((p * r).sum(1), top**2),
            divide((p * s + q * r).sum(1), top * bottom),
            divide((q * s).sum(1), bottom**2),
        )
        return _log_interval(top, bottom, np.sum(parts, axis=0) / 2, z)

    def cmh_z(self) -> Floats:
        """The signed root of the Cochran-Mantel-Haenszel statistic, without a continuity correction."""
        product = self.n1 * self.n0 * self.hits * (self.total - self.hits)
        variance = np.where(self.total > 1, divide(product, self.total**2 * (self.total - 1)), 0).sum(1)
        return divide((self.x1 - self.per_person(self.n1 * self.hits)).sum(1), np.sqrt(np.maximum(variance, 0)))

    def breslow_day_p(self) -> Floats:
        """Whether the odds ratio is the same in every informative stratum. Tarone's correction is not applied."""
        odds = self.odds_ratio(0)[0][:, None]
        with np.errstate(all="ignore"):
            # The group's expected hits at the common odds ratio solve a quadratic.
            linear, constant = self.n0 - self.hits + odds * (self.n1 + self.hits), odds * self.n1 * self.hits
            expected = 2 * constant / (linear + np.sqrt(linear**2 + 4 * (1 - odds) * constant))
            cells = (expected, self.n1 - expected, self.hits - expected, self.n0 - self.hits + expected)
            terms = (self.x1 - expected) ** 2 * np.sum([1 / cell for cell in cells], axis=0)
        statistic = np.where(odds[:, 0] > 0, np.where(self.is_informative, terms, 0).sum(1), np.nan)
        degrees = self.is_informative.sum(1) - 1
        return np.array([chi_square_p(value, int(count)) for value, count in zip(statistic, degrees, strict=True)])

    def demographic_disparity(self) -> Floats:
        """The group's share of the refused less its share of the selected, averaged over the strata by their size."""
        disparity = divide(self.n1 - self.x1, self.total - self.hits) - divide(self.x1, self.hits)
        mean = divide((np.where(self.is_informative, disparity, 0) * self.total).sum(1), self.total.sum(1))
        return np.where(((self.n1 > 0) & (self.n0 > 0)).any(1), mean, np.nan)


def _log_interval(top: Floats, bottom: Floats, variance: Floats, z: float) -> tuple[Floats, Floats, Floats]:
    value = divide(top, bottom)
    with np.errstate(over="ignore", invalid="ignore"):
        # With no variance to go on, the score limit for a Poisson count of zero stands in.
        spread = np.where(variance > 0, np.exp(z * np.sqrt(variance)), 1 + divide(z * z, bottom))
        return value, np.where(top > 0, value / spread, 0), np.where(top > 0, value * spread, divide(z * z, bottom))
