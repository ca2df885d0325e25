"""Puts the findings about an audit into words."""

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.audit.findings.result import (
    AdjustedDecisionGap,
    AmountGap,
    AucGap,
    AuditFinding,
    Conclusion,
    EmptyOutcome,
    ErrorGap,
    EstimatedAmountGap,
    FlaggedGroups,
    GapChange,
    MeanGapWithinStrata,
    NoFavorableValue,
    NoOutcome,
    NothingToCompare,
    PredictedAmountGap,
    RateGap,
    SelectionGap,
    SingleValue,
    StageGap,
    StrataGap,
    ThresholdGap,
    UnderRepresented,
    WorstStrata,
    names_of,
)
from fairaudit.audit.read_roles import FILL_IN
from fairaudit.audit.result import Audit, group_name
from fairaudit.reporting.adjusted_sentences import (
    adjusted_decision_text,
    amount_text,
    prediction_text,
    significance_text,
)
from fairaudit.reporting.formatting import (
    condition,
    figure_text,
    group_text,
    interval,
    number,
    outcome_phrase,
    percent,
    series,
)
from fairaudit.reporting.sections.estimated import estimated_amount_text
from fairaudit.reporting.sections.strata import strata_text

RATIO = CATALOGUE["disparate_impact"]
USE_STAGES = "If they were turned down at an earlier step, name every step in order with --stage."
EITHER_SIDE = "either side of four fifths"
STANDINGS = {
    "worse_off": "is worse off",
    "lower_of_two": "has the lower rate",
    "lower": "has a lower rate",
    "lowest_of_large": "has the lowest rate of the larger groups",
    "lowest": "has the lowest rate",
}
WHY_NO_COMPARISON = {
    "one_group": "there is one group only",
    "one_group_with_outcomes": "only one group has outcomes",
    "suppressed": "too many groups are suppressed",
}
CONCLUSIONS: dict[Conclusion, str] = {
    "not_evidence": "With synthetic rows included, this describes the file and is no evidence.",
    "below_four_fifths": "That is clearly below four fifths.",
    "gap_likely_below_four_fifths": (f"The gap is more than chance; the true ratio may lie on {EITHER_SIDE}."),
    "gap_likely_above_four_fifths": (f"The gap is more than chance, but the true ratio may lie on {EITHER_SIDE}."),
    "gap_above_four_fifths": "The gap is more than chance, but the true ratio stays above four fifths.",
    "chance_above_four_fifths": "{chance} could explain that, and the true ratio stays above four fifths.",
    "too_few_people": "{chance} could explain that, but there are too few people to rule out a wide gap.",
}


def audit_text(finding: AuditFinding, audit: Audit) -> str:
    """A finding as a paragraph. Its figures are its own; the audit gives the names of the outcome and other columns."""
    match finding:
        case SelectionGap():
            return _selection_text(finding, audit)
        case NothingToCompare():
            return f"By {finding.attribute}, {WHY_NO_COMPARISON[finding.reason]}, so nothing can be compared."
        case StageGap():
            return _stage_text(finding)
        case FlaggedGroups():
            return _flagged_text(finding)
        case StrataGap():
            return _strata_text(finding, audit)
        case WorstStrata() | GapChange() | MeanGapWithinStrata():
            return strata_text(finding, audit)
        case ErrorGap():
            assert audit.label is not None
            return (
                f"Of those with {condition(audit.label)}, {percent(finding.group.value)} of {finding.group.name} get "
                f"the bad decision, against {percent(finding.reference.value)} of {finding.reference.name}. "
                "That gap is more than chance."
            )
        case AucGap():
            return (
                f"The score ranks {finding.group.name} (AUC {finding.group.value:.3f}) and {finding.reference.name} "
                f"(AUC {finding.reference.value:.3f}) unequally well. That is more than chance."
            )
        case ThresholdGap():
            return (
                f"By {finding.attribute}, the most uneven cut-off on {audit.score} would select {finding.gap.name} "
                f"{figure_text(RATIO, finding.gap.figure)} times as often as {names_of(finding.reference)}. "
                "Add --threshold to audit one cut-off."
            )
        case AmountGap():
            return amount_text(finding, audit)
        case PredictedAmountGap():
            return prediction_text(finding, audit)
        case AdjustedDecisionGap():
            return adjusted_decision_text(finding, audit)
        case UnderRepresented():
            parts = [
                f"{group_text(each.values)} ({percent(each.share)} of people, not {percent(each.expected_share)})"
                for each in finding.groups
            ]
            return f"Furthest below the expected share: {series(parts)}."
        case EstimatedAmountGap():
            return estimated_amount_text(finding, audit)
        case SingleValue():
            return f"{finding.problem} {FILL_IN}"
        case EmptyOutcome():
            return _empty_text(finding)
        case NoFavorableValue():
            flag = "--prediction-favorable" if audit.has_prediction else "--favorable"
            return (
                f"It is not evident which value of {finding.column} is the good one, so each is shown without judging. "
                f"To see who is worse off, add {flag} with {series(finding.outcomes, 'or')}."
            )
        case NoOutcome():
            return "No outcome was found, so only the groups' sizes are shown. Add --label COL."


