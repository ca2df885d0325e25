"""Finds gaps in amounts and in a regression's output, and the gaps in decisions that the controls leave."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from fairaudit.audit.findings.groups import gaps, reference_gap, value_of, widest
from fairaudit.audit.findings.result import (
    AdjustedDecisionGap,
    AmountGap,
    GroupGaps,
    PredictedAmountGap,
    ReferenceGap,
    UndefinedGap,
    members,
)
from fairaudit.audit.result import Attribute, Audit, Group, GroupValues, sizeable

AMOUNT_GAPS = ("mean_difference", "median_difference", "adjusted_gap", "adjusted_gap_percent")
PREDICTION_GAPS = ("mean_prediction_difference", "mean_absolute_error_difference")
# A mean and a median disagree if they have opposite signs, or if one gap is over this many times the other.
DISAGREEMENT = 2


def adjusted_decision_findings(audit: Audit, attribute: Attribute) -> Iterator[AdjustedDecisionGap]:
    """The adjusted odds ratios that are more than chance, and the groups that have none."""
    if not audit.adjusts_decisions or not attribute.others:
        return
    name = "adjusted_odds_ratio"
    first = widest(audit, attribute, name)
    groups = _group_gaps(audit, attribute, first.group, [name], ["adjusted_rate_difference"]) if first else ()
    undefined: dict[str, list[GroupValues]] = defaultdict(list)
    for group in sizeable(attribute.others, audit.min_group_size):
        if reason := group.metrics[name].reason:
            undefined[reason].append(group.values)
    yield AdjustedDecisionGap(
        severity="bad" if first and first.is_clear else "unsure",
        columns=attribute.columns,
        groups=groups,
        reference=members(attribute, attribute.reference_pool),
        undefined=tuple(UndefinedGap(groups=tuple(values), reason=reason) for reason, values in undefined.items()),
        left_out=round(audit.overall.counts["decided"] - audit.overall.counts["decided_and_controlled"]),
    )


def amount_findings(audit: Audit, attribute: Attribute) -> Iterator[AmountGap]:
    """The widest gap in mean amount and every clear one, before and after the controls."""
    if not (raw := widest(audit, attribute, "mean_difference", higher_is_better=audit.higher_is_better)):
        return
    beside = ("mean_gap_percent", "median_gap_percent", "explained_percent")
    groups = _group_gaps(audit, attribute, raw.group, AMOUNT_GAPS, beside)
    # The controls can uncover a gap for a group whose raw mean looks fine.
    other = widest(audit, attribute, "adjusted_gap", higher_is_better=audit.higher_is_better)
    if other and (not other.is_clear or other.group is raw.group):
        other = None
    yield AmountGap(
        severity="bad" if any(map(_has_unexplained_gap, groups)) else "unsure",
        columns=attribute.columns,
        gap=reference_gap(raw, "mean_difference"),
        reference=members(attribute, attribute.reference_pool),
        mean_ratio=raw.group.metrics["mean_ratio"].value,
        adjusted=groups[0].gaps.get("adjusted_gap"),
        other=reference_gap(other, "adjusted_gap") if other else None,
        groups=groups,
        median_disagrees=tuple(group.values for group in groups if _median_disagrees(group)),
    )


def prediction_findings(audit: Audit, attribute: Attribute) -> Iterator[PredictedAmountGap]:
    """The gaps in what a regression gives each group, and in how far off it is."""
    if first := widest(audit, attribute, PREDICTION_GAPS[0], higher_is_better=audit.higher_is_better):
        groups = _group_gaps(audit, attribute, first.group, PREDICTION_GAPS, ["mean_difference"])
        is_bad = any(_is_clear(group.gaps, PREDICTION_GAPS) for group in groups)
        yield PredictedAmountGap(
            severity="bad" if is_bad else "unsure",
            columns=attribute.columns,
            groups=groups,
            reference=members(attribute, attribute.reference_pool),
        )


def _group_gaps(
    audit: Audit, attribute: Attribute, first: Group, judged: Sequence[str], beside: Sequence[str]
) -> tuple[GroupGaps, ...]:
    """The `first` group, then each with a clear gap in one of the `judged` metrics, from the worst off."""
    found: dict[int, dict[str, ReferenceGap]] = defaultdict(dict)
    for name in (*judged, *beside):
        for gap in gaps(audit, attribute, name):
            found[id(gap.group)][name] = reference_gap(gap, name)
    clear = [group for group in attribute.others if group is not first and _is_clear(found[id(group)], judged)]
    is_descending = "mean_difference" in (*judged, *beside) and not audit.higher_is_better
    clear.sort(key=lambda group: value_of(group, judged[0]), reverse=is_descending)
    return tuple(GroupGaps(values=group.values, gaps=found[id(group)]) for group in (first, *clear))


def _is_clear(found: dict[str, ReferenceGap], names: Sequence[str]) -> bool:
    return any(found[name].is_clear for name in names if name in found)


def _has_unexplained_gap(group: GroupGaps) -> bool:
    return _is_clear(group.gaps, AMOUNT_GAPS[2:] if "adjusted_gap" in group.gaps else AMOUNT_GAPS[:2])


def _median_disagrees(group: GroupGaps) -> bool:
    """Only where one of the two is clear, since two figures that are both noise often differ."""
    names = AMOUNT_GAPS[:2]
    if not all(name in group.gaps for name in names) or not _is_clear(group.gaps, names):
        return False
    mean, median = (group.gaps[name].figure.value or 0 for name in names)
    return mean * median < 0 or max(abs(mean), abs(median)) > DISAGREEMENT * min(abs(mean), abs(median))
