from typing import Unpack

from fairaudit.api.opening import Prepared, prepared
from fairaudit.api.options import Data, Options
from fairaudit.audit.catalogue import find_metrics
from fairaudit.config.load import ConfigSource, load_config
from fairaudit.data.roles import WEIGHT
from fairaudit.data.table import Table
from fairaudit.models.evaluation import describe_inputs, evaluate_predictions, holdout_predictions
from fairaudit.models.result import Evaluation, NamedEvaluation
from fairaudit.progress import Progress, silent
from fairaudit.reporting.reports import EvaluateReport, RebalanceReport
from fairaudit.reporting.suppression import suppress
from fairaudit.stats.arrays import Floats


def evaluate(
    data: Data = None,
    *,
    config: ConfigSource = None,
    holdout_data: Data = None,
    progress: Progress = silent,
    **options: Unpack[Options],
) -> EvaluateReport:
    """Train each of `models` (names, or unfitted scikit-learn classifiers) and audit it on held-out rows."""
    settings = load_config(config, options)
    report = evaluate_prepared(prepared(data, holdout_data, settings, "evaluate"), progress)
    return suppress(report, settings.suppress_below)


def evaluate_prepared(ready: Prepared, progress: Progress) -> EvaluateReport:
    experiment = ready.experiment
    shown = find_metrics(experiment.config.metrics)
    predicted = holdout_predictions(
        experiment,
        experiment.training.features,
        experiment.training.label,
        progress,
        _training_weights(experiment.training_table),
    )
    models = [
        _named(name, evaluate_predictions(experiment.holdout, each, experiment.config)) for name, each in predicted
    ]
    return EvaluateReport(
        source=ready.name,
        rows=experiment.rows,
        notes=tuple(experiment.training_table.notes),
        shown_metrics=tuple(shown),
        provenance=ready.provenance(),
        inputs=describe_inputs(experiment),
        models=tuple(models),
    )


def _training_weights(table: Table) -> Floats | None:
    """Those that the strategy reweigh wrote."""
    if WEIGHT not in table.raw.columns:
        return None
    table.note(f"The models are trained with the weights in {WEIGHT}.")
    return table.numbers(WEIGHT)


def evaluation_before(report: RebalanceReport) -> EvaluateReport:
    """Rebalancing has already tested the models on the data as it is."""
    return EvaluateReport(
        source=report.source,
        rows=report.rows,
        shown_metrics=report.shown_metrics,
        provenance=report.provenance,
        inputs=report.inputs,
        models=tuple(_named(model.name, model.before) for model in report.models),
    )


def _named(name: str, tested: Evaluation) -> NamedEvaluation:
    return NamedEvaluation(name=name, performance=tested.performance, mean_gaps=tested.mean_gaps, audit=tested.audit)
