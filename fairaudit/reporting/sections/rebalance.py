"""The sections on rebalancing."""

from collections.abc import Iterator

from fairaudit.audit.catalogue import CATALOGUE, find_metric
from fairaudit.audit.metric import Metric
from fairaudit.audit.result import Attribute, Audit, Group, MetricValue, group_name
from fairaudit.gating.figures import figure_against
from fairaudit.mitigation.result import BeforeAfter, Cell, TargetCheck, TargetResult
from fairaudit.reporting.audit_tables import left_out_notes, shown_groups
from fairaudit.reporting.blocks import Block, Paragraph, TableBlock, TableRow
from fairaudit.reporting.formatting import figure_text, named, paired_text, percent, plain, plural, readable, series
from fairaudit.reporting.reports import RebalanceReport
from fairaudit.reporting.sections.evaluate import PERFORMANCE_TITLES, inputs_note
from fairaudit.synthesis.result import Quality

MAX_CELLS = 40
MAX_WORSENED = 12
# Accuracy nets one kind of error against the other, so a change of this size in either is told too.
LARGE_CHANGE = 0.03
ERROR_RATES = {
    "false_alarm_rate": "False alarms (the bad label, with the good decision) {}",
    "recall": "Recall (the good label, with the good decision) {}s",
}
COMPARED_GAPS = ("disparate_impact", "equal_opportunity_difference")


def rebalance_findings(report: RebalanceReport) -> Iterator[Paragraph]:
    yield from _target_findings(report)
    if _changes_nothing(report):
        text = f"The strategy {report.strategy} adds no rows to the {report.rows.training or 0:,} real ones"
        yield Paragraph(f"{text}: {_why_no_rows(report)}.", is_key=True)
        return
    yield Paragraph(_what_was_done(report))
    for model in report.models:
        yield _price(model, is_whole=not report.suppressed_below)._replace(is_key=model is report.models[0])
    if report.strategy != "latent":
        yield Paragraph(
            "Sensitive attributes were used to shape the training data. Some jurisdictions restrict that; check yours.",
            "unsure",
        )


def _changes_nothing(report: RebalanceReport) -> bool:
    return not report.synthetic_rows and report.strategy not in ("reweigh", "diverse_subset")


def _why_no_rows(report: RebalanceReport) -> str:
    if report.strategy == "latent":
        return "the size asked for is the size that they have"
    if report.strategy != "target" or not report.target:
        if any(cell.wanted and not cell.real for cell in report.cells):
            return "the only cells that lack rows are empty, so there is nothing to draw from"
        return "the cells are already in the proportions that it aims at"
    if not report.target.path and report.suppressed_below:
        return "the search found none that would help"
    if not report.target.path:
        return "the search found no gap between groups that are large enough to constrain"
    if any(step.round for step in report.target.path):
        return "no round of the search did better on the validation rows than the data as it is"
    return "on the validation rows, the target was already met without any"


def _what_was_done(report: RebalanceReport) -> str:
    real, added = report.rows.training or 0, report.synthetic_rows
    if report.strategy == "reweigh":
        return f"The strategy reweigh gives each of the {real:,} real rows a weight, in the column _weight."
    if report.diversity:
        subset, random, undersampled = report.diversity.values()
        return (
            f"The strategy diverse_subset keeps {real - report.left_out_rows:,} of the {real:,} real rows. Their "
            f"diversity is {subset:.3f}, against {random:.3f} at random and {undersampled:.3f} by plain undersampling."
        )
    return (
        f"The strategy {report.strategy} {'would add' if report.dry_run else 'added'} {plural(added, 'synthetic row')} "
        f"({report.generator}) to {real:,} real ones, which makes {1 + added / real:.2f} times the rows."
    )


def _target_findings(report: RebalanceReport) -> Iterator[Paragraph]:
    if report.target is None:
        return
    wanted = series([f"{name.replace('_', ' ')} {limit:g}" for name, limit in report.target.limits.items()])
    if why := report.target.why_missed:
        missed = [model.name for model in report.models if not model.target_met]
        verdict = "looks out of reach" if report.dry_run else f"is missed by {missed[0]}"
        text = f"The target ({wanted}) {verdict}: {why}."
        if missed[1:]:
            text += f" It is also missed by {series(missed[1:])}."
        if met := [model.name for model in report.models if model.target_met]:
            text += f" It holds for {series(met)}, but every listed model must meet it."
        yield Paragraph(text, "bad", is_key=True)
    else:
        yield from _met_findings(report, wanted)
    for model in report.models:
        if misses := [_check_text(check) for check in model.target_checks if not check.met]:
            yield Paragraph(f"{model.name} misses it: {series(misses, most=4)}.", "bad")
    if report.target.too_small:
        yield Paragraph(_too_small_text(report.target), "unsure")


