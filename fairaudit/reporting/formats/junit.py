"""Draws a gate's checks as JUnit XML."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from fairaudit.errors import FairauditError
from fairaudit.gating.result import Check
from fairaudit.reporting.reports import GateReport, Report, RunReport
from fairaudit.reporting.sections.gate import check_line
from fairaudit.reporting.sections.input_checks import doubt_text
from fairaudit.reporting.sections.judged import what_was_judged
from fairaudit.text import printable


def render_junit(report: Report) -> str:
    """The gate's checks as a test suite, with a case for each."""
    gate = report.gate if isinstance(report, RunReport) else report
    if not isinstance(gate, GateReport):
        raise FairauditError("JUnit XML holds a gate's checks, and this report has none.", "Choose another format.")
    outcomes = [_outcome(check, gate) for check in gate.checks]
    counts = {"failures": "failure", "errors": "error", "skipped": "skipped"}
    doubts = [check for check in gate.input_checks if check.is_open]
    every = outcomes + ["error"] * len(doubts)
    totals = {"tests": str(len(every))} | {name: str(every.count(tag)) for name, tag in counts.items()}
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", {"name": "fairaudit", **totals})
    properties = SubElement(suite, "properties")
    facts = {
        "judged": gate.judged,
        "subjects": what_was_judged(gate),
        "date": str(gate.provenance.date),
        "seed": str(gate.provenance.seed),
    }
    for name, value in (facts | {entry.name: entry.hash or "" for entry in gate.provenance.inputs}).items():
        SubElement(properties, "property", name=printable(name), value=printable(value))
    for check, outcome in zip(gate.checks, outcomes, strict=True):
        case = SubElement(suite, "testcase", classname=f"fairaudit.{check.metric}", name=printable(check.id))
        line = printable(f"{check.verdict}: {check_line(check, gate.rows.used)}")
        SubElement(case, outcome or "system-out", {"message": line} if outcome else {}).text = line
    for doubt in doubts:
        name = printable(f"{doubt.code}: {', '.join(doubt.columns)}")
        case = SubElement(suite, "testcase", classname="fairaudit.input_checks", name=name)
        SubElement(case, "error", message=printable(doubt_text(doubt)))
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, encoding="unicode") + "\n"


def _outcome(check: Check, gate: GateReport) -> str | None:
    """Whatever blocks the build is a failure or an error, so the XML and the exit code agree."""
    if check.verdict == "pass":
        return None
    if not check.blocks or (check.verdict == "inconclusive" and gate.allows_inconclusive):
        return "skipped"
    return "failure" if check.verdict == "fail" else "error"
