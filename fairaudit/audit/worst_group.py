"""Reduces one metric to one number, the worst group's figure, without computing the rest of an audit."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fairaudit.audit.contrasts import ALONE, is_named
from fairaudit.audit.group_stats import GroupStats
from fairaudit.audit.metric import Metric
from fairaudit.audit.pairs import has_pairs
from fairaudit.audit.result import MetricValue
from fairaudit.stats.arrays import Ints

NO_GROUP = MetricValue(None, reason="no group has enough people")


def worst_figure(metric: Metric, stats: GroupStats) -> MetricValue:
    """The figure that is least fair, among the groups of the minimum size. If any is undefined, so is the worst.

    A gap is taken between any two groups, unless a reference is named.
    """
    figures = list(_figures(metric, stats))
    undefined = next((figure for figure in figures if figure.value is None), None)
    return undefined or min(figures, key=lambda figure: fairest_is_highest(metric, figure.value or 0))


def fairest_is_highest(metric: Metric, value: float) -> float:
    """A figure on a scale where higher is fairer. A ratio is folded to at most 1, and the size of a gap is negated."""
    if metric.direction == "1 is parity":
        return value if value <= 1 else 1 / value
    if metric.direction == "0 is parity":
        return 0.0 - abs(value)
    return 0.0 - value if metric.direction == "lower is better" or metric.kind in ("flag", "count") else value


def _figures(metric: Metric, stats: GroupStats) -> Iterator[MetricValue]:
    if metric.level == "attribute":
        yield from metric.compute(stats).figures(intervals=False)
        return
    is_large = stats.group_counts.people["n"] >= stats.config.min_group_size
    for grouping, rule in zip(stats.group_index.groupings, stats.reference_rules, strict=True):
        units = grouping.groups[grouping.is_compared & is_large[grouping.groups]]
        if len(units) < (1 if metric.level == "per_group" else 2):
            yield ALONE if len(units) else NO_GROUP
            continue
        for each in [stats] if is_named(rule) or not has_pairs(metric) else _with_each_reference(metric, stats, units):
            figures = metric.compute(each).figures(intervals=False)
            others = units[~each.is_within_reference[units]] if metric.level == "vs_reference" else units
            yield from [figures[unit] for unit in others] or [ALONE]


def _with_each_reference(metric: Metric, stats: GroupStats, units: Ints) -> Iterator[GroupStats]:
    """The statistics against each group that can be one end of the widest gap. For a rate, that is the highest."""
    if metric.rate is not None:
        units = units[[np.nan_to_num(stats.group_counts.proportion(metric.rate).value[units], nan=-1).argmax()]]
    everyone = np.arange(stats.group_index.size)
    for unit in units:
        yield replace(stats, reference=np.full_like(everyone, unit), is_within_reference=everyone == unit, computed={})
