"""Lays out any report: the findings in plain words first, then the details."""

from typing import NamedTuple

from fairaudit.reporting.blocks import Block, Paragraph
from fairaudit.reporting.gate_sections import gate_details, gate_findings
from fairaudit.reporting.measure_sections import measure_details, measure_findings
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
            return [Section("Bias in the data", list(measure_findings(report)), list(measure_details(report)))]
        case EvaluateReport():
            return [Section("Bias in the models", list(evaluate_findings(report)), list(evaluate_details(report)))]
        case RebalanceReport():
            return [Section("Rebalancing", list(rebalance_findings(report)), list(rebalance_details(report)))]
        case GateReport():
            return [Section("Gate", list(gate_findings(report)), list(gate_details(report)))]
    raise TypeError(type(report))
