"""Words the findings of `rebalance`."""

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.audit.result import group_name
from fairaudit.config.strategies import RowEffect
from fairaudit.mitigation.findings import (
    AttributesUsed,
    GroupsTooSmall,
    MissedChecks,
    NoRowsAdded,
    RankingLost,
    RateChange,
    RebalanceFinding,
    RowsChanged,
    ScoresShifted,
    ShareMoved,
    TargetMet,
    TargetMissed,
    TradeOff,
    WhyNoRows,
    WhyShareMoved,
    is_share_moved,
)
from fairaudit.mitigation.result import TargetCheck
from fairaudit.reporting.formatting import (
    figure_text,
    group_text,
    paired_text,
    percent,
    plural,
    readable,
    series,
)
from fairaudit.reporting.reports import RebalanceReport
from fairaudit.reporting.sections.decision_rule import judged_rule

WHY_NO_ROWS: dict[WhyNoRows, str] = {
    "same_size": "the size asked for is the size that they have",
    "empty_cells": "the only cells that lack rows are empty, so there is nothing to draw from",
    "in_proportion": "the cells are already in the proportions that it aims at",
    "none_would_help": "the search found none that would help",
    "no_gap": "the search found no gap between groups that are large enough to constrain",
    "no_better_round": "no round of the search did better on the validation rows than the data as it is",
    "already_met": "on the validation rows, the target was already met without any",
}
WHY_SHARE_MOVED: dict[WhyShareMoved, str] = {
    "needed": "The search had to move it: it found no way to meet the target while selecting as many people as before.",
    "chance": "The search held the share on its validation rows, and a move of this size on the holdout can be chance.",
    "not_held": "The search aimed to hold the share, but the final model moved it by more than chance explains.",
    "strategy": "This strategy does not try to hold the share.",
    "ties": "Many people have the same score, so no cut-off selects the share that was asked for.",
}


def rebalance_text(finding: RebalanceFinding, report: RebalanceReport) -> str:
    """A finding of `rebalance`, as a paragraph. The report tells whether it is a dry run, or suppressed."""
    match finding:
        case RankingLost():
            return _ranking_lost_text(finding)
        case ShareMoved():
            return _share_moved_text(finding)
        case ScoresShifted():
            return (
                "Rebalancing shifts the scores, so they are no longer probabilities: do not price or forecast from "
                f"them. For {group_text(finding.values)}, the mean chance of the good label that {finding.about} "
                f"predicts goes {_from_to(finding.mean_chance)}, and the real rate is {percent(finding.real_rate)}."
            )
        case TargetMet() if finding.met_before:
            return (
                f"{_target_text(finding.limits)} was already met before rebalancing by {series(finding.models)}, and "
                f"still is. These held-out rows show no need for the change. {_rule_sentence(report)}"
            )
        case TargetMet():
            if report.rows.folds:
                return (
                    f"{_target_text(finding.limits)} is met by {series(finding.models)}, on real held-out rows pooled "
                    f"from {report.rows.folds} folds. That tests the procedure, and not the final rows themselves. "
                    f"{_rule_sentence(report)}"
                )
            return (
                f"{_target_text(finding.limits)} is met on real held-out rows by {series(finding.models)}. "
                f"{_rule_sentence(report)}"
            )
        case TargetMissed():
            return f"{_missed_text(finding)} {_rule_sentence(report)}"
        case MissedChecks():
            return f"{finding.about} misses it: {series([_check_text(check) for check in finding.checks], most=4)}."
        case GroupsTooSmall():
            return _too_small_text(finding)
        case NoRowsAdded():
            text = f"The strategy {finding.strategy} adds no rows to the {finding.real_rows:,} real ones"
            if report.strategy_entry.effect is RowEffect.WEIGHTS_ROWS:
                text = f"The strategy {finding.strategy} leaves the weight of all {finding.real_rows:,} real rows at 1"
            return f"{text}: {WHY_NO_ROWS[finding.reason]}."
        case RowsChanged():
            return _change_text(finding, report.strategy_entry.effect, is_dry_run=report.dry_run)
        case TradeOff():
            return _trade_off_text(finding, is_suppressed=bool(report.suppressed_below))
        case AttributesUsed():
            return (
                "Sensitive attributes were used to shape the training data. Some jurisdictions restrict that; "
                "check yours."
            )


def _rule_sentence(report: RebalanceReport) -> str:
    return f"That is when each model decides {judged_rule(report)}."


def _from_to(change: RateChange) -> str:
    return f"from {percent(change.before)} to {percent(change.after)}"


def _ranking_lost_text(finding: RankingLost) -> str:
    return (
        f"Warning: after rebalancing, {finding.about} has lost more than half of its advantage over a coin toss. Its "
        f"AUC falls from {finding.auc.before:.3f} to {finding.auc.after:.3f}, and a coin toss has 0.5."
        f"{_bad_label_text(finding.bad_among_selected)} Choosing at random also closes gaps, so a smaller gap does "
        "not show that this model is worth using."
    )


