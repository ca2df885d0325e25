"""The sections on rebalancing."""

from collections.abc import Iterator

from fairaudit.audit.catalogue import CATALOGUE, find_metric
from fairaudit.audit.contrasts import figure_against
from fairaudit.audit.metric import Metric
from fairaudit.audit.result import Attribute, Audit, Group, MetricValue, group_name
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
from fairaudit.mitigation.result import BeforeAfter, Cell, TargetCheck, TargetResult
from fairaudit.reporting.audit_tables import left_out_notes, shown_groups
from fairaudit.reporting.blocks import Block, Paragraph, TableBlock, TableRow
from fairaudit.reporting.formatting import (
    figure_text,
    group_text,
    named,
    paired_text,
    percent,
    plain,
    plural,
    readable,
    series,
)
from fairaudit.reporting.reports import RebalanceReport
from fairaudit.reporting.sections.decision_rule import cutoff_tables, judged_rule
from fairaudit.reporting.sections.evaluate import PERFORMANCE_TITLES, inputs_note
from fairaudit.synthesis.result import Quality

MAX_CELLS = 40
MAX_WORSENED = 12
COMPARED_GAPS = ("disparate_impact", "equal_opportunity_difference")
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


def _worsened_table(model: BeforeAfter) -> TableBlock:
    rows = []
    for name in dict.fromkeys(entry.metric for entry in model.worsened):
        rows.append(TableRow([name.replace("_", " ")]))
        for entry in [entry for entry in model.worsened if entry.metric == name][:MAX_WORSENED]:
            figures = (figure_text(CATALOGUE[name], side) for side in (entry.before, entry.after))
            rows.append(TableRow([group_name(entry.values.values()), *figures]))
    shown = sum(len(row.cells) > 1 for row in rows)
    notes = []
    if shown < len(model.worsened):
        notes.append(f"{shown} of {len(model.worsened):,} gaps; the JSON report has all.")
    return TableBlock(f"Gaps that got worse for {model.name}", ["", "Before", "After"], rows, notes)


def rebalance_details(report: RebalanceReport) -> Iterator[Block]:
    """The cells, the search, each model before and after, and the synthetic rows' quality."""
    yield _cell_table(report)
    if report.target and len({step.round for step in report.target.path}) > 1:
        adds_rows = report.strategy_entry.effect is RowEffect.ADDS_ROWS
        yield _path_table(report.target, 1 + report.synthetic_rows / (report.rows.training or 1) if adds_rows else None)
    for model in report.models:
        table = _before_and_after(model, report.rows.holdout or 0)
        if report.changes_nothing:
            yield _unchanged(table)
            yield from cutoff_tables(model.name, {"As it is": model.after})
        else:
            yield table
            yield from cutoff_tables(model.name, {"Before": model.before, "After": model.after})
            yield from _calibration_tables(model)
        if model.worsened:
            yield _worsened_table(model)
    if report.quality:
        yield _quality_table(report.quality, is_chosen=report.strategy_entry.aims_at_target)
    yield inputs_note(report.inputs)
    if report.output:
        left_out = f" Rows left out: {report.left_out_output}." if report.left_out_output else ""
        held_out = f" Held-out rows: {report.holdout_output}." if report.holdout_output else ""
        yield Paragraph(f"Training rows: {report.output}.{held_out}{left_out}")