def _met_findings(report: RebalanceReport, wanted: str) -> Iterator[Paragraph]:
    met = [model for model in report.models if model.target_met]
    already = [model.name for model in met if not _changes_nothing(report) and model.met_before]
    if gained := [model.name for model in met if model.name not in already]:
        text = f"The target ({wanted}) is met on real held-out rows by {series(gained)}."
        yield Paragraph(text, "good", is_key=True)
    if already:
        text = f"The target ({wanted}) was already met before rebalancing by {series(already)}, and still is."
        yield Paragraph(f"{text} These held-out rows show no need for the change.", "unsure", is_key=True)


def _too_small_text(target: TargetResult) -> str:
    names = series([readable(name) for name in target.too_small], most=12)
    if target.min_group_size is None:
        return f"These groups are too small to constrain, and were not judged: {names}."
    return (
        f"These groups are too small to judge, with fewer than {target.min_group_size} held-out people: {names}. "
        "Such a group misses the target only if the gate would fail it."
    )


def _check_text(check: TargetCheck) -> str:
    figure = figure_text(CATALOGUE[check.metric], check.figure)
    return f"{check.metric.replace('_', ' ')} {figure} for {group_name(check.values.values())} against {check.against}"


def _price(model: BeforeAfter, *, is_whole: bool) -> Paragraph:
    accuracy, auc = (paired_text(CATALOGUE[name], model.change[name]) for name in ("accuracy", "auc"))
    text = f"The price for {model.name}: accuracy changes by {accuracy}, and AUC by {auc}."
    is_steep = False
    for key, words in ERROR_RATES.items():
        old, new = (side.performance[key].value for side in (model.before, model.after))
        if old is not None and new is not None and abs(new - old) >= LARGE_CHANGE:
            text += f" {words.format('rise' if new > old else 'fall')} from {percent(old)} to {percent(new)}."
            is_steep |= (new > old) == (key == "false_alarm_rate")
    opportunity = [entry for entry in model.worsened if entry.metric == "equal_opportunity_difference"]
    if widest := max(opportunity, key=lambda entry: abs(entry.after.value or 0), default=None):
        was, now = (
            f"{abs(v) * 100:.0f} points {'less' if v < 0 else 'more'}"
            for v in (widest.before.value or 0, widest.after.value or 0)
        )
        text += (
            f" Among people with the good label, {group_name(widest.values.values())} now gets the good decision {now} "
            f"often than the reference; before, it was {was}."
        )
    count = plural(len(model.worsened), "gap") + " of the groups shown" * (not is_whole)
    return Paragraph(
        f"{text} {count} got worse{'; see the table' * bool(model.worsened)}.", "unsure" if is_steep else "plain"
    )


def _worsened_table(model: BeforeAfter) -> TableBlock:
    rows = []
    for name in dict.fromkeys(entry.metric for entry in model.worsened):
        rows.append(TableRow([name.replace("_", " ")]))
        for entry in [entry for entry in model.worsened if entry.metric == name][:MAX_WORSENED]:
            figures = (figure_text(CATALOGUE[name], side) for side in (entry.before, entry.after))
            rows.append(TableRow([group_name(entry.values.values()), *figures]))
    shown = sum(len(row.cells) > 1 for row in rows)
    notes = [f"{shown} of {len(model.worsened):,} gaps; the JSON report has all."] * (shown < len(model.worsened))
    return TableBlock(f"Gaps that got worse for {model.name}", ["", "Before", "After"], rows, notes)


def rebalance_details(report: RebalanceReport) -> Iterator[Block]:
    yield _cell_table(report)
    if report.target and len({step.round for step in report.target.path}) > 1:
        yield _path_table(report.target, 1 + report.synthetic_rows / (report.rows.training or 1))
    for model in report.models:
        grid = _before_and_after(model, report.rows.holdout or 0)
        yield _unchanged(grid) if _changes_nothing(report) else grid
        yield from [_worsened_table(model)] if model.worsened else []
    if report.quality:
        yield _quality_table(report.quality, is_chosen=report.strategy == "target")
    yield inputs_note(report.inputs)
    if report.output:
        left_out = f" Rows left out: {report.left_out_output}." if report.left_out_output else ""
        yield Paragraph(f"Training rows: {report.output}. Held-out rows: {report.holdout_output}.{left_out}")


