"""Chooses the pairs of groups that a gate must judge, so that no gap beyond a bound is missed."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.audit.group_counts import GroupCounts
from fairaudit.audit.metric import Metric
from fairaudit.audit.metrics.errors import FALSE_POSITIVE, TRUE_POSITIVE
from fairaudit.audit.pairs import ComparedGroups, pair_gaps
from fairaudit.audit.result import Attribute, Audit, Group, sizeable
from fairaudit.stats.arrays import Bools, Floats

# Stands in for an infinite gap, so that such pairs can still be ranked by their size.
MAX_EXCESS = 1e100
HIGHER_IS_WORSE = {
    "mean_absolute_error_difference",
    "treatment_equality_difference",
    "conditional_acceptance_difference",
    "conditional_demographic_disparity",
}


def widest_pairs(
    metric: Metric,
    audit: Audit,
    attribute: Attribute,
    groups: Sequence[Group],
    limits: tuple[float | None, float | None],
    is_exempt: Callable[[Group], bool],
    *,
    needs_overlap: bool = True,
) -> Iterator[tuple[Group, Group]]:
    """At most one pair for each of `groups`, such that if any two groups are beyond the `limits`, one of these is.

    A group is paired with the one that it is furthest behind; or, of several beyond the limit, with the surest.
    A group that is small or exempt is not the second of such a pair, and so is also tried against those behind it.
    Where none is beyond the limit, a pair that cannot be judged comes first, so that the bound does not pass.
    """
    summaries = attribute.compared
    compared = ComparedGroups(metric, audit, summaries, attribute.reference_pool)
    gaps, sizes = pair_gaps(compared), np.maximum(_sizes(compared), 1)
    sign = 1 if _is_higher_worse(metric, audit) else -1
    scaled: Callable[[Floats], Floats] = np.log if metric.kind == "ratio" else np.asarray
    limit = abs(float(scaled(np.array(limits[sign > 0], float))))
    is_open = np.array([not is_exempt(summary) for summary in summaries])
    is_large = np.zeros(len(summaries), bool)
    is_large[sizeable(np.flatnonzero(is_open).tolist(), audit.min_group_size, size=sizes.__getitem__)] = True
    is_reference, wanted = compared.is_reference, {id(group) for group in groups}
    for i in (i for i, summary in enumerate(summaries) if id(summary) in wanted):
        with np.errstate(all="ignore"):
            behind, noise = sign * scaled(gaps.values(i)), np.sqrt(1 / sizes[i] + 1 / sizes)
        behind[i] = np.nan
        other = _surest(behind - limit, noise, is_large)
        for candidates in (is_large, is_open):
            if other is None and not is_large[i]:
                other = _surest(np.abs(behind) - limit, noise, candidates)
        if other is None and gaps.is_pairwise and not is_reference[i]:
            is_unjudged = np.isnan(behind) | (needs_overlap and gaps.lacks_overlap(i))
            is_unjudged[i] = False
            other = _largest(sizes, is_unjudged & ~is_reference & (is_large if is_large[i] else is_open))
        if other is None and gaps.is_known:
            other = _furthest(behind, sizes, is_large, is_reference)
        if other is not None:
            yield summaries[i], summaries[other]


def _surest(excess: Floats, noise: Floats, candidates: Bools) -> int | None:
    """So that a wide gap to a few people does not hide a certain one to many."""
    beyond = np.flatnonzero(candidates & (excess > 0))
    return int(beyond[np.argmax(np.minimum(excess[beyond], MAX_EXCESS) / noise[beyond])]) if len(beyond) else None


def _largest(sizes: Floats, candidates: Bools) -> int | None:
    return int(np.argmax(sizes * candidates)) if candidates.any() else None


def _furthest(behind: Floats, sizes: Floats, candidates: Bools, is_reference: Bools) -> int | None:
    ahead = np.flatnonzero(candidates & (behind > 0))
    if not len(ahead):
        return None
    tied = ahead[behind[ahead] == behind[ahead].max()]
    return int(tied[np.lexsort((sizes[tied], is_reference[tied]))[-1]])


def _is_higher_worse(metric: Metric, audit: Audit) -> bool:
    if metric.kind == "distance" or metric.name in HIGHER_IS_WORSE:
        return True
    if metric.rate:
        return any(own.rate == metric.rate and own.better == "lower is better" for own in CATALOGUE.values())
    return "amount" in metric.needs.split() and not audit.higher_is_better


def _sizes(compared: ComparedGroups) -> Floats:
    """How many people each group's figure rests on; where it needs both labels, those with the rarer one."""
    metric, group_counts, needs = (
        compared.metric,
        GroupCounts.of_summaries(compared.summaries),
        compared.metric.needs.split(),
    )
    if metric.name in ("average_odds_difference", "equalized_odds_difference"):
        return np.minimum(group_counts.count(TRUE_POSITIVE.among), group_counts.count(FALSE_POSITIVE.among))
    if metric.rate:
        return group_counts.count(metric.rate.among)
    sizes = [group_counts.count([key]) for key in ("n", *metric.recorded_counts) if key in group_counts.people]
    if "label" in needs:
        sizes += [
            group_counts.count(["favorable"]),
            group_counts.count(["labelled"]) - group_counts.count(["favorable"]),
        ]
    return np.min(sizes, axis=0)
