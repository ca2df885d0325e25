"""The groups that a finding names, which its table must then show."""

from collections.abc import Sequence

from fairaudit.audit.result import Attribute, Audit, Group, GroupSummary, MetricValue, sizeable
from fairaudit.diagnosis.telling import telling_pair


def value_of(pool: GroupSummary, name: str = "selection_rate") -> float:
    return pool.metrics[name].value or 0


def by_figure(audit: Audit, groups: Sequence[Group], name: str = "selection_rate", *, fewest: int = 2) -> list[Group]:
    """The groups that are large enough for their figure to tell something, lowest first."""
    defined = [group for group in groups if group.metrics.get(name, MetricValue(None)).value is not None]
    large = sizeable(defined, audit.min_group_size, size=lambda g: g.counts.get("decided", g.n), fewest=fewest)
    return sorted(large, key=lambda group: value_of(group, name))


def named_groups(audit: Audit, attribute: Attribute) -> list[Group]:
    if not audit.has("selection_rate") or not (pair := telling_pair(audit, attribute)):
        return []
    ranked = by_figure(audit, attribute.others, fewest=1)
    return [*pair[:2], *ranked[:1], *ranked[-1:]]
