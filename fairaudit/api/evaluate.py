"""The command `evaluate`: trains the listed models, and audits them on held-out rows."""

from typing import Unpack

from msgspec.structs import asdict

from fairaudit.api.experiment import PreparedExperiment, prepare
from fairaudit.api.finish import finish
from fairaudit.api.folds import pooling_note, with_folds
from fairaudit.api.keywords import EvaluateOptions
from fairaudit.api.opening import open_data
from fairaudit.api.request import Request, read_request
from fairaudit.api.types import Data
from fairaudit.audit.catalogue import find_metrics, require_computed
from fairaudit.audit.paired.compare import compare_models
from fairaudit.config.load import ConfigSource
from fairaudit.data.roles import WEIGHT
from fairaudit.models.cross_validation import judged_rows, own_training_sets, pooled_predictions
from fairaudit.models.evaluation import evaluate_predictions, model_observations
from fairaudit.models.input_checks import model_tie_checks
from fairaudit.models.inputs import listed_models_inputs
from fairaudit.models.other_readings import checks_with_readings
from fairaudit.models.result import Evaluation, NamedEvaluation
from fairaudit.progress import Progress, silent
from fairaudit.reporting.reports import EvaluateReport, RebalanceReport


def evaluate(
    data: Data = None, *, config: ConfigSource = None, progress: Progress = silent, **options: Unpack[EvaluateOptions]
) -> EvaluateReport:
    """Train each of `models` (names, or unfitted scikit-learn classifiers) and audit it on held-out rows."""
    return execute(read_request("evaluate", data, config, options), progress)


def execute(request: Request, progress: Progress = silent) -> EvaluateReport:
    """Carry out a request for `evaluate`."""
    request = with_folds(request)
    with open_data(request) as opened:
        ready = prepare(opened, takes_folds=True)
    report = evaluate_prepared(ready, progress)
    if "metrics" in request.given:
        require_computed(request.config.metrics, *report.audits().values())
    return finish(report, request)


def evaluate_prepared(ready: PreparedExperiment, progress: Progress) -> EvaluateReport:
    """Train and test the models of an experiment that is in memory."""
    experiment = ready.experiment
    shown = find_metrics(experiment.config.metrics)
    if experiment.training_weights is not None:
        experiment.training_table.note("weights", f"The models are trained with the weights in {WEIGHT}.", WEIGHT)
    rows, trained_on = judged_rows(experiment), own_training_sets(experiment)
    predicted = pooled_predictions(experiment, trained_on, progress)
    observed = {name: model_observations(rows, each, experiment.config) for name, each in predicted.items()}
    models = [
        _named(name, evaluate_predictions(rows, predictions, experiment.config, experiment.references))
        for name, predictions in predicted.items()
    ]
    audits = {model.name: model.judged_audit for model in models}
    return EvaluateReport(
        source=ready.name,
        rows=experiment.rows,
        notes=(pooling_note(len(experiment.folds)),) if experiment.folds else (),
        input_checks=checks_with_readings(experiment, audits, trained_on, progress)
        + model_tie_checks({model.name: model for model in models}, experiment.config),
        shown_metrics=tuple(shown),
        provenance=ready.provenance(),
        inputs=listed_models_inputs(experiment),
        models=tuple(models),
        model_comparisons=compare_models(observed, experiment.config),
    )


def evaluation_before(report: RebalanceReport) -> EvaluateReport:
    """The report of `evaluate`, taken from a rebalancing that has already tested the unchanged data."""
    return EvaluateReport(
        source=report.source,
        rows=report.rows,
        shown_metrics=report.shown_metrics,
        provenance=report.provenance,
        inputs=report.inputs,
        models=tuple(_named(model.name, model.before) for model in report.models),
    )


def _named(name: str, tested: Evaluation) -> NamedEvaluation:
    return NamedEvaluation(name=name, **asdict(tested))
