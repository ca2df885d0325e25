"""A subject's figure at any confidence, from what an audit keeps, so that a saved report is judged as its data is."""

import math
from collections.abc import Sequence

import numpy as np

from fairaudit.audit.group_counts import NO_REFERENCE, GroupComparison, GroupCounts
from fairaudit.audit.metric import Metric
from fairaudit.audit.pairs import pair_figure
from fairaudit.audit.result import Audit, GroupSummary, MetricValue
from fairaudit.gating.subjects import Subject

ALONE = MetricValue(None, reason="there is no other group to compare with")
LITTLE_OVERLAP = MetricValue(
    None, reason="the two groups are seldom in the same stratum. Choose a coarser --strata, or judge the pooled figure"
)


def figures_at(metric: Metric, subjects: Sequence[Subject], audit: Audit, confidence: float) -> list[MetricValue]:
    if metric.on_counts is None:
        found = [_rescaled(metric, subject, audit, confidence) for subject in subjects]
    else:
        count = len(subjects)
        pools = [subject.pool for subject in subjects] + [subject.against or subject.pool for subject in subjects]
        references = [count + i if subject.against else NO_REFERENCE for i, subject in enumerate(subjects)]
        comparison = GroupComparison(
            group_counts=GroupCounts.of_summaries(pools),
            reference=np.array(references + [NO_REFERENCE] * count),
            is_within_reference=np.zeros(2 * count, bool),
            confidence=confidence,
        )
        found = metric.on_counts(comparison).figures()[:count]
    return [ALONE if subject.is_alone else figure for subject, figure in zip(subjects, found, strict=True)]


def figure_against(metric: Metric, pool: GroupSummary, against: GroupSummary | None, audit: Audit) -> MetricValue:
    """For a metric of counts: its figure against any other people, and not only the reference."""
    return figures_at(metric, [Subject(pool, against=against)], audit, audit.confidence)[0]


def corrected_ratio(pool: GroupSummary, against: GroupSummary) -> float | None:
    """Disparate impact between two estimated groups, without their blur."""
    own, other = (side.metrics["corrected_disparate_impact"].value for side in (pool, against))
    return own / other if own is not None and other else None


def _rescaled(metric: Metric, subject: Subject, audit: Audit, wanted: float) -> MetricValue:
    """Stretch a stored interval. Student's t for the smaller side keeps that from being too narrow."""
    figure, stored = subject.pool.metrics[metric.name], audit.confidence
    if subject.lacks_overlap:
        return LITTLE_OVERLAP
    if subject.is_pair:
        assert subject.attribute and subject.against
        figure = pair_figure(metric, audit, subject.attribute, subject.pool, subject.against)
    if figure.value is None or wanted == stored or (figure.low is None and figure.high is None):
        return figure
    from scipy.special import stdtrit

    degrees = max(min(subject.pool.n, (subject.against or subject.pool).n) - 1, 1)
    return stretched(metric, figure, float(stdtrit(degrees, (1 + wanted) / 2) / stdtrit(degrees, (1 + stored) / 2)))


def stretched(metric: Metric, figure: MetricValue, factor: float) -> MetricValue:
    value = figure.value
    assert value is not None
    if factor == 1:
        return figure

    def moved(limit: float | None) -> float | None:
        if limit is None:
            return None
        if metric.kind == "ratio" and value > 0 and limit > 0:
            return value * math.exp(min(math.log(limit / value) * factor, 700))
        position = value + (limit - value) * factor
        return min(max(position, 0), 1) if metric.kind == "rate" else position

    return MetricValue(value, moved(figure.low), moved(figure.high))