def _path_table(target: TargetResult, growth: float) -> TableBlock:
    rows = []
    for model in dict.fromkeys(step.model for step in target.path):
        rows.append(TableRow([model]))
        for step in sorted((step for step in target.path if step.model == model), key=lambda step: step.growth):
            name = (f"round {step.round}" if step.round else "as it is") + " (chosen)" * step.is_chosen
            gaps = (f"{gap:.3f}" for gap in step.widest_gaps.values())
            rows.append(
                TableRow([name, f"{step.growth:.2f}x", percent(step.accuracy), percent(step.selection_rate), *gaps])
            )
    header = ["", "Rows", "Accuracy", "Selected", *(f"Worst {CATALOGUE[name].title.lower()}" for name in target.limits)]
    notes = [
        f"The rounds rehearse on part of the training rows. The final rows are drawn afresh for all of them, and "
        f"adjusted once more, which makes {growth:.2f}x."
    ] * any(step.is_chosen and f"{step.growth:.2f}" != f"{growth:.2f}" for step in target.path)
    return TableBlock("The trade-off along the search, on validation rows", header, rows, notes)


def _quality_table(quality: Quality, *, is_chosen: bool) -> TableBlock:
    def row(title: str, field: str, form: str) -> TableRow:
        figures = (getattr(side, field) for side in (quality.added, quality.generator))
        return TableRow([title, *(plain(figure, form) for figure in figures)])

    rows = [
        row("Column similarity (1 is ideal)", "column_similarity", ".3f"),
        row("Pair similarity (1 is ideal)", "pair_similarity", ".3f"),
        row("Real-or-synthetic AUC (0.5 is ideal)", "detection_auc", ".3f"),
        row("Exact copies of a training row", "exact_copies", ".1%"),
        row("  among real held-out rows", "holdout_exact_copies", ".1%"),
        row("Near copies (one column differs)", "near_copies", ".1%"),
        row("  among real held-out rows", "holdout_near_copies", ".1%"),
        TableRow(["AUC of a model trained on them alone", "", plain(quality.utility_auc, ".3f")]),
        TableRow(["  trained on as many real rows", "", plain(quality.real_auc, ".3f")]),
    ]
    notes = ["Each is set beside real rows of the same cells. The plain draw shows the generator on its own."]
    notes += [
        "The added rows are chosen near the decision boundary, so they differ from their cells by design."
    ] * is_chosen
    return TableBlock("Quality of the synthetic rows", ["", "Added rows", "Plain draw"], rows, notes)


def _cell_table(report: RebalanceReport) -> TableBlock:
    largest = {id(cell) for cell in sorted(report.cells, key=lambda cell: -cell.real - cell.wanted)[:MAX_CELLS]}

    def figures(cell: Cell) -> dict[str, str]:
        if report.strategy == "reweigh":
            return {"Weight": f"{cell.weight:.3f}"}
        if report.strategy == "diverse_subset":
            return {"Kept": f"{cell.real - cell.left_out:,}"}
        added = cell.wanted if report.dry_run else cell.synthetic
        return {"To add" if report.dry_run else "Synthetic": f"{added:,}", "Total": f"{cell.real + added:,}"}

    shown = [cell for cell in report.cells if id(cell) in largest]
    rows = [TableRow([group_name(c.values.values()), c.label, f"{c.real:,}", *figures(c).values()]) for c in shown]
    notes = [f"The {MAX_CELLS} largest of {len(report.cells):,} cells; the JSON report has all."]
    notes = notes if len(report.cells) > MAX_CELLS else []
    if report.dry_run and report.synthetic_rows:
        kind = ", if they are borderline cases like those that the search picks" * (report.strategy == "target")
        notes.append(f"To do without synthetic rows, collect this many real ones in each cell{kind}.")
    header = ["Group", "Label", "Real", *(figures(shown[0]) if shown else ())]
    return TableBlock("Training rows by cell", header, rows, notes, text_columns=2)


def _before_and_after(model: BeforeAfter, holdout_rows: int) -> TableBlock:
    before, after = model.before, model.after
    rows = [TableRow(["Everyone"])]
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
    return TableBlock(
        f"{model.name}, on the same {holdout_rows:,} real held-out rows", ["", "Before", "After", "Change"], rows, notes
    )


def _unchanged(grid: TableBlock) -> TableBlock:
    """With no rows added, before and after are one model. The column after it has the intervals."""
    rows = [TableRow([*row.cells[:1], *row.cells[2:3]]) for row in grid.rows]
    return grid._replace(title=grid.title.replace("the same ", ""), header=["", "As it is"], rows=rows)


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
