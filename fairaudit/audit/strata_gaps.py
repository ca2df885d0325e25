"""Compares two groups in every stratum at once, on their selection rates, mean amounts or mean scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.audit.contrasts import Subject, figures_at
from fairaudit.audit.group_counts import GroupCounts
from fairaudit.audit.metric import Estimate
from fairaudit.audit.pairs import mean_errors
from fairaudit.audit.result import Attribute, Audit, Group, GroupSummary, MetricValue, StratumAudit
from fairaudit.stats.arrays import Floats, divide
from fairaudit.stats.means import t_interval, t_p, welch

RATE = "selection_rate"
# The people on whom each of the compared figures rests.
COUNTS = {RATE: "decided", "mean": "measured", "mean_score": "scored"}


class Pair(NamedTuple):
    """A group of an attribute in one stratum, and the people there whom it is compared with."""

    stratum: StratumAudit
    attribute: Attribute
    group: Group
    against: GroupSummary


class MeanGaps(NamedTuple):
    """Each pair's difference in means. `error` and `degrees` are Welch's; `pooled_error` takes the variances as one."""

    value: Floats
    error: Floats
    degrees: Floats
    pooled_error: Floats
    sizes: Floats

    @property
    def weights(self) -> Floats:
        """The information in each comparison."""
        return divide(self.sizes.prod(0), self.sizes.sum(0))

    def p_values(self) -> Floats:
        """The larger of two t tests' p-values. With few people and skewed amounts, each alone errs to one side."""
        pooled = t_p(divide(self.value, self.pooled_error), self.sizes.sum(0) - 2)
        return np.maximum(t_p(divide(self.value, self.error), self.degrees), pooled)


def compared_figures(audit: Audit) -> list[str]:
    """The metrics on which the strata are compared. A score's mean stands in only where it decides nothing."""
    names = [name for name in COUNTS if name in audit.overall.metrics]
    return [name for name in names if name != "mean_score" or RATE not in names]


def in_strata(audit: Audit, attribute: Attribute) -> list[tuple[StratumAudit, Attribute]]:
    """The attribute in each stratum that shows it."""
    return [(s, each) for s in audit.by_stratum for each in s.audit.attributes if each.columns == attribute.columns]


def pairs_in_strata(audit: Audit, attribute: Attribute, group: Group) -> list[Pair]:
    """A group and the pooled audit's reference in each stratum, whichever the stratum's own reference is."""
    reference, pairs = attribute.reference_pool, []
    for stratum, each in in_strata(audit, attribute):
        against = each.group(*reference.values.values()) if isinstance(reference, Group) else each.reference
        if reference and against:
            pairs.append(Pair(stratum, each, each.group(*group.values.values()), against))
    return pairs


def with_figures(pairs: Sequence[Pair], name: str) -> list[Pair]:
    """The pairs in which both sides have this figure."""
    return [pair for pair in pairs if None not in (pair.group.metrics[name].value, pair.against.metrics[name].value)]


def mean_gaps(pairs: Sequence[Pair], name: str, confidence: float) -> MeanGaps:
    """The differences in this mean, for at least one pair."""
    (mean, error, size), (other, other_error, other_size) = (
        mean_errors(side, name, COUNTS[name], confidence)
        for side in ([pair.group for pair in pairs], [pair.against for pair in pairs])
    )
    squares = error**2 * size * (size - 1) + other_error**2 * other_size * (other_size - 1)
    pooled = np.sqrt(divide(squares, size + other_size - 2) * (divide(1, size) + divide(1, other_size)))
    return MeanGaps(mean - other, *welch(error, size, other_error, other_size), pooled, np.array([size, other_size]))


def gap_figures(pairs: Sequence[Pair], name: str, audit: Audit) -> list[MetricValue]:
    """Each pair's ratio of rates, or difference in means, with its interval."""
    if not pairs:
        return []
    if name == RATE:
        subjects = [Subject(pair.group, against=pair.against) for pair in pairs]
        figures = figures_at(CATALOGUE["disparate_impact"], subjects, audit, audit.confidence)
    else:
        gaps = mean_gaps(pairs, name, audit.confidence)
        figures = Estimate(gaps.value, *t_interval(gaps.value, gaps.error, gaps.degrees, audit.confidence)).figures()
    return figures if audit.is_evidence else [MetricValue(each.value, reason=each.reason) for each in figures]


def common_gap_terms(pairs: Sequence[Pair], name: str, confidence: float) -> tuple[Floats, Floats, Floats, Floats]:
    """Each stratum's terms in a gap that all share, as `change_point` takes them.

    For rates they are Mantel and Haenszel's, with the variance of Greenland and Robins (1985).
    """
    if name != RATE:
        gaps = mean_gaps(pairs, name, confidence)
        return gaps.weights * gaps.value, gaps.weights, (gaps.weights * gaps.error) ** 2, gaps.sizes.min(0)
    rate = CATALOGUE[RATE].rate
    assert rate is not None
    (x1, n1), (x0, n0) = (
        GroupCounts.of_summaries(side).proportion(rate)[2:]
        for side in ([pair.group for pair in pairs], [pair.against for pair in pairs])
    )
    total = n1 + n0
    top, bottom = x1 * n0 / total, x0 * n1 / total
    variance = divide(top.sum(), bottom.sum()) * (n1 * n0 * (x1 + x0) - x1 * x0 * total) / total**2
    return top, bottom, variance, np.minimum(n1, n0)
