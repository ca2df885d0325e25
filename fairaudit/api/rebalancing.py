from collections.abc import Callable
from functools import cached_property
from typing import Any, Unpack

import narwhals as nw
import polars as pl

from fairaudit.api.opening import Prepared, prepared
from fairaudit.api.options import Data, Options
from fairaudit.api.returned_frames import frame_like
from fairaudit.audit.catalogue import find_metrics
from fairaudit.config.load import ConfigSource, load_config
from fairaudit.config.schema import Config, Rebalance
from fairaudit.data.loading import ORIGIN
from fairaudit.data.roles import SYNTHETIC, WEIGHT
from fairaudit.data.steps import synthetic_rows
from fairaudit.data.table import Table
from fairaudit.data.writing import check_outputs, write_tables
from fairaudit.errors import FairauditError
from fairaudit.mitigation.cells import cell_notes, describe_cells, divide_into_cells, with_resampling
from fairaudit.mitigation.outputs import rebalance_paths
from fairaudit.mitigation.plans import fillable
from fairaudit.mitigation.proof import describe_target, prove
from fairaudit.mitigation.result import BeforeAfter
from fairaudit.mitigation.strategies import Change, apply_strategy
from fairaudit.models.evaluation import describe_inputs
from fairaudit.progress import Progress, silent
from fairaudit.reporting.reports import RebalanceReport
from fairaudit.reporting.suppression import suppress
from fairaudit.synthesis.generators import check_generator
from fairaudit.synthesis.quality import measure_quality
from fairaudit.synthesis.rows import open_workshop


class Rebalanced:
    """The `report`, and the rows: `data` to train on, the real `holdout`, and the real rows that a subset `left_out`.

    They are pandas, unless given Polars.
    """

    def __init__(
        self, report: RebalanceReport, data: Callable[[], Any], holdout: Callable[[], Any], left_out: Callable[[], Any]
    ) -> None:
        self.report = report
        self._data, self._holdout, self._left_out = data, holdout, left_out

    @cached_property
    def data(self) -> Any:
        return self._data()

    @cached_property
    def holdout(self) -> Any:
        return self._holdout()

    @cached_property
    def left_out(self) -> Any:
        return self._left_out()

    def __str__(self) -> str:
        return str(self.report)


def rebalance(
    data: Data = None,
    *,
    config: ConfigSource = None,
    holdout_data: Data = None,
    dry_run: bool = False,
    progress: Progress = silent,
    **options: Unpack[Options],
) -> Rebalanced:
    """Add synthetic rows to the training rows, and test every model before and after on the same real holdout.

    Files are written only if `output` is set. A `dry_run` gives the plan, and leaves the holdout unscored.
    """
    settings = load_config(config, options)
    check_rebalance(settings, [data, holdout_data, config])
    ready = prepared(data, holdout_data, settings, "rebalance")
    report, change = rebalance_prepared(ready, progress, dry_run=dry_run)
    experiment = ready.experiment
    origins = [table.raw[ORIGIN].to_numpy() for table in (experiment.training_table, experiment.holdout_table)]
    is_split = holdout_data is None and settings.holdout.path is None
    if settings.count and nw.dependencies.is_pandas_dataframe(data):
        data = None  # Its rows were repeated, so they are no longer the caller's own.
    return Rebalanced(
        suppress(report, settings.suppress_below),
        lambda: frame_like(data, change.table().rename(ready.original), origins[0][change.kept_rows]),
        lambda: frame_like(
            data, _real_rows(ready, experiment.holdout_table), origins[1] if is_split else origins[1][:0]
        ),
        lambda: frame_like(data, _left_out(ready, change), origins[0][change.left_out_rows]),
    )


def check_rebalance(config: Config, inputs: list[Any]) -> None:
    check_outputs(rebalance_paths(config.rebalance), [*inputs, *config.input_paths()])
    check_generator((config.rebalance or Rebalance()).generator)


def rebalance_prepared(
    ready: Prepared, progress: Progress, *, dry_run: bool = False, proof_only: bool = False
) -> tuple[RebalanceReport, Change]:
    """With `proof_only`, no rows are written and their quality is not measured."""
    experiment = ready.experiment
    if synthetic_rows(experiment.training_table).any() or WEIGHT in experiment.columns:
        raise FairauditError(f"{ready.name} has synthetic rows or weights already.", "Rebalance the original data.")
    settings = experiment.config.rebalance or Rebalance()
    cells = divide_into_cells(experiment.training)
    workshop = open_workshop(experiment, cells.of_row)
    change = apply_strategy(workshop, cells, settings, progress, plan_only=dry_run)
    described = describe_cells(cells, change.wanted, fillable(cells, change.wanted))
    described = with_resampling(described, cells, change.kept, change.weights)
    models: tuple[BeforeAfter, ...] = ()
    target = quality = None
    if not dry_run:
        models, target = prove(experiment, change, settings.chosen_target, progress)
    elif change.found and settings.chosen_target:
        target = describe_target(change, settings.chosen_target, change.found.goal, None)
    if change.maker and not dry_run and not proof_only:
        progress("Measuring the quality of the rows")
        quality = measure_quality(workshop, change.donors, *change.maker, cells.locate(experiment.holdout))
    paths = rebalance_paths(settings) if not proof_only and not dry_run else []
    if paths:
        progress(f"Writing {paths[0]}")
        tables = [change.table().rename(ready.original), _real_rows(ready, experiment.holdout_table)]
        tables += [_left_out(ready, change)] if change.kept is not None else []
        write_tables(dict(zip(paths, tables, strict=True)), ready.separator)
    report = RebalanceReport(
        source=ready.name,
        rows=experiment.rows,
        notes=(*experiment.training_table.notes, *cell_notes(described, len(experiment.training)), *workshop.notes()),
        strategy=settings.chosen_strategy,
        generator={"reweigh": "none", "diverse_subset": "none", "latent": "copy"}.get(
            settings.chosen_strategy, settings.generator.name
        ),
        inputs=describe_inputs(experiment),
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
        dry_run=dry_run,
        output=paths[0] if paths else None,
        holdout_output=paths[1] if paths else None,
        left_out_output=paths[2] if paths[2:] else None,
    )
    return report, change


def _real_rows(ready: Prepared, table: Table) -> pl.DataFrame:
    columns = [column for column in ready.experiment.columns if column != SYNTHETIC]
    return table.raw.select(columns).rename(ready.original)


def _left_out(ready: Prepared, change: Change) -> pl.DataFrame:
    return _real_rows(ready, ready.experiment.training_table.take(change.left_out_rows))