def _selection_text(finding: SelectionGap, audit: Audit) -> str:
    low, high, ratio = finding.gap.low, finding.gap.high, finding.disparate_impact
    scopes = []
    if finding.lacks_groups:
        scopes.append("not suppressed")
    if finding.lacks_outcomes:
        scopes.append("with an outcome")
    text = f"By {finding.attribute}, "
    if scopes:
        text += f"among those {' and '.join(scopes)}, "
    if finding.standing == "equal":
        text += f"{percent(low.value)} of both {low.name} and {high.name} {outcome_phrase(audit)}."
    else:
        text += f"{low.name} {STANDINGS[finding.standing]}: {percent(low.value)} {outcome_phrase(audit)}, "
        text += f"against {percent(high.value)} of {high.name}"
        if ratio is not None:
            text += f", or {ratio:.3f} times as often" if ratio < 1 else f", whose rate is {ratio:.3f} times as high"
        text += f". {_conclusion_text(finding.gap)}"
    if other := finding.other:
        text += (
            f" A {'wider' if finding.is_other_wider else 'surer'} gap lies between {other.low.name} "
            f"({percent(other.low.value)}) and {other.high.name} ({percent(other.high.value)}). "
            f"{_conclusion_text(other)}"
        )
    if finding.lacks_outcomes and finding.severity != "bad":
        text += " That says nothing of those without an outcome."
    return text


def _conclusion_text(gap: RateGap) -> str:
    if gap.is_estimated:
        text = "The gap is more than chance." if gap.is_clear else "Chance could explain that."
        if gap.corrected_ratio is None or gap.ratio.value is None:
            text += " The groups are estimated, which tends to narrow gaps."
        else:
            text += (
                f" The groups are estimated, so read the ratio of {gap.low.name} to {gap.high.name} as a range: from "
                f"{gap.ratio.value:.3f} by weighting to {gap.corrected_ratio:.3f} by regression."
            )
    else:
        chance = f"Among {gap.group_count:,} groups, chance" if gap.group_count > 2 else "Chance"
        text = CONCLUSIONS[gap.conclusion].format(chance=chance)
    # The table's interval is narrower, and here it would lead a reader to another conclusion.
    if gap.conclusion != gap.conclusion_alone:
        text += (
            f" Allowing for {gap.comparisons:,} comparisons, the interval for {gap.low.name} against {gap.high.name} "
            f"is {interval(RATIO, gap.ratio)}."
        )
    return text


def _stage_text(finding: StageGap) -> str:
    if not (gap := finding.gap):
        return f"By {finding.attribute}, no single stage shows the gap beyond chance."
    widest, *others = finding.stages
    text = (
        f"By {finding.attribute}, the gap is widest at the stage {widest}: {percent(gap.low.value)} of {gap.low.name} "
        f"pass it, against {percent(gap.high.value)} of {gap.high.name}."
    )
    if others:
        return f"{text} It is more than chance at {' and '.join(others)} too."
    if gap.comparisons > 1:
        return f"{text} At no other stage is it more than chance, allowing for the comparisons between all groups."
    return f"{text} At no other stage is it more than chance."


def _flagged_text(finding: FlaggedGroups) -> str:
    names = [group_name(values.values()) for values in finding.groups]
    text = f"Below four fifths of the highest rate: {series(names, most=5)}."
    if finding.homogeneity_p is None:
        return text
    verdict = "they do differ" if finding.rates_differ else "no difference is shown"
    return (
        f"{text} With groups of these sizes, chance alone would flag one in {finding.chance_of_flag:.0%} of samples. "
        f"Tested together, {verdict} ({_p_text(finding.homogeneity_p)})."
    )


def _p_text(p: float) -> str:
    text = number(CATALOGUE["homogeneity_p"], p)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def _strata_text(finding: StrataGap, audit: Audit) -> str:
    gap, strata = finding.gap, series(audit.strata)
    text = f"Within {strata}, the ratio for {gap.name} is {figure_text(RATIO, gap.figure)}. "
    text += significance_text(gap, audit)
    if not finding.interval_agrees and finding.p is not None:
        text += f" That rests on the test ({_p_text(finding.p)}), since the interval is approximate."
    text += f" Pooled, it is {figure_text(RATIO, finding.pooled, with_interval=False)}."
    if finding.is_reversed:
        text += f" The direction reverses: the pooled gap comes from how the groups are spread over {strata}."
    if finding.differs_between_strata:
        text += " The gap differs between the strata."
    return text


def _empty_text(finding: EmptyOutcome) -> str:
    who = f"people with {group_text(finding.values)}" if finding.values else "people"
    lack = f"{finding.empty:,} of the {finding.people:,} {who} ({percent(finding.empty / finding.people)})"
    if finding.role == "label":
        return f"{finding.column} is empty for {lack}. The error rates leave those people out."
    if finding.role == "number":
        return f"{finding.column} is empty for {lack}. Its figures leave those people out."
    effect = "The rates leave those people out, and so can miss a gap."
    if finding.role == "funnel":
        return f"There is no outcome yet for {lack}. {effect}"
    return f"{finding.column} is empty for {lack}. {effect} {USE_STAGES}"
