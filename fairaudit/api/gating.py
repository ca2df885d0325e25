from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Unpack

from msgspec.structs import replace

from fairaudit.api.measuring import measure_opened
from fairaudit.api.opening import opened, prepared, require_roles
from fairaudit.api.options import Data, Options
from fairaudit.api.provenance import provenance
from fairaudit.audit.catalogue import find_metric
from fairaudit.config.load import ConfigSource, load_config
from fairaudit.config.schema import Config, Rule
from fairaudit.data.hashing import hash_in_background
from fairaudit.errors import FairauditError
from fairaudit.gating.baseline import uncompared
from fairaudit.gating.checks import overall_verdict, read_rules, run_checks
from fairaudit.gating.incomplete import dropped_too_many
from fairaudit.gating.result import in_order
from fairaudit.gating.waivers import apply_waivers
from fairaudit.progress import Progress, silent
from fairaudit.reporting.reports import ExplainReport, GateReport, Input, ProxiesReport, Report
from fairaudit.reporting.saved import load_report
from fairaudit.reporting.suppression import suppress


class Saved(NamedTuple):
    report: Report
    input: Input


def gate(
    data: "Data | Report" = None,
    *,
    config: ConfigSource = None,
    predictions_data: Data = None,
    allow_pickle: bool = False,
    min_di: float | None = None,
    progress: Progress = silent,
    **options: Unpack[Options],
) -> GateReport:
    """Judge `data`, which may be a report or a saved one, against the rules.

    Without `data`, judge the config's models on the holdout, after its `rebalance`; or its data, if it has neither.
    """
    settings = with_min_di(load_config(config, options), min_di)
    baseline = read_gate(settings)
    if isinstance(data, str | PathLike) and Path(data).suffix.lower() == ".json":
        saved = _open_saved(str(data))
        _require_declared(saved.report, settings)
        judged = judge_report(saved.report, settings, baseline, saved.input)
    elif isinstance(data, Report):
        _require_declared(data, settings)
        judged = judge_report(data, settings, baseline)
    elif data is None and settings.trains and not settings.model_file:
        judged = judge_report(_test_models(settings, progress), settings, baseline)
    else:
        require_roles(settings, "gate", trains=False)
        with opened(data, settings, predictions_data, allow_pickle=allow_pickle) as bound:
            judged = judge_report(measure_opened(bound, may_guess=False), settings, baseline)
    return suppress(judged, settings.suppress_below)


def _test_models(config: Config, progress: Progress) -> Report:
    if config.prediction or config.score:
        raise FairauditError(
            "The config names decisions in the data and also models to train, and a gate judges only one of the two.",
            "To judge the decisions, give the data as an argument. For the models, remove prediction and score.",
        )
    from fairaudit.api.evaluating import evaluate_prepared
    from fairaudit.api.rebalancing import rebalance_prepared

    ready = prepared(None, None, config, "gate")
    return (
        rebalance_prepared(ready, progress, proof_only=True)[0]
        if config.rebalance
        else evaluate_prepared(ready, progress)
    )


def with_min_di(config: Config, min_di: float | None) -> Config:
    """The shorthand bounds every group. It takes the place of a rule that does the same, and leaves the others."""
    if min_di is None:
        return config
    rules = list(config.gate)
    for at, rule in enumerate(rules):
        if find_metric(rule.metric).name == "disparate_impact" and not rule.groups and not rule.attributes:
            rules[at] = replace(rule, min=min_di)
            break
    else:
        rules.append(Rule("disparate_impact", min=min_di))
    return load_config(config, {"gate": rules})


def read_gate(config: Config) -> Saved | None:
    """Check the rules and waivers and open the baseline, before any long work."""
    read_rules(config.gate)
    for waiver in config.waivers:
        find_metric(waiver.metric)
    return _open_saved(config.baseline) if config.baseline else None


def _open_saved(path: str) -> Saved:
    return Saved(load_report(path), Input(path, hash_in_background(Path(path))()))


def judge_report(report: Report, config: Config, baseline: Saved | None, saved_as: Input | None = None) -> GateReport:
    _require_evidence(report)
    if baseline:
        _require_evidence(baseline.report)
    audits = report.audits()
    is_incomplete = dropped_too_many(report.rows, report.provenance.config.get("preprocessing", ()))
    checks = run_checks(audits, config, baseline.report.audits() if baseline else None, is_incomplete=is_incomplete)
    checks, notes = apply_waivers(checks, config.waivers, datetime.now(UTC).date())
    if baseline:
        notes += uncompared(audits, baseline.report.audits())
    verdict, allows_inconclusive = overall_verdict(checks), config.policy.inconclusive == "allow"
    if all(check.figure.value is None and not check.waiver for check in checks):
        allows_inconclusive = False  # Not one figure could be checked, and such a run never passes.
    inputs = [*report.provenance.inputs, *filter(None, [saved_as, baseline and baseline.input])]
    made = provenance(config, inputs)
    return GateReport(
        source=report.source,
        rows=report.rows,
        notes=(*report.notes, *notes),
        shown_metrics=report.shown_metrics,
        provenance=replace(made, versions=report.provenance.versions | made.versions),
        verdict=verdict,
        passed=verdict == "pass" or (verdict == "inconclusive" and allows_inconclusive),
        allows_inconclusive=allows_inconclusive,
        judged=report.subject + (f", as saved in {saved_as.name}" if saved_as else ""),
        checks=in_order(checks),
        judged_audits={name or "": audit for name, audit in audits.items()},
    )


def _require_declared(report: Report, config: Config) -> None:
    from fairaudit.gating.declared import require_declared

    _require_evidence(report)
    audits, made_with = list(report.audits().values()), report.provenance.config
    require_declared(audits, made_with, config, of_models=report.rows.holdout is not None)


def _require_evidence(report: Report) -> None:
    if report.assumed:
        raise FairauditError(
            f"The report on {report.source} rests on guesses, and a gate never acts on one. {' '.join(report.assumed)}",
            "Make the report again with those flags.",
        )
    if report.suppressed_below:
        raise FairauditError("A report whose small groups are suppressed cannot be judged.", "Use the full report.")
    if isinstance(report, ProxiesReport | ExplainReport):
        raise FairauditError("A diagnosis holds no audit to judge.", "Use a report of measure, evaluate or run.")
    if not report.audits():
        raise FairauditError("The report is a dry run, with no held-out figures.", "Make it again without --dry-run.")
