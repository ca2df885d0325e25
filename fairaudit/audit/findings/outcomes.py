"""Finds gaps within strata, and gaps in errors and scores."""

from collections.abc import Iterator

from fairaudit.audit.findings.groups import excludes, is_reversed, reference_gap, widest, within_strata
from fairaudit.audit.findings.result import (
    AucGap,
    ErrorGap,
    StrataGap,
    ThresholdGap,
    group_figure,
    members,
)
from fairaudit.audit.result import Attribute, Audit


def strata_findings(audit: Audit, attribute: Attribute) -> Iterator[StrataGap]:
    """The widest disparate impact within strata, if the audit has strata."""
    if not (found := within_strata(audit, attribute)):
        return
    gap, metrics = reference_gap(found, "adjusted_disparate_impact"), found.group.metrics
    homogeneity_p = metrics["breslow_day_p"].value
    yield StrataGap(
        severity="bad" if gap.is_clear else "unsure",
        columns=attribute.columns,
        gap=gap,
        pooled=metrics["disparate_impact"],
        p=metrics["cmh_p"].value,
        interval_agrees=gap.is_clear_alone == excludes(gap.figure, 1),
        is_reversed=is_reversed(found.group),
        differs_between_strata=homogeneity_p is not None and homogeneity_p < 1 - audit.confidence,
    )


def error_findings(audit: Audit, attribute: Attribute) -> Iterator[ErrorGap]:
    """The widest gap in false negative rate, if it is more than chance."""
    found = widest(audit, attribute, "equal_opportunity_difference")
    if found and found.is_clear and audit.label and attribute.reference_pool:
        yield ErrorGap(
            severity="bad",
            columns=attribute.columns,
            group=group_figure(attribute, found.group, "false_negative_rate"),
            reference=group_figure(attribute, attribute.reference_pool, "false_negative_rate"),
        )


def score_findings(audit: Audit, attribute: Attribute) -> Iterator[ThresholdGap | AucGap]:
    """The most uneven cut-off of a score that has none, and a gap in AUC that is more than chance."""
    if not audit.has("selection_rate") and (found := widest(audit, attribute, "worst_threshold_ratio")):
        yield ThresholdGap(
            severity="unsure",
            columns=attribute.columns,
            gap=reference_gap(found, "worst_threshold_ratio"),
            reference=members(attribute, attribute.reference_pool),
        )
    if (found := widest(audit, attribute, "auc_difference")) and found.is_clear and attribute.reference_pool:
        yield AucGap(
            severity="bad",
            columns=attribute.columns,
            group=group_figure(attribute, found.group, "auc"),
            reference=group_figure(attribute, attribute.reference_pool, "auc"),
        )
