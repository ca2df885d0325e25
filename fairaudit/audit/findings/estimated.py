"""Finds the range of a gap in amounts between estimated groups."""

from collections.abc import Iterator

from fairaudit.audit.findings.groups import widest
from fairaudit.audit.findings.result import EstimatedAmountGap, members
from fairaudit.audit.result import Attribute, Audit


def estimated_amount_findings(audit: Audit, attribute: Attribute) -> Iterator[EstimatedAmountGap]:
    """Both estimates for the group that the regression puts furthest from the reference."""
    if found := widest(audit, attribute, "regression_mean_difference", higher_is_better=audit.higher_is_better):
        yield EstimatedAmountGap(
            severity="bad" if found.is_clear else "unsure",
            columns=attribute.columns,
            values=found.group.values,
            reference=members(attribute, attribute.reference_pool),
            weighted=found.group.metrics["mean_difference"],
            regression=found.group.metrics["regression_mean_difference"],
        )
