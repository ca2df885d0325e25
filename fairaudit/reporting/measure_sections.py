"""The sections of `measure`."""

from collections.abc import Iterator, Sequence

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.audit.ll144 import RateTable, Summary
from fairaudit.audit.result import Audit, group_name
from fairaudit.reporting.audit_tables import error_grids, key_to_tables, outcome_grids, representation_grid
from fairaudit.reporting.blocks import Block, Grid, Heading, Paragraph, Row
from fairaudit.reporting.findings import findings
from fairaudit.reporting.outcome_tables import (
    amount_grids,
    chosen_grids,
    missing_grids,
    score_grids,
    side_by_side,
    strata_grids,
)
from fairaudit.reporting.reports import MeasureReport
from fairaudit.reporting.words import figure_text, series

RATES_AND_RATIOS = "Each cell holds the rate and the disparate impact."
LL144_FIELDS = {
    "audit_date": "Date of the audit",
    "auditor": "Independent auditor",
    "data_source": "Source and explanation of the data",
    "in_use_since": "Date the tool went into use",
}


def measure_findings(report: MeasureReport) -> Iterator[Paragraph]:
    if report.ll144 and report.ll144.is_draft:
        flags = series(["--" + name.replace("_", "-") for name in report.ll144.missing_fields])
        yield Paragraph(f"DRAFT. The Local Law 144 summary still lacks {flags}.", "bad")
    if not report.predictions:
        yield from findings(report.audit)
    for audit in (*report.predictions.values(), *report.stages.values()):
        yield from findings(audit, brief=True)


def measure_details(report: MeasureReport) -> Iterator[Block]:
    if report.ll144:
        yield from _ll144(report.ll144)
        if not report.shown_metrics:
            return
    if report.predictions:
        yield side_by_side("The predictions side by side", report.predictions, RATES_AND_RATIOS)
    if report.stages:
        note = f"{RATES_AND_RATIOS} A stage counts only those who passed every stage before it."
        yield side_by_side("The funnel", {**report.stages, "Overall": report.audit}, note)
    for at, audit in enumerate(report.predictions.values() or [report.audit]):
        yield from audit_grids(audit, report.shown_metrics, legend=not at)
    for audit in report.stages.values():
        yield from (*outcome_grids(audit), *strata_grids(audit), *chosen_grids(audit, report.shown_metrics))
    yield representation_grid(report.audit)
    yield from missing_grids(report.audit)
    yield Paragraph(key_to_tables(report.audit), "quiet")


def audit_grids(audit: Audit, chosen: Sequence[str], *, legend: bool = True, scores: bool = True) -> Iterator[Grid]:
    yield from outcome_grids(audit)
    if audit.classes and audit.decision and not audit.decision.favorable:
        yield side_by_side(
            "Each class against the rest", audit.classes, "Each cell holds the rate and its ratio to the reference's."
        )
    yield from strata_grids(audit)
    yield from error_grids(audit, legend=legend)
    yield from score_grids(audit) if scores else ()
    yield from amount_grids(audit)
    yield from chosen_grids(audit, chosen)


def _ll144(summary: Summary) -> Iterator[Block]:
    yield Heading("Summary of results under New York City Local Law 144" + " (DRAFT)" * summary.is_draft, 3)
    rows = [Row([title, summary.fields[name] or "MISSING"]) for name, title in LL144_FIELDS.items()]
    if reason := summary.fields["small_category_justification"]:
        rows.append(Row(["Why small categories get no ratio", reason]))
    note = "The rule sets no threshold, and requires an independent auditor."
    yield Grid("Required fields", ["Field", "Entry"], rows, [note], text_columns=2)
    yield from (_ll144_grid(table, summary.median_score) for table in summary.tables)


def _ll144_grid(table: RateTable, median: float | None) -> Grid:
    rows = []
    for category in table.categories:
        rate = figure_text(CATALOGUE["selection_rate"], category.rate, with_interval=False)
        ratio = category.impact_ratio.reason or figure_text(CATALOGUE["impact_ratio"], category.impact_ratio)
        rows.append(
            Row([group_name(category.values.values()), f"{category.assessed:,}", f"{category.selected:,}", rate, ratio])
        )
    is_scoring = table.basis == "scoring"
    notes = [f"People of unknown category, who are not in this table: {table.unknown:,}."]
    notes += [f"The scoring rate is the share strictly better than the median score, {median or 0:g}."] * is_scoring
    header = ["Category", "Applicants", "Beyond median" if is_scoring else "Selected", "Rate", "Impact ratio"]
    return Grid(f"{table.basis[0].upper()}{table.basis[1:]} rates by {' & '.join(table.columns)}", header, rows, notes)
