from typing import Unpack

from fairaudit.api.options import Data, Options
from fairaudit.api.session import Opened, prepared
from fairaudit.audit.catalogue import find_metrics
from fairaudit.config.load import ConfigSource, load_config
from fairaudit.models.evaluation import describe_inputs, evaluate_predictions, holdout_predictions
from fairaudit.models.experiment import Experiment
from fairaudit.models.result import NamedEvaluation
from fairaudit.progress import Progress, silent
from fairaudit.reporting.reports import EvaluateReport


def evaluate(
    data: Data = None,
    *,
    config: ConfigSource = None,
    holdout_data: Data = None,
    progress: Progress = silent,
    **options: Unpack[Options],
) -> EvaluateReport:
    """Train each of `models` (names, or unfitted scikit-learn classifiers) and audit it on held-out rows."""
    with prepared(data, holdout_data, load_config(config, options), "evaluate") as (session, experiment):
        return evaluate_prepared(session, experiment, progress)


def evaluate_prepared(session: Opened, experiment: Experiment, progress: Progress) -> EvaluateReport:
    models = []
    for name, predictions in holdout_predictions(
        experiment, experiment.training.features, experiment.training.label, progress
    ):
        tested = evaluate_predictions(experiment.holdout, predictions, experiment.config)
        models.append(
            NamedEvaluation(name=name, performance=tested.performance, mean_gaps=tested.mean_gaps, audit=tested.audit)
        )
    return EvaluateReport(
        source=session.source.name,
        rows=experiment.rows,
        notes=tuple(experiment.training_table.notes),
        shown_metrics=tuple(find_metrics(experiment.config.metrics)),
        inputs=describe_inputs(experiment),
        models=tuple(models),
    )
