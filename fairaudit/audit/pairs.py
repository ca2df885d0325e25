"""The arithmetic of each metric's gap between any two groups, from what an audit keeps."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.audit.group_counts import GroupCounts, Proportion
from fairaudit.audit.metric import Estimate, Metric, effective_counts
from fairaudit.audit.metrics.distributions import LABEL_DISTANCES
from fairaudit.audit.metrics.errors import FALSE_POSITIVE, TRUE_POSITIVE
from fairaudit.audit.metrics.outcomes import BASE, SELECTION
from fairaudit.audit.outcome_checks import MIN_OVERLAP
from fairaudit.audit.result import Attribute, Audit, GroupSummary, MetricValue
from fairaudit.audit.strata_pairs import common_ratio, groups_by_strata
from fairaudit.numerals import is_number
from fairaudit.stats.arrays import Bools, Floats, divide
from fairaudit.stats.means import t_interval, welch
from fairaudit.stats.proportions import critical_value
from fairaudit.stats.significance import pooled_z

UNKNOWN_PAIR = MetricValue(
    None, reason="this metric is only kept against the reference, and these two groups may be too far apart"
)
OWN_FIGURES = {
    "auc_difference": "auc",
    "median_difference": "median",
    "mean_prediction_difference": "mean_prediction",
    "mean_absolute_error_difference": "mean_absolute_error",
    "treatment_equality_difference": "error_balance",
    "conditional_acceptance_difference": "conditional_acceptance",
}


class ComparedGroups(NamedTuple):
    """The metric, the groups to be compared with each other, and the reference of their stored figures."""

    metric: Metric
    audit: Audit
    summaries: Sequence[GroupSummary]
    reference: GroupSummary | None

    def stored(self, name: str) -> Floats:
        """The values, lower limits and upper limits of a metric, with NaN for what is undefined."""
        figures = [summary.metrics[name] for summary in self.summaries]
        return np.array([(figure.value, figure.low, figure.high) for figure in figures], float).T

    @property
    def is_reference(self) -> Bools:
        """Which of the groups is the reference."""
        return np.array([summary is self.reference for summary in self.summaries])


class PairGaps(NamedTuple):
    """Functions of one group's position, which give its gap to each of the groups, and the limits of those gaps.

    Unless `is_known`, the gap between two groups that are not the reference is the widest that it could be.
    A metric that `is_pairwise` rests on other people for each pair, so it can be undefined for one pair alone.
    `overlaps` then gives the share of each comparison's information that is left.
    """

    values: Callable[[int], Floats]
    limits: Callable[[int], tuple[Floats, Floats]] | None = None
    is_known: bool = True
    is_pairwise: bool = False
    overlaps: Callable[[int], Floats] | None = None

    def lacks_overlap(self, i: int) -> Bools:
        """Which of a group's gaps rest on too little to pass."""
        return self.overlaps(i) < MIN_OVERLAP if self.overlaps else np.array(False)


def has_pairs(metric: Metric) -> bool:
    """Whether the metric is a gap, which has a meaning between any two groups."""
    return metric.level == "vs_reference" and metric.kind in ("difference", "distance", "ratio")


def pair_figure(
    metric: Metric, audit: Audit, attribute: Attribute, own: GroupSummary, other: GroupSummary
) -> MetricValue:
    """One group against another, at the audit's confidence. A metric with `on_counts` gets its interval from that."""
    if other is attribute.reference_pool:
        return own.metrics[metric.name]
    gaps = pair_gaps(ComparedGroups(metric, audit, [own, other], attribute.reference_pool))
    if not gaps.is_known:
        return UNKNOWN_PAIR
    with np.errstate(all="ignore"):
        values, (low, high) = gaps.values(0), gaps.limits(0) if gaps.limits else (None, None)
    why = "it is undefined for one of the two groups"
    if gaps.overlaps:
        why = "no stratum has both groups and both outcomes"
    reasons = ((np.isinf(values), "it is infinite"), (np.isnan(values), why))
    return Estimate(values, low, high, reasons).figures()[1]


