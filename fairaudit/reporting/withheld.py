"""How a report shows that something was suppressed."""

from fairaudit.audit.result import Attribute, Audit, MetricValue

SUPPRESSED = MetricValue(None, reason="suppressed, as it rests on a small group")


def lacks_groups(attribute: Attribute) -> bool:
    """Whether suppression took groups or totals out of this attribute."""
    return SUPPRESSED in attribute.metrics.values()


def lacks_totals(audit: Audit) -> bool:
    """Whether suppression hid the figures for everyone together."""
    return audit.attributes[0].groups[0].metrics["share"] == SUPPRESSED
