from typing import Unpack

import numpy as np
import polars as pl

from fairaudit.api.gating import with_min_di
from fairaudit.api.opening import prepared
from fairaudit.api.options import Data, Options
from fairaudit.comparison.contest import Contest, Entry, methods
from fairaudit.config.load import ConfigSource, load_config
from fairaudit.data.loading import ORIGIN
from fairaudit.data.steps import synthetic_rows
from fairaudit.data.writing import check_outputs, table_suffix, write_tables
from fairaudit.errors import FairauditError
from fairaudit.gating.checks import read_rules
from fairaudit.models.experiment import Experiment
from fairaudit.models.saved import save_model
from fairaudit.progress import Progress, silent
from fairaudit.reporting.reports import CompareReport
from fairaudit.reporting.suppression import suppress

DEFAULT_MIN_DI = 0.8


def compare(
    data: Data = None,
    *,
    config: ConfigSource = None,
    holdout_data: Data = None,
    min_di: float | None = None,
    progress: Progress = silent,
    **options: Unpack[Options],
) -> CompareReport:
    """Try every remedy with every model, and recommend the most accurate one that passes the gate."""
    settings = load_config(config, options)
    settings = with_min_di(settings, min_di or (None if settings.gate else DEFAULT_MIN_DI))
    read_rules(settings.gate)
    methods(settings)
    check_outputs(settings.compare.outputs(), [config, holdout_data, *settings.input_paths(data)])
    if settings.compare.save_predictions:
        table_suffix(settings.compare.save_predictions)
    ready = prepared(
        data, holdout_data, settings, "compare", "--save-predictions" * bool(settings.compare.save_predictions)
    )
    experiment = ready.experiment
    if synthetic_rows(experiment.training_table).any():
        raise FairauditError(f"{ready.name} has synthetic rows already.", "Compare remedies on the original data.")
    contest = Contest(experiment, progress)
    entries = contest.run()
    written = _save(experiment, next((entry for entry in entries if entry.remedy.is_recommended), None))
    report = CompareReport(
        source=ready.name,
        rows=experiment.rows,
        notes=tuple(experiment.training_table.notes),
        provenance=ready.provenance(),
        fitted_rows=len(contest.fitting.training),
        validation_rows=len(contest.validation),
        remedies=tuple(entry.remedy for entry in entries),
        written=written,
    )
    return suppress(report, settings.suppress_below)


def _save(experiment: Experiment, chosen: Entry | None) -> tuple[str, ...]:
    settings, note, written = experiment.config.compare, experiment.training_table.note, []
    if chosen is None or chosen.fitted is None or chosen.predictions is None:
        if settings.outputs():
            note("No remedy is recommended, so nothing was saved.")
        return ()
    classes = experiment.holdout.label.classes.levels
    if settings.save_predictions:
        columns = {
            "_row": experiment.holdout_table.raw[ORIGIN] + 1,
            "prediction": np.array(classes)[chosen.predictions.classes],
        }
        write_tables({settings.save_predictions: pl.DataFrame(columns | {"score": chosen.predictions.score})})
        written.append(settings.save_predictions)
    if settings.save_model and chosen.fitted.plain:
        save_model(settings.save_model, *chosen.fitted.plain, classes, experiment.config)
        written.append(settings.save_model)
    elif settings.save_model:
        note(f"{chosen.remedy.name} is not one plain model, and was not saved. Use --save-predictions.")
    return tuple(written)
