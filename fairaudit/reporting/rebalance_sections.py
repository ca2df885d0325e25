"""The sections on rebalancing."""

from collections.abc import Iterator

from fairaudit.audit.catalogue import CATALOGUE, find_metric
from fairaudit.audit.metric import Metric
from fairaudit.audit.result import Figure, group_name
from fairaudit.mitigation.result import BeforeAfter
from fairaudit.reporting.audit_tables import shown_groups
from fairaudit.reporting.blocks import Block, Grid, Paragraph, Row
from fairaudit.reporting.model_sections import PERFORMANCE_TITLES, inputs_note
from fairaudit.reporting.reports import RebalanceReport
from fairaudit.reporting.words import figure_text, number, plural

MOST_CELLS = 40
COMPARED_GAPS = ("disparate_impact", "equal_opportunity_difference", "equalized_odds_difference")


def rebalance_findings(report: RebalanceReport) -> Iterator[Paragraph]:
    real, added = report.rows.training or 0, sum(cell.synthetic for cell in report.cells)
    yield Paragraph(
        f"The strategy {report.strategy} added {plural(added, 'synthetic row')} ({report.generator}) to {real:,} real "
        f"ones, which makes {1 + added / real:.2f} times the rows."
    )
    for model in report.models:
        accuracy, ratio = (
            " to ".join(figure_text(CATALOGUE[name], figure, with_interval=False) for figure in figures)
            for name, figures in (
                ("accuracy", [side.performance["accuracy"] for side in (model.before, model.after)]),
                ("disparate_impact", [side.mean_gaps["disparate_impact"] for side in (model.before, model.after)]),
            )
        )
        yield Paragraph(f"{model.name}: mean disparate impact went from {ratio}, and accuracy from {accuracy}.")


def rebalance_details(report: RebalanceReport) -> Iterator[Block]:
    yield _cell_grid(report)
    yield from (_before_and_after(model, report.rows.holdout or 0) for model in report.models)
    yield inputs_note(report.inputs)
    if report.output:
        yield Paragraph(f"Training rows: {report.output}. Held-out rows: {report.holdout_output}.")


def _cell_grid(report: RebalanceReport) -> Grid:
    largest = {id(cell) for cell in sorted(report.cells, key=lambda cell: -cell.real - cell.wanted)[:MOST_CELLS]}
    rows = [
        Row([group_name(c.values.values()), c.label, f"{c.real:,}", f"{c.synthetic:,}", f"{c.real + c.synthetic:,}"])
        for c in report.cells
        if id(c) in largest
    ]
    notes = [f"The {MOST_CELLS} largest of {len(report.cells):,} cells; the JSON report has all."] * (
        len(report.cells) > MOST_CELLS
    )
    return Grid("Training rows by cell", ["Group", "Label", "Real", "Synthetic", "Total"], rows, notes, text_columns=2)


def _before_and_after(model: BeforeAfter, holdout_rows: int) -> Grid:
    before, after = model.before, model.after
    rows = [Row(["Everyone"])]
    for key, title in PERFORMANCE_TITLES.items():
        rows.append(_change(title, find_metric(key), before.performance[key], after.performance[key]))
    pairs = [
        (a, b) for a, b in zip(before.audit.attributes, after.audit.attributes, strict=True) if len(a.columns) == 1
    ]
    for name in ("selection_rate", *COMPARED_GAPS):
        metric = CATALOGUE[name]
        rows.append(Row(["Selection rate" if name == "selection_rate" else metric.title]))
        for old, new in pairs:
            for group in shown_groups(after.audit, new):
                if metric.level == "own" or not group.is_reference:
                    was = old.group(*group.values.values()).metrics[name]
                    rows.append(_change(f"{new.name}: {group.name}", metric, was, group.metrics[name]))
    notes = [f"Gaps are against {', '.join(f'{new.name} = {new.reference_name}' for _, new in pairs)}."]
    return Grid(
        f"{model.name}, on the same {holdout_rows:,} real held-out rows", ["", "Before", "After", "Change"], rows, notes
    )


def _change(title: str, metric: Metric, before: Figure, after: Figure) -> Row:
    is_gap = metric.level == "versus"
    texts = [figure_text(metric, before, with_interval=False), figure_text(metric, after, with_interval=is_gap)]
    if before.value is None or after.value is None:
        return Row([title, *texts, ""])
    change = after.value - before.value
    return Row([title, *texts, f"{change * 100:+.1f} pts" if number(metric, 0.5).endswith("%") else f"{change:+.3f}"])
