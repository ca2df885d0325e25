"""The section of `proxies`. It speaks of associations, never of causes."""

import json
from collections.abc import Iterator

from fairaudit.audit.result import MetricValue
from fairaudit.diagnosis.findings import LabelLeak, NoProxy, ProxiesFinding, ProxyFound
from fairaudit.diagnosis.result import DropStep, Proxies
from fairaudit.reporting.blocks import Block, Paragraph, TableBlock, TableRow
from fairaudit.reporting.formatting import plain, series
from fairaudit.reporting.reports import ProxiesReport
from fairaudit.reporting.sections.explain import ASSOCIATIONS, MAX_COLUMNS

LEGEND = (
    "Importance: the AUC lost when the column is shuffled. It finds columns that tell only together.",
    "NMI: the share of the uncertainty that the column alone removes, beyond chance.",
)


def proxies_text(finding: ProxiesFinding) -> str:
    """A finding of `proxies`, as a paragraph."""
    match finding:
        case NoProxy():
            why = f"held-out AUC {plain(finding.auc)}" if finding.auc.value is not None else finding.auc.reason
            return f"No proxy was found for {finding.attribute} ({why})."
        case ProxyFound():
            names = series(finding.proxies) or "many weak columns"
            text = f"The other columns give {finding.attribute} away, above all {names}"
            text += f" (held-out AUC {plain(finding.auc)}; 0.5 is a coin toss)."
            if finding.ratio_with is not None and finding.ratio_without is not None:
                moves = "barely moves" if finding.barely_moves else "moves"
                text += f" Dropping {finding.attribute} alone {moves} the model's disparate impact:"
                text += f" from {finding.ratio_with:.3f} to {finding.ratio_without:.3f}."
            return text
        case LabelLeak():
            return f"These all but equal the label, and are likely leaks: {series(finding.columns)}."


def proxy_details(report: ProxiesReport) -> Iterator[Block]:
    """For each attribute, the columns that reveal it and what dropping them would do."""
    for found in report.proxies:
        yield _column_table(found, legend=found is report.proxies[0])
        yield _step_table(found, report)
        if found.drop:
            yield Paragraph("To drop them, add this step to preprocessing:")
            yield Paragraph(f"- drop: {json.dumps(found.drop, ensure_ascii=False)}")
    for cluster in report.clusters:
        yield Paragraph(f"These carry much the same information: {series(cluster, most=20)}.")
    yield Paragraph(ASSOCIATIONS, "quiet")


def _column_table(found: Proxies, *, legend: bool) -> TableBlock:
    rows = []
    for column in found.columns[:MAX_COLUMNS]:
        name = f"{column.name} (proxy)" if column.is_proxy else column.name
        rows.append(
            TableRow([name, plain(column.importance), f"{column.nmi:.3f}", plain(MetricValue(column.label_nmi))])
        )
    header = ["Column", "Importance", "NMI", "NMI with the label"]
    return TableBlock(f"Columns that reveal {found.attribute}", header, rows, LEGEND if legend else ())


def _step_table(found: Proxies, report: ProxiesReport) -> TableBlock:
    title, header = "What dropping them would do", ["Dropped", f"AUC for {found.attribute}"]
    if report.model:
        title += f" to {report.model}"
        header += ["Accuracy", "Lowest disparate impact"]
    is_sample = "sampling" in report.rows.removed and not any(step.is_evaluated_model for step in found.steps)
    rows = []
    for step in found.steps:
        cells = [_step_name(step, found), plain(step.attribute_auc)]
        if report.model:
            accuracy = plain(step.accuracy, ".1%")
            cells += [
                f"{accuracy} (sample)" if is_sample else accuracy,
                plain(step.disparate_impact, with_interval=True),
            ]
        rows.append(TableRow(cells))
    notes = []
    if report.model and is_sample:
        notes.append(f"These models are trained and tested on a sample of {report.rows.used:,} rows.")
    return TableBlock(title, header, rows, notes)


def _step_name(step: DropStep, found: Proxies) -> str:
    if not step.sees_attribute:
        name = f"and {step.dropped[-1]}" if step.dropped else found.attribute
    elif found.steps[1].is_evaluated_model:
        name = f"nothing ({found.attribute} added)"
    else:
        name = "nothing"
    return f"{name} (as evaluated)" if step.is_evaluated_model else name