def lacks_overlap(metric: Metric, audit: Audit, attribute: Attribute, own: GroupSummary, other: GroupSummary) -> bool:
    """Whether two groups are too seldom in the same stratum. The reference's overlap has an input check instead."""
    compared = ComparedGroups(metric, audit, [own, other], attribute.reference_pool)
    return not compared.is_reference.any() and bool(pair_gaps(compared).lacks_overlap(0).any())


def pair_gaps(compared: ComparedGroups) -> PairGaps:
    """The gaps between the groups. A metric with no listed method is taken to be unknown, and of any size."""
    name = compared.metric.name
    if name in METHODS:
        return METHODS[name](compared)
    if compared.metric.rate:
        return _between(
            compared.metric, GroupCounts.of_summaries(compared.summaries).proportion(compared.metric.rate).value
        )
    return _unknown(compared)


def _between(metric: Metric, values: Floats) -> PairGaps:
    return PairGaps(lambda i: values[i] / values if metric.kind == "ratio" else values[i] - values)


def _odds(compared: ComparedGroups) -> PairGaps:
    group_counts = GroupCounts.of_summaries(compared.summaries)
    rates = np.array([group_counts.proportion(rate).value for rate in (TRUE_POSITIVE, FALSE_POSITIVE)])
    if compared.metric.kind == "distance":
        return PairGaps(lambda i: np.abs(rates - rates[:, [i]]).max(0))
    return _between(compared.metric, rates.mean(0))


def _z_scores(compared: ComparedGroups) -> PairGaps:
    rates = GroupCounts.of_summaries(compared.summaries).proportion(SELECTION)
    return PairGaps(lambda i: pooled_z(*effective_counts(Proportion(*(array[i] for array in rates)), rates)))


def _class_imbalances(compared: ComparedGroups) -> PairGaps:
    weighted_count = GroupCounts.of_summaries(compared.summaries).weighted_count(["n"])
    return PairGaps(lambda i: (weighted_count[i] - weighted_count) / (weighted_count[i] + weighted_count))


def _own_figures(compared: ComparedGroups) -> PairGaps:
    return _independent(*compared.stored(OWN_FIGURES[compared.metric.name]))


def _independent(value: Floats, low: Floats, high: Floats) -> PairGaps:
    """The groups are independent, so the distances to their limits add in quadrature (Zou and Donner, 2008)."""
    below, above = value - low, high - value

    def limits(i: int) -> tuple[Floats, Floats]:
        return value[i] - value - np.hypot(below[i], above), value[i] - value + np.hypot(above[i], below)

    return PairGaps(lambda i: value[i] - value, limits)


def mean_errors(
    summaries: Sequence[GroupSummary], name: str, count: str, confidence: float
) -> tuple[Floats, Floats, Floats]:
    """Each group's mean, its standard error, read back from its interval, and its effective size."""
    mean, high = np.array([(each.metrics[name].value, each.metrics[name].high) for each in summaries], float).T
    group_counts = GroupCounts.of_summaries(summaries)
    size = group_counts.count([count])
    if group_counts.squared_weights:
        size = divide(group_counts.weighted_count([count]) ** 2, group_counts.squared_weights[count])
    _, quantile = t_interval(np.zeros_like(mean), np.ones_like(mean), size - 1, confidence)
    return mean, (high - mean) / quantile, size


def _mean_errors(compared: ComparedGroups) -> tuple[Floats, Floats, Floats]:
    return mean_errors(compared.summaries, "mean", "measured", compared.audit.confidence)


def _means(compared: ComparedGroups) -> PairGaps:
    """Welch's interval, which for a ratio is on the log scale."""
    mean, error, size = _mean_errors(compared)
    is_ratio = compared.metric.kind == "ratio"
    if is_ratio:
        mean = np.where(mean > 0, mean, np.nan)
        error = error / mean
    gaps = _between(compared.metric, mean)

    def limits(i: int) -> tuple[Floats, Floats]:
        centre = np.log(gaps.values(i)) if is_ratio else gaps.values(i)
        low, high = t_interval(centre, *welch(error[i], size[i], error, size), compared.audit.confidence)
        return (np.exp(low), np.exp(high)) if is_ratio else (low, high)

    return gaps._replace(limits=limits)


