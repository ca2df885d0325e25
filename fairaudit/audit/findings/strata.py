"""Finds the strata with the worst gaps, the gap in amounts within strata, and the time at which a gap changed."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from fairaudit.audit.contrasts import adjusted_confidence, count_comparisons
from fairaudit.audit.findings.groups import excludes, value_of
from fairaudit.audit.findings.result import (
    GapChange,
    MeanGapWithinStrata,
    StratumGap,
    WorstStrata,
    group_figure,
    members,
)
from fairaudit.audit.metric import Estimate
from fairaudit.audit.result import Attribute, Audit, Group, MetricValue, sizeable
from fairaudit.audit.strata_gaps import (
    COUNTS,
    RATE,
    Pair,
    common_gap_terms,
    compared_figures,
    gap_figures,
    in_strata,
    mean_gaps,
    pairs_in_strata,
    with_figures,
)
from fairaudit.stats.arrays import divide
from fairaudit.stats.change_point import Change, change_point
from fairaudit.stats.means import t_interval

NAMED = 3
SHOWN = 12


class RankedStrata(NamedTuple):
    """The gaps of the worst strata, worst first; how many strata have a gap, and how many a clear one."""

    worst: list[StratumGap]
    compared: int
    clear: int


class Trend(NamedTuple):
    """One group's gap to the pooled reference in each period, and its `change` if that is more than chance."""

    group: Group
    pairs: list[Pair]
    periods: list[str]
    figures: list[MetricValue]
    change: GapChange | None


def leading_strata_findings(audit: Audit) -> Iterator[WorstStrata | GapChange]:
    """The changes over time and the strata whose gaps are more than chance, which the pooled figures can hide."""
    for name in compared_figures(audit) if audit.by_stratum else ():
        for attribute in audit.singles:
            if (over_time := trend(audit, attribute, name)) and over_time.change:
                yield over_time.change
        for attribute in stratum_attributes(audit):
            if (ranked := ranked_strata(audit, attribute, name)).clear:
                yield WorstStrata(
                    severity="bad",
                    columns=attribute.columns,
                    metric=name,
                    gaps=tuple(ranked.worst[: min(ranked.clear, NAMED)]),
                    clear=ranked.clear,
                    compared=ranked.compared,
                )


def stratum_attributes(audit: Audit) -> list[Attribute]:
    """The pooled attributes and intersections that the strata have too."""
    columns = {each.columns for stratum in audit.by_stratum for each in stratum.audit.attributes}
    return [attribute for attribute in audit.attributes if attribute.columns in columns]


def period_column(audit: Audit) -> str | None:
    """The column of dates, if the strata are its periods and nothing else."""
    columns = list(audit.by_stratum[0].values) if audit.by_stratum else []
    return columns[0] if len(columns) == 1 and columns[0] not in audit.strata else None


def _level(audit: Audit) -> float:
    """The chance of a false finding that each search may take, so that all of an audit's share one."""
    searches = len(stratum_attributes(audit)) + (len(audit.singles) if period_column(audit) else 0)
    return (1 - audit.confidence) / max(searches * len(compared_figures(audit)), 1) if audit.is_evidence else 0


def ranked_strata(audit: Audit, attribute: Attribute, name: str) -> RankedStrata:
    """Each stratum by its worst gap to its own reference. Clear gaps come first, and those of small groups last."""
    pairs = [
        Pair(stratum, each, group, against)
        for stratum, each in in_strata(audit, attribute)
        if (against := each.reference_pool)
        for group in each.others
    ]
    if not (pairs := with_figures(pairs, name)):
        return RankedStrata([], 0, 0)
    strata = [list(same) for _, same in groupby(range(len(pairs)), key=lambda i: id(pairs[i].stratum))]
    own, other = np.array([(value_of(pair.group, name), value_of(pair.against, name)) for pair in pairs]).T
    if name == RATE:
        p = np.array([pair.group.metrics["adjusted_p"].value for pair in pairs], float)
    else:
        p = mean_gaps(pairs, name, audit.confidence).p_values()
        for same in strata:
            p[same] *= count_comparisons(
                pairs[same[0]].attribute.reference_rule, groups=len(same) + 1, others=len(same)
            )
    is_clear = p * len(strata) < _level(audit)
    scale = 1 if name == "mean_score" else np.maximum(np.abs(own), np.abs(other))
    width = np.nan_to_num(divide(np.abs(own - other), scale))
    ranks = [
        (clear, clear or min(side.counts[COUNTS[name]] for side in pair[2:]) >= audit.min_group_size, wide)
        for pair, clear, wide in zip(pairs, is_clear.tolist(), width.tolist(), strict=True)
    ]
    worst = sorted((max(same, key=ranks.__getitem__) for same in strata), key=ranks.__getitem__, reverse=True)
    shown = worst[:SHOWN]
    gaps = [
        StratumGap(
            stratum=pairs[i].stratum.values,
            people=pairs[i].stratum.audit.overall.n,
            group=group_figure(pairs[i].attribute, pairs[i].group, name),
            reference=group_figure(pairs[i].attribute, pairs[i].against, name),
            figure=figure,
            is_clear=bool(is_clear[i]),
            is_small=not ranks[i][1],
            is_reversed=bool(is_clear[i]) and _pooled_gap(attribute, pairs[i], name) * (own[i] - other[i]).item() < 0,
        )
        for i, figure in zip(shown, gap_figures([pairs[i] for i in shown], name, audit), strict=True)
    ]
    return RankedStrata(gaps, len(strata), int(is_clear[worst].sum()))


