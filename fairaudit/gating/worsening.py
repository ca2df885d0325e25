"""Whether a figure is worse than its baseline, and by more than chance."""

import math

from fairaudit.audit.metric import Metric
from fairaudit.audit.result import Audit, MetricValue
from fairaudit.gating.result import Bound, values_key
from fairaudit.spelling import value_keys

# The counts that new predictions for the same people leave as they are.
FIXED_COUNTS = ("labelled", "favorable")


def has_same_people(before: Audit, now: Audit) -> bool:
    """Whether every group that both audits could count has the same size and the same labels in each."""
    shared = {value_keys(a.columns) for a in before.attributes} & {value_keys(a.columns) for a in now.attributes}
    names = [name for name in FIXED_COUNTS if name in before.overall.counts and name in now.overall.counts]

    def census(audit: Audit) -> dict[object, list[float]]:
        groups = (g for a in audit.attributes if value_keys(a.columns) in shared for g in a.groups if g.n)
        summaries = {None: audit.overall} | {values_key(group.values): group for group in groups}
        return {key: [each.n, *(round(each.counts[name], 6) for name in names)] for key, each in summaries.items()}

    return census(before) == census(now)


def badness(metric: Metric, bound: Bound, value: float) -> float:
    """How bad a value is. A metric with no direction of its own takes it from the bound."""
    if metric.direction != "descriptive":
        return metric.distance(value)
    if bound.min is not None and bound.max is not None:
        return abs(value - (bound.min + bound.max) / 2)
    return value if bound.min is None else -value


def chance_margin(metric: Metric, bound: Bound, was: MetricValue, now: MetricValue) -> float | None:
    """How much worse chance alone could make the figure on other people, or None if it has no interval.

    The distances to the worst that it could have been and to the best that it could be add in quadrature (Zou and
    Donner, 2008).
    """
    if not metric.has_interval:
        return None
    assert was.value is not None and now.value is not None
    worst = max(badness(metric, bound, limit) for limit in _limits(metric, was))
    low, high = _limits(metric, now)
    best = min(badness(metric, bound, value) for value in (low, high, min(max(_ideal(metric, bound), low), high)))
    return math.hypot(worst - badness(metric, bound, was.value), badness(metric, bound, now.value) - best)


def _limits(metric: Metric, figure: MetricValue) -> tuple[float, float]:
    lowest = 0 if metric.kind == "ratio" else -math.inf
    return lowest if figure.low is None else figure.low, math.inf if figure.high is None else figure.high


def _ideal(metric: Metric, bound: Bound) -> float:
    """The best value of a figure that can be wrong on either side."""
    if metric.direction == "descriptive" and bound.min is not None and bound.max is not None:
        return (bound.min + bound.max) / 2
    return 1 if metric.direction == "1 is parity" else 0