def _standardized_means(compared: ComparedGroups) -> PairGaps:
    """With weights a standard error only caps the variance, which then gets a floor from the gap to the reference."""
    mean, error, size = _mean_errors(compared)
    squares, is_known = error**2 * size * (size - 1), compared.summaries[0].weights is None
    if not is_known:
        if not compared.is_reference.any():
            return _unknown(compared)
        reference = compared.is_reference.argmax()
        pooled = divide(mean - mean[reference], compared.stored(compared.metric.name)[0]) ** 2
        floor = np.fmax(pooled * (size + size[reference] - 2) - squares[reference], 0)
        squares = np.where(compared.is_reference, squares, floor)

    def deviation(i: int) -> Floats:
        return np.sqrt((squares[i] + squares) / (size[i] + size - 2))

    def values(i: int) -> Floats:
        return (mean[i] - mean) / deviation(i)

    def limits(i: int) -> tuple[Floats, Floats]:
        spread, degrees = welch(error[i], size[i], error, size)
        spread = np.sqrt((spread / deviation(i)) ** 2 + values(i) ** 2 / (2 * (size[i] + size - 2)))
        return t_interval(values(i), spread, degrees, compared.audit.confidence)

    return PairGaps(values, limits, is_known)


def _through_reference(compared: ComparedGroups) -> PairGaps:
    """From two gaps to the reference. Their covariance is not kept, so the interval allows for the worst."""
    apart = np.divide if compared.metric.kind == "ratio" else np.subtract
    return _between_gaps(compared, compared.stored(compared.metric.name), apart)


def _between_gaps(compared: ComparedGroups, gaps: Floats, apart: np.ufunc) -> PairGaps:
    value, low, high = gaps
    low, high = (np.where(compared.is_reference, value, limit) for limit in (low, high))
    return PairGaps(lambda i: apart(value[i], value), lambda i: (apart(low[i], high), apart(high[i], low)))


def _in_percent(ratios: PairGaps) -> PairGaps:
    def limits(i: int) -> tuple[Floats, Floats]:
        assert ratios.limits is not None
        low, high = ratios.limits(i)
        return 100 * (low - 1), 100 * (high - 1)

    return PairGaps(lambda i: 100 * (ratios.values(i) - 1), limits)


def _mean_percents(compared: ComparedGroups) -> PairGaps:
    return _in_percent(_means(compared._replace(metric=CATALOGUE["mean_ratio"])))


def _median_percents(compared: ComparedGroups) -> PairGaps:
    medians = compared.stored("median")
    with np.errstate(divide="ignore"):
        logs = _independent(*np.log(np.maximum(np.where(medians[0] > 0, medians, np.nan), 0)))

    def limits(i: int) -> tuple[Floats, Floats]:
        assert logs.limits is not None
        low, high = logs.limits(i)
        return np.exp(low), np.exp(high)

    return _in_percent(PairGaps(lambda i: np.exp(logs.values(i)), limits))


def _adjusted_percents(compared: ComparedGroups) -> PairGaps:
    return _in_percent(_between_gaps(compared, 1 + compared.stored(compared.metric.name) / 100, np.divide))


def _odds_ratios(compared: ComparedGroups) -> PairGaps:
    return _through_reference(compared) if compared.audit.adjusts_decisions else _within_strata(compared)


