"""Significance tests on counts, and corrections for making many."""

import math

import numpy as np

from fairaudit.stats.arrays import Floats, divide

# Tables this many standard deviations out, beyond the observed one, add nothing to a double.
FISHER_REACH = 12
FISHER_TIE = 1e-7


def normal_p(z: Floats) -> Floats:
    """The two-sided p-value of each z statistic."""
    return np.array([math.erfc(abs(value) / math.sqrt(2)) for value in z])


def pooled_z(x1: Floats, n1: Floats, x0: Floats, n0: Floats) -> Floats:
    """The z statistic for the difference between the rates x1/n1 and x0/n0, with their pooled variance."""
    pooled = divide(x1 + x0, n1 + n0)
    return divide(divide(x1, n1) - divide(x0, n0), np.sqrt(pooled * (1 - pooled) * (divide(1, n1) + divide(1, n0))))


def fisher_p(x1: int, n1: int, x0: int, n0: int) -> float:
    """The p-value of Fisher's exact test that the rates x1/n1 and x0/n0 are equal.

    It is two-sided: the chance of every table that is no more likely than this one.
    """
    hits, total = x1 + x0, n1 + n0
    if hits in (0, total):
        return 1.0
    mean = n1 * hits / total
    spread = math.sqrt(mean * (1 - hits / total) * n0 / max(total - 1, 1))
    if abs(x1 - mean) > 60 * spread + 500:
        return 0.0  # Smaller than any double.
    reach = 2 * abs(x1 - mean) + FISHER_REACH * spread + 50
    first, last = max(0, hits - n0, int(mean - reach)), min(n1, hits, int(mean + reach))
    k = np.arange(first, last, dtype=float)
    steps = np.log((n1 - k) * (hits - k)) - np.log((k + 1) * (n0 - hits + k + 1))
    log_chance = np.concatenate([[0], np.cumsum(steps)])
    chance = np.exp(log_chance - log_chance.max())
    return min(float(chance[log_chance <= log_chance[x1 - first] + FISHER_TIE].sum() / chance.sum()), 1.0)


def chi_square_p(statistic: float, degrees: int) -> float:
    """The p-value of a chi-square statistic.

    With whole degrees of freedom the upper tail is a finite sum, which spares importing SciPy.
    """
    if math.isnan(statistic) or degrees < 1:
        return math.nan
    half = statistic / 2
    if half <= 0:
        return 1.0
    powers = (degrees % 2 / 2 + step for step in range(degrees // 2))
    terms = (math.exp(power * math.log(half) - half - math.lgamma(power + 1)) for power in powers)
    return min(math.fsum(terms) + degrees % 2 * math.erfc(math.sqrt(half)), 1.0)


def holm(p_values: Floats, comparisons: int) -> Floats:
    """Holm's adjustment, where these are some of `comparisons` tests. NaN stays NaN."""
    order = np.argsort(p_values)
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.maximum(comparisons - np.arange(len(order)), 1))
    return np.minimum(adjusted, 1)
