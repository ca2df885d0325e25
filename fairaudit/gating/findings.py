"""The finding of a gate: its verdict, and how its checks came out."""

from collections import Counter
from collections.abc import Sequence

from fairaudit.audit.findings.result import Finding, Severity
from fairaudit.audit.result import ReportedCheck
from fairaudit.gating.result import Check, Verdict

SEVERITIES: dict[Verdict, Severity] = {"pass": "good", "fail": "bad", "inconclusive": "unsure"}


class GateVerdict(Finding, frozen=True, kw_only=True, tag="gate_verdict"):
    """A gate's verdict. `checks` counts them by status, and `open_input_checks` has the codes of any doubts."""

    verdict: Verdict
    passed: bool
    checks: dict[str, int]
    open_input_checks: tuple[str, ...]


def gate_finding(
    verdict: Verdict, checks: Sequence[Check], input_checks: Sequence[ReportedCheck], *, passed: bool
) -> GateVerdict:
    """Sum up a gate's checks."""
    codes = tuple(dict.fromkeys(check.code for check in input_checks if check.is_open))
    return GateVerdict(
        severity=SEVERITIES[verdict],
        verdict=verdict,
        passed=passed,
        checks=count_by_status(checks),
        open_input_checks=codes,
    )


def status_of(check: Check) -> str:
    """A check's verdict, or `waived` or `undecided`."""
    return "waived" if check.waiver else "undecided" if check.undecided else check.verdict


def count_by_status(checks: Sequence[Check]) -> dict[str, int]:
    """How many of the checks have each status."""
    return dict(Counter(map(status_of, checks)))