def _pooled_gap(attribute: Attribute, pair: Pair, name: str) -> float:
    """The pooled difference between the same groups, or 0 if their intervals overlap."""
    against = attribute.group(*pair.against.values.values()) if isinstance(pair.against, Group) else attribute.reference
    if against is None:
        return 0
    own, other = attribute.group(*pair.group.values.values()).metrics[name], against.metrics[name]
    if own.low is None or own.high is None or other.low is None or other.high is None:
        return 0
    return max(own.low - other.high, 0) + min(own.high - other.low, 0)


def trend(audit: Audit, attribute: Attribute, name: str) -> Trend | None:
    """The trend of the group whose gap most surely changed; or else, of the one with the widest pooled gap."""
    column, reference = period_column(audit), attribute.reference_pool
    others = [group for group in attribute.others if group.metrics[name].value is not None]
    if column is None or reference is None or not others:
        return None

    def dated(group: Group) -> list[Pair]:
        return [pair for pair in pairs_in_strata(audit, attribute, group) if pair.stratum.values[column]]

    changes: list[tuple[Group, list[Pair], Change]] = []
    for group in others:
        pairs = with_figures(dated(group), name)
        if pairs and (found := change_point(*common_gap_terms(pairs, name, audit.confidence))):
            changes.append((group, pairs, found))
    widest = max(
        sizeable(others, audit.min_group_size), key=lambda g: abs(value_of(g, name) - value_of(reference, name))
    )
    change = None
    if changes:
        group, pairs, found = min(changes, key=lambda each: each[2].p)
        if (p := found.p * len(changes)) < _level(audit):
            widest, parity = group, float(name == RATE)
            change = GapChange(
                severity="bad" if abs(found.after - parity) > abs(found.before - parity) else "info",
                columns=attribute.columns,
                metric=name,
                values=group.values,
                reference=members(attribute, reference),
                period=pairs[found.start].stratum.values[column] or "",
                before=found.before,
                after=found.after,
                p=p,
            )
    if not (pairs := dated(widest)):
        return None
    periods = [pair.stratum.values[column] or "" for pair in pairs]
    return Trend(widest, pairs, periods, gap_figures(pairs, name, audit), change)


def mean_findings(audit: Audit, attribute: Attribute) -> Iterator[MeanGapWithinStrata]:
    """The widest gap in means between people in the same stratum, which is a weighted mean of the strata's gaps."""
    reference = attribute.reference_pool
    # With strata suppressed, the rest would not stand for the whole.
    if reference is None or sum(s.audit.overall.n for s, _ in in_strata(audit, attribute)) < audit.overall.n:
        return
    for name in (name for name in compared_figures(audit) if name != RATE):
        groups = sizeable([g for g in attribute.others if g.metrics[name].value is not None], audit.min_group_size)
        count = count_comparisons(attribute.reference_rule, groups=len(groups) + 1, others=len(groups))
        found = [each for group in groups if (each := _mean_gap(audit, attribute, group, name, count))]
        if found:
            yield max(found, key=lambda each: (each.is_clear, abs(each.figure.value or 0)))


def _mean_gap(audit: Audit, attribute: Attribute, group: Group, name: str, count: int) -> MeanGapWithinStrata | None:
    if not (pairs := with_figures(pairs_in_strata(audit, attribute, group), name)):
        return None
    gaps = mean_gaps(pairs, name, audit.confidence)
    shares = gaps.weights / gaps.weights.sum()
    variances = (shares * gaps.error) ** 2
    value, error = np.array([shares @ gaps.value]), np.sqrt([variances.sum()])
    degrees = divide(error**4, np.nansum(divide(variances**2, gaps.degrees)))  # Satterthwaite's
    figure, widened = (
        Estimate(value, *t_interval(value, error, degrees, confidence)).figures(intervals=audit.is_evidence)[0]
        for confidence in (audit.confidence, adjusted_confidence(audit.confidence, count))
    )
    assert attribute.reference_pool is not None
    return MeanGapWithinStrata(
        severity="bad" if excludes(widened, 0) else "unsure",
        columns=attribute.columns,
        metric=name,
        values=group.values,
        reference=members(attribute, attribute.reference_pool),
        figure=figure,
        pooled=value_of(group, name) - value_of(attribute.reference_pool, name),
        is_clear=excludes(widened, 0),
        is_reversed=_pooled_gap(attribute, pairs[0], name) * value.item() < 0,
    )
