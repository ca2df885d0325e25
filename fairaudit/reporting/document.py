"""Lays out any report: the findings in plain words first, then the details."""

from collections.abc import Iterator
from typing import NamedTuple

from fairaudit.reporting.audit_tables import error_grids, key_to_tables, outcome_grids, representation_grid
from fairaudit.reporting.blocks import Block, Paragraph
from fairaudit.reporting.findings import findings
from fairaudit.reporting.gate_sections import gate_details, gate_findings
from fairaudit.reporting.model_sections import evaluate_details, evaluate_findings
from fairaudit.reporting.rebalance_sections import rebalance_details, rebalance_findings
from fairaudit.reporting.reports import EvaluateReport, GateReport, MeasureReport, RebalanceReport, Report


class Section(NamedTuple):
    title: str
    findings: list[Paragraph]
    details: list[Block]


def sections(report: Report) -> list[Section]:
    match report:
        case MeasureReport():
            return [Section("Bias in the data", list(findings(report.audit)), list(_measure_details(report)))]
        case EvaluateReport():
            return [Section("Bias in the models", list(evaluate_findings(report)), list(evaluate_details(report)))]
        case RebalanceReport():
            return [Section("Rebalancing", list(rebalance_findings(report)), list(rebalance_details(report)))]
        case GateReport():
            return [Section("Gate", list(gate_findings(report)), list(gate_details(report)))]
    raise TypeError(type(report))


def _measure_details(report: MeasureReport) -> Iterator[Block]:
    yield from outcome_grids(report.audit)
    yield from error_grids(report.audit)
    yield representation_grid(report.audit)
    yield Paragraph(key_to_tables(report.audit), "quiet")