def _bad_label_text(change: RateChange | None) -> str:
    return f" Among those selected, the share with the bad label goes {_from_to(change)}." if change else ""


def _share_moved_text(finding: ShareMoved) -> str:
    amount = "more" if finding.selected.after > finding.selected.before else "fewer"
    text = f"After rebalancing, {finding.about} selects {amount} people: the share goes {_from_to(finding.selected)}."
    text += f"{_bad_label_text(finding.bad_among_selected)} {WHY_SHARE_MOVED[finding.reason]}"
    if finding.reason == "ties":
        return text
    return f"{text} If the number that you select is fixed, give it with --select."


def _change_text(finding: RowsChanged, effect: RowEffect, *, is_dry_run: bool) -> str:
    real, added = finding.real_rows, finding.synthetic_rows
    if effect is RowEffect.WEIGHTS_ROWS:
        verb = "would give" if is_dry_run else "gives"
        return f"The strategy {finding.strategy} {verb} each of the {real:,} real rows a weight, in the column _weight."
    if effect is RowEffect.TAKES_SUBSET:
        text = f"The strategy {finding.strategy} keeps {real - finding.left_out_rows:,} of the {real:,} real rows."
        if not finding.diversity:
            return text
        subset, random, undersampled = finding.diversity.values()
        return (
            f"{text} Their diversity is {subset:.3f}, against {random:.3f} at random and {undersampled:.3f} by plain "
            "undersampling."
        )
    return (
        f"The strategy {finding.strategy} {'would add' if is_dry_run else 'added'} {plural(added, 'synthetic row')} "
        f"({finding.generator}) to {real:,} real ones, which makes {1 + added / real:.2f} times the rows."
    )


def _target_text(limits: dict[str, float]) -> str:
    wanted = series([f"{name.replace('_', ' ')} {limit:g}" for name, limit in limits.items()])
    return f"The target ({wanted})"


def _missed_text(finding: TargetMissed) -> str:
    verdict = f"is missed by {finding.missed_by[0]}" if finding.missed_by else "looks out of reach"
    text = f"{_target_text(finding.limits)} {verdict}: {finding.reason}."
    if finding.missed_by[1:]:
        text += f" It is also missed by {series(finding.missed_by[1:])}."
    if finding.met_by:
        text += f" It holds for {series(finding.met_by)}, but every listed model must meet it."
    return text


def _too_small_text(finding: GroupsTooSmall) -> str:
    shown = map(readable, finding.names) if finding.groups is None else map(group_text, finding.groups)
    names = series(list(shown), most=12)
    if finding.min_group_size is None:
        return f"These groups are too small to constrain, and were not judged: {names}."
    return (
        f"These groups are too small to judge, with fewer than {finding.min_group_size} held-out people: {names}. "
        "Such a group misses the target only if the gate would fail it."
    )


def _check_text(check: TargetCheck) -> str:
    figure = figure_text(CATALOGUE[check.metric], check.figure)
    return f"{check.metric.replace('_', ' ')} {figure} for {group_name(check.values.values())} against {check.against}"


def _accuracy_text(finding: TradeOff) -> str:
    """The plain change is given only if neither its size nor its sign can be due to the share selected."""
    own, alike = finding.accuracy_change, finding.accuracy_change_at_same_share
    has_moved = finding.selected is not None and is_share_moved(finding.selected.after - finding.selected.before)
    if alike and alike.value is not None and (has_moved or (own.value or 0) > 0 >= alike.value):
        return (
            f"with as many people selected as before, accuracy changes by {paired_text(CATALOGUE['accuracy'], alike)}"
        )
    text = f"accuracy changes by {paired_text(CATALOGUE['accuracy'], own)}"
    return f"{text}, which may come only from the change in the share selected" if has_moved else text


def _trade_off_text(finding: TradeOff, *, is_suppressed: bool) -> str:
    auc = paired_text(CATALOGUE["auc"], finding.auc_change)
    text = f"The trade-off for {finding.about}: AUC changes by {auc}; {_accuracy_text(finding)}."
    if finding.selected and finding.bad_among_selected:
        text += (
            f" The share selected goes {_from_to(finding.selected)}, and the share of them with the bad label "
            f"{_from_to(finding.bad_among_selected)}."
        )
    for name, change in (
        ("The false positive rate (the bad label, with the good decision)", finding.false_positive_rate),
        ("Recall (the good label, with the good decision)", finding.recall),
    ):
        if change:
            verb = "rises" if change.after > change.before else "falls"
            text += f" {name} {verb} {_from_to(change)}."
    if widest := finding.opportunity:
        was, now = (
            f"{abs(gap) * 100:.0f} points {'less' if gap < 0 else 'more'}"
            for gap in (widest.before.value or 0, widest.after.value or 0)
        )
        text += (
            f" Among people with the good label, {group_name(widest.values.values())} now gets the good decision {now} "
            f"often than the reference; before, it was {was}."
        )
    text += f" {plural(finding.worsened, 'gap')}"
    if is_suppressed:
        text += " of the groups shown"
    return f"{text} got worse; see the table." if finding.worsened else f"{text} got worse."
