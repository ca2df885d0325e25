"""Intervals and tests for means. SciPy is imported on use: an audit of counts alone never needs it."""

from typing import NamedTuple

import numpy as np

from fairaudit.stats.arrays import Floats, divide
from fairaudit.stats.proportions import wilson_interval

PRIOR_PEOPLE = 10


class Moments(NamedTuple):
    """Each group's mean, with what its interval needs.

    `size` is the effective number of people, `variance` theirs, and `error` the mean's standard error.
    """

    mean: Floats
    variance: Floats
    size: Floats
    error: Floats


def sample_moments(sums: Floats, squared_sums: Floats, centre: float) -> Moments:
    """Compute each group's mean, variance, effective size and standard error.

    `sums` are the weighted sums of (value - centre) to the powers 0, 1 and 2. `squared_sums` use squared weights.
    """
    total = sums[0]
    mean, size = divide(sums[1], total), np.nan_to_num(divide(total**2, squared_sums[0]))
    unbiasing = np.where(size > 1 + 1e-9, divide(size, size - 1), np.nan)

    def squares(of: Floats) -> Floats:
        about_mean = of[2] - 2 * mean * of[1] + mean**2 * of[0]
        return np.where(about_mean > 1e-12 * of[2], about_mean, 0) * unbiasing  # Below that is rounding error.

    variance = divide(squares(sums), total)
    # The larger of Kish's error and the linearised one, as for rates.
    error = np.sqrt(np.maximum(divide(squares(squared_sums), total**2), divide(variance, size)))
    return Moments(mean + centre, variance, size, error)


def t_interval(value: Floats, error: Floats, degrees: Floats, confidence: float) -> tuple[Floats, Floats]:
    """Student's two-sided confidence interval for a value with this standard error."""
    from scipy.special import stdtrit

    spread = np.where(error == 0, 0, stdtrit(degrees, (1 + confidence) / 2) * error)
    return value - spread, value + spread


def bounded_interval(found: Moments, z: float) -> tuple[Floats, Floats]:
    """An interval for a mean of values from 0 to 1. It is Wilson's, at the size that gives a rate the same error."""
    mean = np.clip(found.mean, 0, 1)
    # A small sample often lacks the rare large values, so the error allows for one that it has not seen.
    variance = found.error**2 + divide(0.5, found.size) ** 2
    size = np.maximum(divide(mean * (1 - mean), variance), found.size)
    low, high = wilson_interval(mean * size, size, z)
    return np.minimum(low, found.mean), np.maximum(high, found.mean)


def squares_interval(found: Moments, confidence: float) -> tuple[Floats, Floats]:
    """An interval for a mean of squares, which is Student's on the log scale.

    A small sample understates how much squares vary, so that is shrunk towards what normal errors would give.
    """
    seen = np.nan_to_num(divide(found.error, found.mean)) ** 2
    shrunk = divide(found.size * seen + PRIOR_PEOPLE * divide(2, found.size), found.size + PRIOR_PEOPLE)
    low, high = t_interval(np.zeros_like(seen), np.sqrt(np.maximum(seen, shrunk)), found.size - 1, confidence)
    with np.errstate(over="ignore", invalid="ignore"):
        return found.mean * np.exp(low), found.mean * np.exp(high)


def t_p(statistic: Floats, degrees: Floats) -> Floats:
    """The two-sided p-value of a t statistic."""
    from scipy.special import stdtr

    return 2 * stdtr(degrees, -np.abs(statistic))


def welch(first_error: Floats, first_size: Floats, second_error: Floats, second_size: Floats) -> tuple[Floats, Floats]:
    """The standard error of a difference of two means, and its degrees of freedom."""
    error = np.hypot(first_error, second_error)
    return error, divide(error**4, divide(first_error**4, first_size - 1) + divide(second_error**4, second_size - 1))
