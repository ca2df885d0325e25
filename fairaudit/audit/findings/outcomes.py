"""Finds gaps within strata, and gaps in errors, scores and amounts."""

from collections.abc import Iterator

from fairaudit.audit.findings.groups import Gap, excludes, gaps, is_reversed, widest, within_strata
from fairaudit.audit.findings.result import (
    AmountGap,
    AucGap,
    ErrorGap,
    ReferenceGap,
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
    gap, metrics = _reference_gap(found, "adjusted_disparate_impact"), found.group.metrics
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
            gap=_reference_gap(found, "worst_threshold_ratio"),
            reference=members(attribute, attribute.reference_pool),
        )
    if (found := widest(audit, attribute, "auc_difference")) and found.is_clear and attribute.reference_pool:
        yield AucGap(
            severity="bad",
            columns=attribute.columns,
            group=group_figure(attribute, found.group, "auc"),
            reference=group_figure(attribute, attribute.reference_pool, "auc"),
        )


def amount_findings(audit: Audit, attribute: Attribute) -> Iterator[AmountGap]:
    """The widest gap in mean amount, before and after the controls."""
    if not (raw := widest(audit, attribute, "mean_difference", higher_is_better=audit.higher_is_better)):
        return
    adjusted = next((gap for gap in gaps(audit, attribute, "adjusted_gap") if gap.group is raw.group), None)
    # The controls can uncover a gap for a group whose raw mean looks fine.
    other = widest(audit, attribute, "adjusted_gap", higher_is_better=audit.higher_is_better)
    is_bad = (adjusted or raw).is_clear or (other is not None and other.is_clear)
    if other and (not other.is_clear or other.group is raw.group):
        other = None
    yield AmountGap(
        severity="bad" if is_bad else "unsure",
        columns=attribute.columns,
        gap=_reference_gap(raw, "mean_difference"),
        reference=members(attribute, attribute.reference_pool),
        mean_ratio=raw.group.metrics["mean_ratio"].value,
        adjusted=_reference_gap(adjusted, "adjusted_gap") if adjusted else None,
        other=_reference_gap(other, "adjusted_gap") if other else None,
    )


def _reference_gap(gap: Gap, metric: str) -> ReferenceGap:
    return ReferenceGap(
        values=gap.group.values,
        figure=gap.group.metrics[metric],
        is_clear=gap.is_clear,
        is_clear_alone=gap.is_clear_alone,
        comparisons=gap.comparisons,
    )