def _path_table(target: TargetResult, growth: float | None) -> TableBlock:
    """`growth` is that of the final rows. It is None where the search gives weights."""
    rows = []
    for model in dict.fromkeys(step.model for step in target.path):
        rows.append(TableRow([model]))
        for step in sorted((step for step in target.path if step.model == model), key=lambda step: step.growth):
            name = f"round {step.round}" if step.round else "as it is"
            if step.is_chosen:
                name += " (chosen)"
            gaps = (f"{gap:.3f}" for gap in step.widest_gaps.values())
            rows.append(
                TableRow([name, f"{step.growth:.2f}x", percent(step.accuracy), percent(step.selection_rate), *gaps])
            )
    header = [
        "",
        "Rows" if growth else "Weight",
        "Accuracy",
        "Selected",
        *(f"Worst {CATALOGUE[name].title.lower()}" for name in target.limits),
    ]
    notes = []
    if growth and any(step.is_chosen and f"{step.growth:.2f}" != f"{growth:.2f}" for step in target.path):
        notes.append(
            "The rounds train on part of the training rows. The final rows are chosen for all of them, and "
            f"adjusted once more, which makes {growth:.2f}x."
        )
    return TableBlock("The trade-off along the search, on validation rows", header, rows, notes)


def _quality_table(quality: Quality, *, is_chosen: bool) -> TableBlock:
    def row(title: str, field: str, form: str) -> TableRow:
        figures = (getattr(side, field) for side in (quality.added, quality.generator))
        return TableRow([title, *(plain(figure, form, with_interval=True) for figure in figures)])

    rows = [
        row("Column similarity (1 is ideal)", "column_similarity", ".3f"),
        row("Pair similarity (1 is ideal)", "pair_similarity", ".3f"),
        row("Real-or-synthetic AUC (0.5 is ideal)", "detection_auc", ".3f"),
        row("Exact copies of a training row", "exact_copies", ".1%"),
        row("  among real held-out rows", "holdout_exact_copies", ".1%"),
        row("Near copies (one column differs)", "near_copies", ".1%"),
        row("  among real held-out rows", "holdout_near_copies", ".1%"),
        TableRow(["AUC of a model trained on them alone", "", plain(quality.utility_auc, with_interval=True)]),
        TableRow(["  trained on as many real rows", "", plain(quality.real_auc, with_interval=True)]),
    ]
    notes = ["Each is set beside real rows of the same cells. The unconditional sample shows the generator on its own."]
    if is_chosen:
        notes.append("The added rows are chosen near the decision boundary, so they differ from their cells by design.")
    return TableBlock("Quality of the synthetic rows", ["", "Added rows", "Unconditional sample"], rows, notes)


def _cell_table(report: RebalanceReport) -> TableBlock:
    entry = report.strategy_entry
    largest = {id(cell) for cell in sorted(report.cells, key=lambda cell: -cell.real - cell.wanted)[:MAX_CELLS]}

    def figures(cell: Cell) -> dict[str, str]:
        if entry.effect is RowEffect.WEIGHTS_ROWS:
            return {"Mean weight" if entry.aims_at_target else "Weight": f"{cell.weight:.3f}"}
        if entry.effect is RowEffect.TAKES_SUBSET:
            return {"Kept": f"{cell.real - cell.left_out:,}"}
        added = cell.wanted if report.dry_run else cell.synthetic
        return {"To add" if report.dry_run else "Synthetic": f"{added:,}", "Total": f"{cell.real + added:,}"}

    shown = [cell for cell in report.cells if id(cell) in largest]
    rows = [TableRow([group_name(c.values.values()), c.label, f"{c.real:,}", *figures(c).values()]) for c in shown]
    notes = [f"The {MAX_CELLS} largest of {len(report.cells):,} cells; the JSON report has all."]
    notes = notes if len(report.cells) > MAX_CELLS else []
    if report.dry_run and report.synthetic_rows:
        advice = "To do without synthetic rows, collect this many real ones in each cell"
        if entry.aims_at_target:
            advice += ", if they are borderline cases like those that the search picks"
        notes.append(f"{advice}.")
    header = ["Group", "Label", "Real", *(figures(shown[0]) if shown else ())]
    return TableBlock("Training rows by cell", header, rows, notes, text_columns=2)


