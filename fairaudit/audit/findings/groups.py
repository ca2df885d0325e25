"""Picks the groups that a finding names, and tests whether their gaps are more than chance."""

from collections.abc import Sequence
from typing import NamedTuple

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.audit.contrasts import (
    Subject,
    adjusted_confidence,
    count_comparisons,
    figures_at,
    is_below_four_fifths,
    is_named,
)
from fairaudit.audit.findings.result import ReferenceGap
from fairaudit.audit.result import Attribute, Audit, Group, GroupSummary, MetricValue, sizeable


class Gap(NamedTuple):
    """A group's gap. It `is_clear` if more than chance among all the `comparisons`, or `is_clear_alone` by itself."""

    group: Group
    is_clear: bool
    is_clear_alone: bool
    comparisons: int


def gaps(audit: Audit, attribute: Attribute, name: str) -> list[Gap]:
    """Each large group's gap to the reference in the metric of this `name`."""
    defined = [group for group in attribute.others if group.metrics.get(name, MetricValue(None)).value is not None]
    metric, groups = CATALOGUE[name], sizeable(defined, audit.min_group_size)
    if not groups:
        return []
    subjects = [Subject(group, attribute, attribute.reference_pool) for group in groups]
    count = count_comparisons(attribute.reference_rule, groups=len(groups) + 1, others=len(groups))
    parity = 1 if metric.kind == "ratio" else 0

    def is_clear(figure: MetricValue) -> bool:
        return audit.is_evidence and excludes(figure, parity)

    widened = figures_at(metric, subjects, audit, adjusted_confidence(audit.confidence, count))
    return [
        Gap(group, is_clear(figure), is_clear(group.metrics[name]), count)
        for group, figure in zip(groups, widened, strict=True)
    ]


def reference_gap(gap: Gap, metric: str) -> ReferenceGap:
    """The gap in the metric of this name, as a finding holds it."""
    return ReferenceGap(
        values=gap.group.values,
        figure=gap.group.metrics[metric],
        is_clear=gap.is_clear,
        is_clear_alone=gap.is_clear_alone,
        comparisons=gap.comparisons,
    )


def widest(audit: Audit, attribute: Attribute, name: str, *, higher_is_better: bool = True) -> Gap | None:
    """The group furthest from the reference. Gaps beyond chance come first, and of those the ones against the group."""
    metric = CATALOGUE[name]

    def rank(gap: Gap) -> tuple[bool, bool, bool, float]:
        value = gap.group.metrics[name].value or 0
        is_worse_off = (value < (metric.kind == "ratio")) == higher_is_better
        return gap.is_clear, gap.is_clear_alone, gap.is_clear_alone and is_worse_off, metric.distance(value)

    return max(gaps(audit, attribute, name), key=rank, default=None)


def within_strata(audit: Audit, attribute: Attribute) -> Gap | None:
    """The widest gap within strata; or, if chance could explain that, one that reverses the pooled gap."""
    name = "adjusted_disparate_impact"
    if not (found := widest(audit, attribute, name)):
        return None
    if not found.is_clear_alone:
        found = next((gap for gap in gaps(audit, attribute, name) if is_reversed(gap.group)), found)
    # The test is sharper than a stretched interval, and a finding must not contradict the p-value in the table.
    if (p := found.group.metrics["cmh_p"].value) is None:
        return found
    level = 1 - audit.confidence
    return found._replace(is_clear=p * found.comparisons < level, is_clear_alone=p < level)


def is_reversed(group: Group) -> bool:
    """Whether the strata reverse a pooled gap that is more than chance. Ratios near 1 often differ in side anyway."""
    return excludes(group.metrics["disparate_impact"], 1) and bool(group.metrics["strata_reversal"].value)


def excludes(figure: MetricValue, value: float) -> bool:
    """Whether the figure's interval lies wholly to one side of the value."""
    return (figure.low is not None and figure.low > value) or (figure.high is not None and figure.high < value)


def value_of(summary: GroupSummary, name: str = "selection_rate") -> float:
    """A metric's value for ranking, with 0 in place of an undefined one."""
    return summary.metrics[name].value or 0


def surest_pair(audit: Audit, attribute: Attribute) -> tuple[Group, Group] | None:
    """The groups that are most surely lowest and highest, since a tiny one at either extreme tells little.

    The privileged group takes the upper place, unless that would hide a gap beyond four fifths.
    """
    rated = [group for group in attribute.compared if group.metrics["selection_rate"].value is not None]
    if len(rated) < 2:
        return None
    large = sizeable(rated, audit.min_group_size)
    best = max(large, key=lambda group: group.metrics["selection_rate"].low or value_of(group))
    others = sizeable([group for group in rated if group is not best], audit.min_group_size)
    worst = min(others, key=lambda group: group.metrics["selection_rate"].high or value_of(group))
    worst, best = sorted((worst, best), key=value_of)
    named = attribute.reference_pool if is_named(attribute.reference_rule) else None
    if isinstance(named, Group) and named in rated:
        low, middle, high = map(value_of, (worst, named, best))
        if low < middle and (is_below_four_fifths(low, middle) or not is_below_four_fifths(low, high)):
            best = named
    return worst, best


def by_figure(audit: Audit, groups: Sequence[Group], name: str = "selection_rate", *, fewest: int = 2) -> list[Group]:
    """The groups that are large enough for their figure to tell something, lowest first."""
    defined = [group for group in groups if group.metrics.get(name, MetricValue(None)).value is not None]
    large = sizeable(defined, audit.min_group_size, size=lambda g: g.counts.get("decided", g.n), fewest=fewest)
    return sorted(large, key=lambda group: value_of(group, name))


def named_groups(audit: Audit, attribute: Attribute) -> list[Group]:
    """The groups that a finding on selection rates may name, which its table must then show."""
    if not audit.has("selection_rate") or not (pair := surest_pair(audit, attribute)):
        return []
    ranked = by_figure(audit, attribute.others, fewest=1)
    return [*pair, *ranked[:1], *ranked[-1:]]
