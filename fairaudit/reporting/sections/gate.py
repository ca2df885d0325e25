"""The sections of a gate's report."""

from collections import Counter
from collections.abc import Iterator, Sequence

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.gating.result import Check, CheckSide, Verdict, in_order
from fairaudit.reporting.blocks import Block, Paragraph, TableBlock, TableRow, Tone
from fairaudit.reporting.formatting import UNDEFINED, interval, is_percentage, number, plural, readable, series
from fairaudit.reporting.reports import GateReport
from fairaudit.reporting.sections.judged import what_was_judged

TONES: dict[Verdict, Tone] = {"pass": "good", "fail": "bad", "inconclusive": "unsure"}
PAST_TENSE = {"fail": "failed", "inconclusive": "inconclusive", "waived": "waived", "pass": "passed"}
MAX_CHECKS = 50
# Nobody can gather this many times their rows, so the count of them is no advice.
MAX_GROWTH = 20


def gate_findings(report: GateReport) -> Iterator[Paragraph]:
    tally = _tally(report.checks)
    allowed = " The policy lets inconclusive checks through." * (report.passed and report.verdict != "pass")
    codes = list(dict.fromkeys(check.code for check in report.input_checks if check.is_open))
    doubts = f" The reading of the data is in doubt: {series(codes)}." if codes else ""
    yield Paragraph(
        f"{report.verdict.upper()}. Of {plural(len(report.checks), 'check')} on {report.judged}: {tally}.{allowed} "
        f"{what_was_judged(report)}{doubts}",
        TONES[report.verdict],
    )


def gate_details(report: GateReport, *, as_table: bool) -> Iterator[Block]:
    checks = report.checks
    if len(checks) > MAX_CHECKS:
        checks = in_order(sorted(checks, key=_overshoot, reverse=True))
    shown = checks[:MAX_CHECKS]
    if as_table:
        header = ["Verdict", "Group", "Against", "Figure", "Bound", "Why"]
        rows = [
            TableRow(
                [_status(c).upper(), _group(c), _against(c), _figure(c), _bound(c), _why(c, report.rows.used)], _tone(c)
            )
            for c in shown
        ]
        yield TableBlock("Checks", header, rows, text_columns=len(header))
    else:
        yield from (
            Paragraph(f"{_status(check).upper()} {check_line(check, report.rows.used)}", _tone(check))
            for check in shown
        )
    if hidden := checks[MAX_CHECKS:]:
        yield Paragraph(f"The JSON report has {plural(len(hidden), 'more check')}: {_tally(hidden)}.", "quiet")


def _overshoot(check: Check) -> float:
    """How far the figure is beyond its bound, so that a list that is cut keeps the worst."""
    value, low, high = check.figure.value, check.bound.min, check.bound.max
    return 0 if value is None else max(0 if low is None else low - value, 0 if high is None else value - high)


def _tally(checks: Sequence[Check]) -> str:
    counts = Counter(map(_status, checks))
    return series([f"{counts[status]:,} {word}" for status, word in PAST_TENSE.items() if counts[status]])


def check_line(check: Check, rows: int) -> str:
    """The group, the counts, the figure, the bound and the reason."""
    against = f" v {_against(check)}" if check.against else ""
    return f"{_group(check)}{against}: {_figure(check)}, bound {_bound(check)}; {_why(check, rows)}"


def _status(check: Check) -> str:
    return "waived" if check.waiver else check.verdict


def _tone(check: Check) -> Tone:
    return "unsure" if check.waiver else TONES[check.verdict]


def _group(check: Check) -> str:
    return f"{check.model}, " * bool(check.model) + readable(check.subject) + _counts(check.group)


def _against(check: Check) -> str:
    return check.against.name + _counts(check.against) if check.against else ""


def _counts(side: CheckSide) -> str:
    if side.n is None:
        return ""
    return f" (n={side.n:,})" if side.hits is None else f" ({side.hits:,}/{side.among:,})"


def _why(check: Check, rows: int) -> str:
    more = f" About {plural(check.more_rows, 'more row')} like these would settle it." if check.more_rows else ""
    if check.more_rows and check.more_rows > MAX_GROWTH * rows:
        more = f" Even {MAX_GROWTH} times as many rows like these would not settle it."
    waived = (
        f" Its verdict ({check.verdict}) is waived until {check.waiver.expires}: {check.waiver.reason}"
        if check.waiver
        else ""
    )
    return f"{check.reason}.{more}{waived}"


def _figure(check: Check) -> str:
    metric, value = CATALOGUE[check.metric], check.figure.value
    if value is None:
        return f"{check.metric} {UNDEFINED if check.group.n is not None else 'suppressed'}"
    if check.baseline and check.baseline.value is not None:
        return f"{check.metric} {number(metric, value)} (was {number(metric, check.baseline.value)})"
    # 0.7996 must not look like the bound 0.8 that it misses.
    edges = [edge for edge in (check.bound.min, check.bound.max) if edge is not None and edge != value]
    digits = next(
        (d for d in range(6) if all(number(metric, value, d) != number(metric, edge, d) for edge in edges)), 6
    )
    is_beyond = not check.bound.holds(value, value)
    limits = interval(metric, check.adjusted if is_beyond else check.figure)
    adjusted = "adjusted: " * (is_beyond and check.adjusted != check.figure)
    return f"{check.metric} {number(metric, value, digits)}" + (f" ({adjusted}{limits})" if limits else "")


def _bound(check: Check) -> str:
    """In the figure's own unit."""
    scale, unit = (100, "%") if is_percentage(CATALOGUE[check.metric]) else (1, "")
    low, high = (None if edge is None else f"{edge * scale:.6g}{unit}" for edge in (check.bound.min, check.bound.max))
    if low is None or high is None:
        return f"at most {high}" if low is None else f"at least {low}"
    return f"{low} to {high}"
