"""What a rule's `min` and `max` mean for each kind of metric."""

import math
from fractions import Fraction

from fairaudit.audit.metric import Metric
from fairaudit.errors import FairauditError
from fairaudit.gating.result import Bound

GROSS_SHARE = 0.75
GROSS_MULTIPLE = 2


def read_bound(metric: Metric, low: float | None, high: float | None) -> Bound:
    """Validate a rule's `min` and `max`. A ratio or a difference that has only one gets its mirror image too."""
    if metric.kind == "ratio":
        return _ratio_bound(metric, low, high)
    if metric.kind in ("difference", "distance"):
        return _difference_bound(metric, low, high)
    if metric.kind in ("rate", "p", "flag") and any(limit is not None and not 0 <= limit <= 1 for limit in (low, high)):
        raise FairauditError(f"{metric.name} runs from 0 to 1, and so must its bound.", "Write 80% as 0.8.")
    return Bound(low, high)


def _reciprocal(limit: float) -> float:
    # From the decimal that was typed, so that a ratio of exactly 10/9 meets the bound 0.9.
    return float(1 / Fraction(repr(limit)))


def _ratio_bound(metric: Metric, low: float | None, high: float | None) -> Bound:
    if (low is not None and not 0 < low <= 1) or (high is not None and high < 1):
        raise FairauditError(
            f"{metric.name} is a ratio, with parity at 1, so min must be above 0 and at most 1, and max at least 1.",
            "Write 80% as 0.8.",
        )
    if low is None:
        assert high is not None
        return Bound(_reciprocal(high), high)
    return Bound(low, _reciprocal(low) if high is None else high)


def _difference_bound(metric: Metric, low: float | None, high: float | None) -> Bound:
    if (low is not None and low > 0) or (high is not None and high < 0):
        raise FairauditError(
            f"{metric.name} is a gap, with parity at 0, and a bound applies to its size.", "Write it like max: 0.1."
        )
    is_of_rates = metric.rate is not None or metric.name == "adjusted_rate_difference"
    if is_of_rates and max(abs(low or 0), high or 0) > 1:
        raise FairauditError(
            f"{metric.name} is never larger than 1, so that bound checks nothing.", "Write 10% as 0.1."
        )
    size = high if high is not None else -(low or 0)
    return Bound(None if metric.kind == "distance" else -size if low is None else low, size)


def is_symmetric(metric: Metric, bound: Bound) -> bool:
    """Whether the bound gives one verdict on two groups, whichever is compared with the other."""
    if bound.min is None or bound.max is None:
        return metric.kind == "distance"
    return math.isclose(bound.min * bound.max, 1) if metric.kind == "ratio" else bound.min == -bound.max


def gross_breach(metric: Metric, bound: Bound) -> Bound:
    """The wider bound that a passing figure's interval must keep clear of."""
    if metric.kind == "ratio":
        assert bound.min is not None and bound.max is not None
        return Bound(bound.min * GROSS_SHARE, bound.max / GROSS_SHARE)
    return Bound(
        None if bound.min is None else bound.min * (GROSS_SHARE if bound.min > 0 else GROSS_MULTIPLE),
        None if bound.max is None else bound.max * (GROSS_MULTIPLE if bound.max > 0 else GROSS_SHARE),
    )
