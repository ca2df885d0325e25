"""The sections of a gate's report."""

from collections import Counter
from collections.abc import Iterator

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.gating.result import Bound, Check, Side, Verdict
from fairaudit.reporting.blocks import Block, Paragraph, Tone
from fairaudit.reporting.reports import GateReport
from fairaudit.reporting.words import UNDEFINED, interval, number, plural, series

TONES: dict[Verdict, Tone] = {"pass": "good", "fail": "bad", "inconclusive": "unsure"}
PAST_TENSE: dict[Verdict, str] = {"fail": "failed", "inconclusive": "inconclusive", "pass": "passed"}
MOST_PASSES = 50


def gate_findings(report: GateReport) -> Iterator[Paragraph]:
    counts = Counter(check.verdict for check in report.checks)
    tally = series([f"{counts[verdict]:,} {word}" for verdict, word in PAST_TENSE.items() if counts[verdict]])
    allowed = " The policy lets inconclusive checks through." * (report.passed and report.verdict != "pass")
    yield Paragraph(
        f"{report.verdict.upper()}. Of {plural(len(report.checks), 'check')} on {report.judged}: {tally}.{allowed}",
        TONES[report.verdict],
    )


def gate_details(report: GateReport) -> Iterator[Block]:
    open_checks = sum(check.verdict != "pass" for check in report.checks)
    for check in report.checks[: open_checks + MOST_PASSES]:
        yield Paragraph(f"{check.verdict.upper()} {check_line(check)}", TONES[check.verdict])
    if (hidden := len(report.checks) - open_checks - MOST_PASSES) > 0:
        yield Paragraph(f"{plural(hidden, 'more check')} passed; the JSON report has them.", "quiet")


def check_line(check: Check) -> str:
    """The group, the counts, the figure, the bound and the reason."""
    against = f" v {check.against.name} ({_counts(check.against)})" if check.against else ""
    more = f" About {plural(check.more_rows, 'more row')} like these would settle it." if check.more_rows else ""
    return (
        f"{f'{check.model}, ' if check.model else ''}{check.subject} ({_counts(check.group)}){against}: "
        f"{check.metric} {_figure(check)}, bound {_bound(check.bound)}; {check.reason}.{more}"
    )


def _counts(side: Side) -> str:
    return f"n={side.n:,}" if side.hits is None else f"{side.hits:,}/{side.among:,}"


def _figure(check: Check) -> str:
    metric, value = CATALOGUE[check.metric], check.figure.value
    if value is None:
        return UNDEFINED
    # 0.7996 must not look like the bound 0.8 that it misses.
    edges = [edge for edge in (check.bound.min, check.bound.max) if edge is not None and edge != value]
    digits = next(
        (d for d in range(6) if all(number(metric, value, d) != number(metric, edge, d) for edge in edges)), 6
    )
    is_beyond = not check.bound.holds(value, value)
    limits = interval(metric, check.adjusted if is_beyond else check.figure)
    adjusted = "adjusted: " * (is_beyond and check.adjusted != check.figure)
    return number(metric, value, digits) + (f" ({adjusted}{limits})" if limits else "")


def _bound(bound: Bound) -> str:
    if bound.min is None or bound.max is None:
        return f"at most {bound.max:.6g}" if bound.min is None else f"at least {bound.min:.6g}"
    return f"{bound.min:.6g} to {bound.max:.6g}"
