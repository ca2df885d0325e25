"""Which of an audit's gaps tell the most, and whether they are more than chance among all that were compared."""

from typing import NamedTuple

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.audit.group_stats import PRIVILEGED
from fairaudit.audit.result import Attribute, Audit, Group, MetricValue, sizeable
from fairaudit.gating.figures import figures_at
from fairaudit.gating.subjects import Subject

FOUR_FIFTHS = 0.8


class Gap(NamedTuple):
    """A gap `is_clear` if it is more than chance among all the `comparisons`, and `is_clear_alone` if by itself."""

    group: Group
    is_clear: bool
    is_clear_alone: bool
    comparisons: int


def gaps(audit: Audit, attribute: Attribute, name: str) -> list[Gap]:
    defined = [group for group in attribute.others if group.metrics.get(name, MetricValue(None)).value is not None]
    metric, groups = CATALOGUE[name], sizeable(defined, audit.min_group_size)
    if not groups:
        return []
    subjects = [Subject(group, attribute, attribute.reference_pool) for group in groups]
    # A reference that the data picked could have been any group, so then every pair counts.
    count = len(groups) if attribute.reference_rule == PRIVILEGED else len(groups) * (len(groups) + 1) // 2
    parity = float(metric.kind == "ratio")

    def excludes_parity(figure: MetricValue) -> bool:
        is_above = figure.low is not None and figure.low > parity
        return audit.is_evidence and (is_above or (figure.high is not None and figure.high < parity))

    widened = figures_at(metric, subjects, audit, 1 - (1 - audit.confidence) / count)
    return [
        Gap(group, excludes_parity(figure), excludes_parity(group.metrics[name]), count)
        for group, figure in zip(groups, widened, strict=True)
    ]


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
    """Two ratios near 1 often lie on opposite sides of it, so only a reversal of a real pooled gap is told."""
    pooled = group.metrics["disparate_impact"]
    is_gap = (pooled.high is not None and pooled.high < 1) or (pooled.low is not None and pooled.low > 1)
    return is_gap and bool(group.metrics["strata_reversal"].value)


def telling_pair(audit: Audit, attribute: Attribute) -> tuple[Group, Group, MetricValue] | None:
    """The groups that are most surely lowest and highest, since a tiny one at either extreme tells little; and their
    ratio.

    The privileged group takes the upper place, unless that would hide a gap beyond four fifths.
    """
    rated = [group for group in attribute.compared if _rate(group).value is not None]
    if len(rated) < 2:
        return None
    best = max(sizeable(rated, audit.min_group_size), key=lambda group: _rate(group).low or _value(group))
    others = sizeable([group for group in rated if group is not best], audit.min_group_size)
    worst = min(others, key=lambda group: _rate(group).high or _value(group))
    worst, best = sorted((worst, best), key=_value)
    named = attribute.reference_pool if attribute.reference_rule == PRIVILEGED else None
    if isinstance(named, Group) and named in rated:
        low, middle, high = map(_value, (worst, named, best))
        if low < middle and (low < FOUR_FIFTHS * middle or low >= FOUR_FIFTHS * high):
            best = named
    # The widest of many gaps is wide by chance alone, so the interval allows for every pair.
    confidence = 1 - (1 - audit.confidence) / (len(rated) * (len(rated) - 1) // 2)
    return (
        worst,
        best,
        figures_at(CATALOGUE["disparate_impact"], [Subject(worst, attribute, best)], audit, confidence)[0],
    )


def _rate(group: Group) -> MetricValue:
    return group.metrics["selection_rate"]


def _value(group: Group) -> float:
    return _rate(group).value or 0
