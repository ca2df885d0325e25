"""How a report shows that something was suppressed."""

from fairaudit.audit.result import Attribute, Audit, MetricValue

SUPPRESSED = MetricValue(None, reason="suppressed, as it rests on a small group")


def lacks_groups(attribute: Attribute) -> bool:
    """Whether some of the attribute's groups are suppressed."""
    return SUPPRESSED in attribute.metrics.values()


def lacks_totals(audit: Audit) -> bool:
    """Whether the totals are suppressed, so that they count only the groups shown."""
    return audit.attributes[0].groups[0].metrics["share"] == SUPPRESSED
