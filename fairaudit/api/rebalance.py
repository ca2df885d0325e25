"""The command `rebalance`: changes the training rows, and tests the effect on real held-out rows."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, Unpack

import narwhals as nw
import polars as pl
from msgspec.structs import replace

from fairaudit.api.experiment import PreparedExperiment, prepare
from fairaudit.api.finish import finish
from fairaudit.api.folds import pooling_note, procedure_note, with_folds
from fairaudit.api.keywords import RebalanceOptions
from fairaudit.api.opening import open_data
from fairaudit.api.request import Request, read_request
from fairaudit.api.returned_frames import frame_like
from fairaudit.api.types import Data
from fairaudit.audit.catalogue import find_metrics
from fairaudit.audit.outcome_checks import DECISIONS
from fairaudit.audit.result import ReportedCheck
from fairaudit.config.load import ConfigSource
from fairaudit.config.schema import Rebalance
from fairaudit.data.loading import ORIGIN
from fairaudit.data.preprocessing import synthetic_rows
from fairaudit.data.roles import SYNTHETIC, WEIGHT
from fairaudit.data.table import Table
from fairaudit.errors import FairauditError
from fairaudit.gating.input_checks import Audits, settle
from fairaudit.io.writing import write_tables
from fairaudit.mitigation.before_after import describe_target, evaluate_change
from fairaudit.mitigation.cells import cell_notes, describe_cells, with_resampling
from fairaudit.mitigation.outputs import RebalancePaths, earlier_holdout, planned_paths
from fairaudit.mitigation.procedure import (
    AppliedStrategy,
    apply_to_splits,
    apply_to_training,
    first_quality,
    predict_before_and_after,
)
from fairaudit.mitigation.result import BeforeAfter
from fairaudit.mitigation.strategies import TrainingChange, fillable
from fairaudit.mitigation.verdict import judge_target
from fairaudit.models.cross_validation import judged_rows
from fairaudit.models.experiment import Experiment
from fairaudit.models.input_checks import TrainingSet, model_checks, model_tie_checks
from fairaudit.models.inputs import listed_models_inputs
from fairaudit.models.other_readings import checks_with_readings
from fairaudit.progress import Progress, silent
from fairaudit.reporting.reports import RebalanceReport
from fairaudit.synthesis.generators import check_generator
from fairaudit.synthesis.training_constraints import described_constraints


class Rebalanced:
    """The result of `rebalance`: its `report`, and the rows.

    The rows are pandas frames, unless Polars was given. Each is built when it is first read.
    """

    def __init__(
        self, report: RebalanceReport, data: Callable[[], Any], holdout: Callable[[], Any], left_out: Callable[[], Any]
    ) -> None:
        self.report = report
        self._data, self._holdout, self._left_out = data, holdout, left_out

    @cached_property
    def data(self) -> Any:
        """The rows to train on, with the synthetic ones marked in `_synthetic`."""
        return self._data()

    @cached_property
    def holdout(self) -> Any:
        """The real rows that no model or generator saw. With `folds` there are none."""
        return self._holdout()

    @cached_property
    def left_out(self) -> Any:
        """The real training rows that a subset leaves out."""
        return self._left_out()

    def __bool__(self) -> bool:
        """False if the target was not met."""
        return self.report.exit_code == 0

    def __str__(self) -> str:
        return str(self.report)


def rebalance(
    data: Data = None, *, config: ConfigSource = None, progress: Progress = silent, **options: Unpack[RebalanceOptions]
) -> Rebalanced:
    """Add synthetic rows to the training rows, and test every model before and after on the same real holdout.

    Files are written only if `output` is set. A `dry_run` gives the plan, and leaves the holdout unscored. With
    `folds`, the procedure is cross-validated, and the result is made from all real rows.
    """
    request = read_request("rebalance", data, config, options)
    ready, report, change = _rebalance(request, progress)
    settings, data = request.config, request.data
    experiment = ready.experiment
    training_origins = experiment.training_table.raw[ORIGIN].to_numpy()
    holdout_origins = experiment.holdout_table.raw[ORIGIN].to_numpy()
    if request.call.holdout_data is not None or settings.holdout.path is not None:
        holdout_origins = holdout_origins[:0]  # These rows do not come from the caller's frame.
    if settings.count and nw.dependencies.is_pandas_dataframe(data):
        data = None  # Its rows were repeated, so they are no longer the caller's own.
    return Rebalanced(
        report,
        lambda: frame_like(data, change.table().rename(ready.original), training_origins[change.kept_rows]),
        lambda: frame_like(data, _real_rows(ready, experiment.holdout_table), holdout_origins),
        lambda: frame_like(data, _left_out(ready, change), training_origins[change.left_out_rows]),
    )


def execute(request: Request, progress: Progress = silent) -> RebalanceReport:
    """Carry out a request for `rebalance` from the command line, where rows that are not written are lost."""
    report = _rebalance(request, progress)[1]
    if report.output or report.dry_run:
        return report
    return replace(report, notes=(*report.notes, "No rows were written. Add --output FILE to keep them."))


def _rebalance(request: Request, progress: Progress) -> tuple[PreparedExperiment, RebalanceReport, TrainingChange]:
    request = with_folds(request)
    check_generator((request.config.rebalance or Rebalance()).generator)
    with open_data(request) as opened:
        ready = prepare(opened, takes_folds=True)
    report, change = rebalance_prepared(ready, progress, dry_run=request.call.dry_run)
    return ready, finish(report, request), change


def rebalance_prepared(
    ready: PreparedExperiment, progress: Progress, *, dry_run: bool = False, evaluation_only: bool = False
) -> tuple[RebalanceReport, TrainingChange]:
    """Rebalance an experiment that is in memory, and test its models before and after.

    With `evaluation_only`, no rows are written and their quality is not measured.
    """
    experiment = ready.experiment
    if synthetic_rows(experiment.training_table).any() or WEIGHT in experiment.columns:
        raise FairauditError(f"{ready.name} has synthetic rows or weights already.", "Rebalance the original data.")
    settings = experiment.config.rebalance or Rebalance()
    applied = apply_to_training(experiment, settings, progress, plan_only=dry_run)
    cells, change = applied
    described = describe_cells(cells, change.wanted, fillable(cells, change.wanted))
    described = with_resampling(described, cells, change.kept, change.weights)
    models: tuple[BeforeAfter, ...] = ()
    target = quality = None
    trained_on: Sequence[TrainingSet] = ()
    by_split: Sequence[AppliedStrategy] = ()
    if not dry_run:
        by_split = apply_to_splits(experiment, applied, settings, progress)
        before, after, trained_on = predict_before_and_after(experiment, by_split, progress)
        judged = dataclasses.replace(experiment, holdout=judged_rows(experiment))
        models, target = evaluate_change(judged, change, settings.chosen_target, before, after)
        quality = None if evaluation_only else first_quality(by_split, progress)
    elif change.found and settings.chosen_target:
        target = describe_target(change, settings.chosen_target, change.found.constraints, None)
    paths = RebalancePaths()
    if not evaluation_only and not dry_run:
        paths = planned_paths(settings, has_folds=bool(experiment.folds))
        _write(ready, change, paths, progress)
    on_cells = cell_notes(described, len(experiment.training))
    report = RebalanceReport(
        source=ready.name,
        rows=experiment.rows,
        input_checks=_input_checks(experiment, trained_on, models, progress),
        notes=(*(each.text for each in on_cells), *(() if change.weights is not None else change.context.notes())),
        note_subjects=tuple(on_cells),
        strategy=settings.chosen_strategy,
        form=settings.form if "form" in settings.strategy_entry.options else "rows",
        weighted_rows=None if change.weights is None else int((change.weights != 1).sum()),
        generator=settings.strategy_entry.generator_name(settings.generator.name),
        inputs=listed_models_inputs(experiment),
        provenance=ready.provenance(),
        shown_metrics=tuple(find_metrics(experiment.config.metrics)),
        synthetic_rows=sum(cell.synthetic for cell in described),
        left_out_rows=len(change.left_out_rows),
        diversity=change.diversity,
        cells=described,
        models=models,
        target_met=all(model.target_met for model in models) if models and target else None,
        target=target,
        quality=quality,
        constraints=described_constraints(change.context.constraints) if change.generator else (),
        dry_run=dry_run,
        output=paths.output,
        holdout_output=paths.holdout,
        left_out_output=paths.left_out,
    )
    return replace(report, notes=(*_notes_on_folds(report, by_split), *report.notes)), change


def _write(ready: PreparedExperiment, change: TrainingChange, paths: RebalancePaths, progress: Progress) -> None:
    if not paths.output:
        return
    progress(f"Writing {paths.output}")
    tables = {paths.output: change.table().rename(ready.original)}
    if paths.holdout:
        tables[paths.holdout] = _real_rows(ready, ready.experiment.holdout_table)
    if paths.left_out:
        tables[paths.left_out] = _left_out(ready, change)
    write_tables(tables, ready.text_form)


def _notes_on_folds(report: RebalanceReport, by_split: Sequence[AppliedStrategy]) -> Iterator[str]:
    if not (folds := report.rows.folds):
        return
    yield procedure_note(folds, is_unchanged=not by_split, is_dry_run=report.dry_run)
    if unchanged := sum(change.is_empty for _, change in by_split):
        yield f"In {unchanged} of the {folds} folds the strategy changed nothing, although on all real rows it does."
    if report.models:
        yield pooling_note(folds)
    if report.quality:
        yield "Quality needs held-out rows, so its figures are for the synthetic rows of one fold."
    if report.output and (earlier := earlier_holdout(report.output)):
        yield f"{earlier} is not from this run. Do not test on it: its rows may now be among the training rows."


def _input_checks(
    experiment: Experiment, trained_on: Sequence[TrainingSet], models: tuple[BeforeAfter, ...], progress: Progress
) -> tuple[ReportedCheck, ...]:
    """The experiment's input checks. One is settled if the target is met under its other readings too."""
    if not models:
        return model_checks(experiment, {})
    config = experiment.config
    audits = {model.name: model.after.judged_audit for model in models}
    checks = checks_with_readings(experiment, audits, trained_on, progress)
    checks += model_tie_checks({model.name: model.after for model in models}, config)
    if not (target := (config.rebalance or Rebalance()).chosen_target):
        return checks

    def is_met(audits: Audits) -> bool:
        return all(judge_target(audit, target, config.policy).met for audit in audits.values())

    own: Audits = dict(audits.items())
    return settle(checks, own, lambda other: is_met(other) and is_met(own), DECISIONS)


def _real_rows(ready: PreparedExperiment, table: Table) -> pl.DataFrame:
    columns = [column for column in ready.experiment.columns if column != SYNTHETIC]
    return table.raw.select(columns).rename(ready.original)


def _left_out(ready: PreparedExperiment, change: TrainingChange) -> pl.DataFrame:
    return _real_rows(ready, ready.experiment.training_table.take(change.left_out_rows))
