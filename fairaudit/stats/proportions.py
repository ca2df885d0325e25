"""Score intervals for a proportion, and for the ratio and the difference of two. Counts may be fractional."""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from fairaudit.stats.arrays import Floats, divide

BISECTIONS = 42
LOG_RATIO_LIMIT = 50.0


def critical_value(confidence: float) -> float:
    """The normal quantile of a two-sided interval."""
    return -NormalDist().inv_cdf((1 - confidence) / 2)


def wilson_interval(hits: Floats, size: Floats, z: float) -> tuple[Floats, Floats]:
    """Wilson's (1927) score interval for the proportion `hits` / `size`."""
    centre = hits + z * z / 2
    spread = z * np.sqrt(np.maximum(divide(hits * (size - hits), size), 0) + z * z / 4)
    low, high = (centre - spread) / (size + z * z), (centre + spread) / (size + z * z)
    defined = size > 0
    return np.where(defined & (hits <= 0), 0, low), np.where(defined & (hits >= size), 1, high)


def ratio_interval(x1: Floats, n1: Floats, x0: Floats, n0: Floats, z: float | Floats) -> tuple[Floats, Floats]:
    """Miettinen and Nurminen (1985) limits for (x1/n1) / (x0/n0). The upper one is infinite when x0 is 0."""
    with np.errstate(all="ignore"):
        p1, p0 = x1 / n1, x0 / n0

        def score(log_ratio: Floats) -> Floats:
            ratio = np.exp(log_ratio)
            return (p1 - ratio * p0) / np.sqrt(_ratio_variance(x1, n1, x0, n0, ratio))

        estimate = np.clip(np.log(p1 / p0), -LOG_RATIO_LIMIT, LOG_RATIO_LIMIT)
        low, high = np.exp(_invert(score, estimate, LOG_RATIO_LIMIT, z))
    defined = (n1 > 0) & (n0 > 0)
    low, high = np.where(x1 <= 0, 0, low), np.where(x0 <= 0, np.inf, high)
    return np.where(defined, low, np.nan), np.where(defined, high, np.nan)


def pooled_ratio_interval(x1: Floats, n1: Floats, x0: Floats, n0: Floats, z: float) -> tuple[Floats, Floats]:
    """Score limits for a ratio that strata share, with Mantel-Haenszel weights.

    Each array has a row for each group and a column for each stratum.
    """
    units, is_shared = len(x1), (n1 > 0) & (n0 > 0)
    unit = np.nonzero(is_shared)[0]
    x1, n1, x0, n0 = (counts[is_shared] for counts in (x1, n1, x0, n0))
    weight = n1 * n0 / (n1 + n0)
    top, bottom = (np.bincount(unit, weight * rate, units) for rate in (x1 / n1, x0 / n0))

    def score(log_ratios: Floats) -> Floats:
        ratios = np.exp(log_ratios)
        variances = (weight**2 * _ratio_variance(x1, n1, x0, n0, each[unit]) for each in ratios.reshape(-1, units))
        sums = [np.bincount(unit, np.nan_to_num(variance, posinf=0), units) for variance in variances]
        return (top - ratios * bottom) / np.sqrt(sums).reshape(ratios.shape)

    with np.errstate(all="ignore"):
        estimate = np.clip(np.log(top / bottom), -LOG_RATIO_LIMIT, LOG_RATIO_LIMIT)
        low, high = np.exp(_invert(score, estimate, LOG_RATIO_LIMIT, z))
    return np.where(top > 0, low, 0), high


def _ratio_variance(x1: Floats, n1: Floats, x0: Floats, n0: Floats, ratio: Floats) -> Floats:
    """Of p1 - ratio * p0, at the likeliest rates that have this ratio."""
    total, linear = n1 + n0, n1 * ratio + x1 + n0 + x0 * ratio
    root = np.sqrt(np.maximum(linear**2 - 4 * total * ratio * (x1 + x0), 0))
    # This form of the smaller root does not cancel at extreme ratios.
    q0 = np.minimum(2 * (x1 + x0) / (linear + root), 1)
    q1 = np.minimum(q0 * ratio, 1)
    return (q1 * (1 - q1) / n1 + ratio**2 * q0 * (1 - q0) / n0) * _small_sample_factor(total)


def difference_interval(x1: Floats, n1: Floats, x0: Floats, n0: Floats, z: float | Floats) -> tuple[Floats, Floats]:
    """Miettinen and Nurminen (1985) limits for x1/n1 - x0/n0."""
    with np.errstate(all="ignore"):
        estimate, total = x1 / n1 - x0 / n0, n1 + n0
        correction = _small_sample_factor(total)

        def score(difference: Floats) -> Floats:
            # The constrained estimate of the second rate is the middle root of a monic cubic.
            b = ((n1 + 2 * n0) * difference - total - x1 - x0) / total
            c = ((n0 * difference - total - 2 * x0) * difference + x1 + x0) / total
            d = x0 * difference * (1 - difference) / total
            radius = np.sqrt(np.maximum(b * b / 9 - c / 3, 1e-300))
            angle = np.arccos(np.clip((b * b * b / 27 - b * c / 6 + d / 2) / (radius * radius * radius), -1, 1))
            q0 = np.clip(2 * radius * np.cos((np.pi + angle) / 3) - b / 3, 0, 1)
            q1 = np.clip(q0 + difference, 0, 1)
            return (estimate - difference) / np.sqrt((q1 * (1 - q1) / n1 + q0 * (1 - q0) / n0) * correction)

        low, high = _invert(score, estimate, 1.0, z)
    return low, high


def _small_sample_factor(total: Floats) -> Floats:
    return np.where(total > 1, total / (total - 1), np.inf)


def _invert(score: Callable[[Floats], Floats], estimate: Floats, reach: float, z: float | Floats) -> Floats:
    """Close in on both limits at once: the points on each side of the estimate where the score's size is z."""
    inside = np.stack([estimate, estimate])
    span = np.stack([-reach - estimate, reach - estimate])
    # With few groups a NumPy call costs more than its arithmetic, so each round then tries many points.
    halvings = 6 if estimate.size < 16 else 3 if estimate.size < 128 else 1
    steps = np.arange(1, 2**halvings).reshape(-1, *[1] * inside.ndim)
    for _ in range(BISECTIONS // halvings):
        span = span / 2**halvings
        is_rejected = np.abs(score(inside + steps * span)) > z
        inside = inside + span * np.logical_and.accumulate(~is_rejected).sum(0)
    return np.clip(inside + span, -reach, reach)
