from collections.abc import Mapping
from typing import Unpack

from msgspec.structs import replace

from fairaudit.api.measuring import measure_opened
from fairaudit.api.options import Data, Options
from fairaudit.api.session import opened, require_roles
from fairaudit.audit.result import Audit
from fairaudit.config.load import ConfigSource, load_config
from fairaudit.config.schema import Config, Rule
from fairaudit.gating.checks import overall_verdict, read_rules, run_checks
from fairaudit.progress import Progress, silent
from fairaudit.reporting.reports import GateReport, Report


def gate(
    data: Data = None,
    *,
    config: ConfigSource = None,
    predictions_data: Data = None,
    min_di: float | None = None,
    progress: Progress = silent,
    **options: Unpack[Options],
) -> GateReport:
    """Judge the data against the rules; without `data`, judge the config's models on the holdout."""
    settings = with_min_di(load_config(config, options), min_di)
    read_rules(settings.gate)
    require_roles(settings, "gate", trains=False)
    with opened(data, settings, predictions_data) as session:
        measured = measure_opened(session, may_guess=False)
    return judge_report(measured, measured.audits(), "the data", settings)


def with_min_di(config: Config, min_di: float | None) -> Config:
    """The shorthand takes the place of the config's bounds on disparate impact, and leaves its other rules."""
    if min_di is None:
        return config
    rules = [replace(rule, min=min_di) if rule.metric == "disparate_impact" else rule for rule in config.gate]
    if not any(rule.metric == "disparate_impact" for rule in rules):
        rules.append(Rule("disparate_impact", min=min_di))
    return load_config(config, {"gate": rules})


def judge_report(report: Report, audits: Mapping[str | None, Audit], judged: str, config: Config) -> GateReport:
    checks = run_checks(audits, config.gate, config.policy)
    verdict = overall_verdict(checks)
    return GateReport(
        source=report.source,
        rows=report.rows,
        notes=report.notes,
        verdict=verdict,
        passed=verdict == "pass" or (verdict == "inconclusive" and config.policy.inconclusive == "allow"),
        judged=judged,
        checks=checks,
    )