def _within_strata(compared: ComparedGroups) -> PairGaps:
    """Each pair weighs the strata in its own way, so two ratios to the reference say nothing of the pair's."""
    table, is_reference = groups_by_strata(compared.summaries), compared.is_reference
    if table is None:
        inverse = _through_reference(compared)
        return inverse._replace(
            values=lambda i: np.where(is_reference[i] | is_reference, inverse.values(i), np.nan),
            is_known=bool(is_reference.any()),
            is_pairwise=True,
        )
    of_odds = compared.metric.name == "adjusted_odds_ratio"

    def limits(i: int) -> tuple[Floats, Floats]:
        strata = table.against_each(i)
        value, low, high = (strata.odds_ratio if of_odds else strata.rate_ratio)(
            critical_value(compared.audit.confidence)
        )
        return np.minimum(low, value), np.maximum(high, value)

    return PairGaps(
        lambda i: common_ratio(table.against_each(i), of_odds=of_odds),
        limits,
        is_pairwise=True,
        overlaps=lambda i: table.against_each(i).overlap(),
    )


def _threshold_ratios(compared: ComparedGroups) -> PairGaps:
    """The reference's rate cancels at each threshold."""
    curves = np.array([summary.threshold_ratios for summary in compared.summaries], float)

    def values(i: int) -> Floats:
        ratios = curves[i] / curves
        nearness = np.nan_to_num(np.fmin(ratios, 1 / ratios), nan=2)
        worst = ratios[np.arange(len(ratios)), nearness.argmin(1)]
        return np.where((ratios == 0).any(1), 0, worst)

    return PairGaps(values)


def _label_distances(compared: ComparedGroups) -> PairGaps:
    label, summaries = compared.audit.label, compared.summaries
    if summaries[0].outcomes and not compared.audit.has_prediction:
        shares = np.array(
            [[figure.value for figure in (summary.outcomes or {}).values()] for summary in summaries], float
        )
        is_ordered = all(map(is_number, summaries[0].outcomes))
    elif label and label.favorable and len(label.favorable + label.unfavorable) <= 2:
        rate = GroupCounts.of_summaries(summaries).proportion(BASE).value
        shares, is_ordered = np.column_stack([rate, 1 - rate]), False
    else:
        return _unknown(compared)
    measure = LABEL_DISTANCES[compared.metric.name]
    return PairGaps(lambda i: np.maximum(measure(np.broadcast_to(shares[i], shares.shape), shares, is_ordered), 0))


def _unknown(compared: ComparedGroups) -> PairGaps:
    """The widest that each gap could be: by the triangle inequality, where some power of the metric obeys it."""
    stored, is_reference = compared.stored(compared.metric.name)[0], compared.is_reference
    power = TRIANGLE_POWERS.get(compared.metric.name)

    def values(i: int) -> Floats:
        if is_reference[i]:
            return stored.copy() if compared.metric.kind == "distance" else -stored
        if power is None:
            widest = np.where(np.isnan(stored + stored[i]), np.nan, np.inf)
        else:
            widest = (stored[i] ** power + stored**power) ** (1 / power)
        return np.where(is_reference, stored[i], widest)

    return PairGaps(values, is_known=False)


TRIANGLE_POWERS = {"abroca": 1, "total_variation_distance": 1, "ks_distance": 1, "js_divergence": 0.5}
METHODS: dict[str, Callable[[ComparedGroups], PairGaps]] = {
    "average_odds_difference": _odds,
    "equalized_odds_difference": _odds,
    "z_score": _z_scores,
    "class_imbalance": _class_imbalances,
    "mean_difference": _means,
    "mean_ratio": _means,
    "standardized_mean_difference": _standardized_means,
    "adjusted_gap": _through_reference,
    "adjusted_disparate_impact": _within_strata,
    "adjusted_odds_ratio": _odds_ratios,
    "adjusted_rate_difference": _through_reference,
    "mean_gap_percent": _mean_percents,
    "median_gap_percent": _median_percents,
    "adjusted_gap_percent": _adjusted_percents,
    "simultaneous_disparate_impact": _through_reference,
    "corrected_disparate_impact": _through_reference,
    "regression_mean_difference": _through_reference,
    "worst_threshold_ratio": _threshold_ratios,
    **dict.fromkeys(OWN_FIGURES, _own_figures),
    **dict.fromkeys(LABEL_DISTANCES, _label_distances),
}