def _before_and_after(model: BeforeAfter, holdout_rows: int) -> TableBlock:
    before, after = model.before, model.after
    rate = CATALOGUE["selection_rate"]
    selected = [side.audit.overall.metrics[rate.name] for side in (before, after)]
    bad = [_complement(side.performance["precision"]) for side in (before, after)]
    rows = [
        TableRow(["Everyone"]),
        _change("Share selected", rate, selected[0], selected[1], model.change.get(rate.name)),
        _change("Bad label among them", rate, bad[0], bad[1]),
    ]
    for key, title in PERFORMANCE_TITLES.items():
        rows.append(
            _change(title, find_metric(key), before.performance[key], after.performance[key], model.change.get(key))
        )
    pairs = list(zip(before.audit.singles, after.audit.singles, strict=True))
    for name in ("selection_rate", *COMPARED_GAPS):
        metric = CATALOGUE[name]
        rows.append(TableRow(["Selection rate" if name == "selection_rate" else metric.title]))
        for old, new in pairs:
            for group in shown_groups(after.audit, new):
                was = old.group(*group.values.values())
                if metric.level == "per_group" or not was.is_reference:
                    now = _against_old_reference(metric, group, old, new, after.audit)
                    rows.append(_change(f"{new.name}: {group.name}", metric, was.metrics[name], now))
    references = [named(old.name, old.reference_name or "a group that is not shown") for old, _ in pairs]
    notes = [f"Gaps are against {', '.join(references)}.", *left_out_notes(after.audit)]
    if is_share_moved(model.change.get(rate.name, MetricValue(None)).value):
        notes.append(
            "The share selected moved, and that alone changes accuracy, recall, precision and the error rates."
        )
    return TableBlock(
        f"{model.name}, on the same {holdout_rows:,} real held-out rows", ["", "Before", "After", "Change"], rows, notes
    )


def _complement(rate: MetricValue) -> MetricValue:
    return rate if rate.value is None else MetricValue(1 - rate.value)


def _calibration_tables(model: BeforeAfter) -> Iterator[TableBlock]:
    before, after = model.before.audit, model.after.audit
    if not before.has("calibration_gap") or not after.has("calibration_gap"):
        return
    rows = []
    for old, new in zip(before.singles, after.singles, strict=True):
        for group in shown_groups(after, new):
            was = old.group(*group.values.values())
            figures = (group.metrics["base_rate"], was.metrics["mean_score"], group.metrics["mean_score"])
            rows.append(TableRow([f"{new.name}: {group.name}", *(plain(figure, ".1%") for figure in figures)]))
    header = ["", "Real rate", "Predicted before", "Predicted after"]
    note = "The share who have the good label, beside the mean chance of it that the model predicts."
    yield TableBlock(f"Calibration of {model.name}", header, rows, [note])


def _unchanged(table: TableBlock) -> TableBlock:
    """With no rows added, before and after are one model. The column after it has the intervals."""
    rows = [TableRow([*row.cells[:1], *row.cells[2:3]]) for row in table.rows]
    return table._replace(title=table.title.replace("the same ", ""), header=["", "As it is"], rows=rows)


def _against_old_reference(metric: Metric, group: Group, old: Attribute, new: Attribute, audit: Audit) -> MetricValue:
    """Without a privileged value, another group can take the lead. Both columns must still be against the same one."""
    reference = old.reference_pool
    if metric.level == "per_group" or old.reference_name == new.reference_name:
        return group.metrics[metric.name]
    if not isinstance(reference, Group):
        return MetricValue(None, reason="the earlier reference is not shown")
    return figure_against(metric, group, new.group(*reference.values.values()), audit)


def _change(
    title: str, metric: Metric, before: MetricValue, after: MetricValue, paired: MetricValue | None = None
) -> TableRow:
    texts = [
        figure_text(metric, before, with_interval=False),
        figure_text(metric, after, with_interval=metric.level == "vs_reference"),
    ]
    if before.value is None or after.value is None:
        return TableRow([title, *texts, ""])
    return TableRow([title, *texts, paired_text(metric, paired or MetricValue(after.value - before.value))])
