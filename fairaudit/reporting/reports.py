"""What each command returns. These structs are also the JSON reports."""

from typing import Any

import msgspec

from fairaudit.audit.ll144 import Summary
from fairaudit.audit.result import Audit, Result, Rows
from fairaudit.gating.result import Check, Verdict
from fairaudit.mitigation.result import BeforeAfter, Cell, TargetResult
from fairaudit.models.result import Inputs, NamedEvaluation
from fairaudit.synthesis.result import Quality

SCHEMA_VERSION = 1


class Report(Result, frozen=True, kw_only=True, tag_field="command"):
    """`assumed` lists what was guessed, and `notes` what was merged, skipped or otherwise worth knowing."""

    schema_version: int = SCHEMA_VERSION
    source: str
    rows: Rows
    assumed: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    shown_metrics: tuple[str, ...] = ()

    @property
    def exit_code(self) -> int:
        return 0

    def to_dict(self) -> dict[str, Any]:
        return msgspec.json.decode(self.to_json())

    def to_json(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self), indent=1).decode() + "\n"

    def __str__(self) -> str:
        from fairaudit.reporting.terminal import render_terminal

        return render_terminal(self)


class MeasureReport(Report, frozen=True, kw_only=True, tag="measure"):
    """With several prediction columns, `predictions` has an audit of each. With a funnel, `audit` is the overall one."""

    audit: Audit
    predictions: dict[str, Audit] = {}  # noqa: RUF012
    stages: dict[str, Audit] = {}  # noqa: RUF012
    ll144: Summary | None = None

    def audits(self) -> dict[str | None, Audit]:
        """Each set of decisions, by name."""
        return {**self.predictions} or {None: self.audit, **self.stages}


class EvaluateReport(Report, frozen=True, kw_only=True, tag="evaluate"):
    inputs: Inputs
    models: tuple[NamedEvaluation, ...]


class RebalanceReport(Report, frozen=True, kw_only=True, tag="rebalance"):
    strategy: str
    generator: str
    inputs: Inputs
    cells: tuple[Cell, ...]
    models: tuple[BeforeAfter, ...]
    target_met: bool | None
    target: TargetResult | None
    quality: Quality | None
    dry_run: bool
    output: str | None = None
    holdout_output: str | None = None

    @property
    def exit_code(self) -> int:
        return int(self.target_met is False)


class GateReport(Report, frozen=True, kw_only=True, tag="gate"):
    """`judged` says what the checks were made on. `passed` is whether the build may go on, under the policy."""

    verdict: Verdict
    passed: bool
    judged: str
    checks: tuple[Check, ...]

    @property
    def exit_code(self) -> int:
        return 0 if self.passed else 1 if self.verdict == "fail" else 3
