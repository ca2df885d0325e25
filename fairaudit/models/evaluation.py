"""Audits a model's predictions on real held-out rows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fairaudit.audit.build import build_audit
from fairaudit.audit.contrasts import References, picked_references
from fairaudit.audit.observations import Observations
from fairaudit.audit.result import MetricValue, RowCounts
from fairaudit.config.schema import Config
from fairaudit.data.columns import MISSING, Categories
from fairaudit.data.outcome import Outcome
from fairaudit.models.experiment import EncodedRows, Experiment
from fairaudit.models.features import Matrix
from fairaudit.models.gaps import mean_gap
from fairaudit.models.result import Evaluation, ModelInputs
from fairaudit.models.training import Predictions, model_names, train
from fairaudit.progress import Progress
from fairaudit.stats.arrays import Floats
from fairaudit.stats.paired import accuracy_change, auc_change
from fairaudit.stats.proportions import critical_value

PERFORMANCE = {
    "accuracy": "accuracy",
    "auc": "auc",
    "recall": "true_positive_rate",
    "precision": "precision",
    "false_alarm_rate": "false_positive_rate",
    "selection_rate": "selection_rate",
}
GAPS = ("disparate_impact", "parity_difference", "equal_opportunity_difference", "equalized_odds_difference")
NO_SCORE = MetricValue(None, reason="the model gives no score")


def holdout_predictions(
    experiment: Experiment, matrix: Matrix, label: Outcome, progress: Progress, weights: Floats | None = None
) -> Iterator[tuple[str, Predictions]]:
    """Train each listed model on these rows, and predict the holdout."""
    config = experiment.config
    for name, model in zip(model_names(config.model_list), config.model_list, strict=True):
        progress(f"Training {name} on {len(matrix):,} rows")
        trained = train(model, experiment.features, matrix, label, config.seed, weights)
        if not trained.has_converged:
            experiment.training_table.note(
                "not_converged", f"{name} stopped before it converged; raise max_iter in its params."
            )
        yield name, trained.predict(experiment.holdout.features)


def evaluate_predictions(
    sample: EncodedRows, predictions: Predictions, config: Config, references: References | None = None
) -> Evaluation:
    """Audit a model's predictions, and show the figures against any `references` of an earlier audit."""
    decided = Categories(predictions.classes, sample.label.classes.levels)
    observations = Observations(
        rows=RowCounts(read=len(sample), used=len(sample)),
        attributes=sample.attributes,
        label=sample.label,
        prediction=sample.label._replace(column=f"predicted {sample.label.column}", classes=decided),
        score=predictions.score,
        score_column=None if predictions.score is None else "the model's score",
        is_probability=predictions.is_probability,
        strata=sample.strata,
        weight=sample.weight,
    )
    audit, audit_for_rules = build_audit(observations, config), None
    if references and any(references.get(key, own) != own for key, own in picked_references(audit).items()):
        audit, audit_for_rules = build_audit(replace(observations, references=references), config), audit
    performance = {name: audit.overall.metrics.get(metric, NO_SCORE) for name, metric in PERFORMANCE.items()}
    return Evaluation(
        performance=performance,
        mean_gaps={gap: mean_gap(audit, gap) for gap in GAPS},
        audit=audit,
        audit_for_rules=audit_for_rules,
    )


def paired_changes(
    sample: EncodedRows, before: Predictions, after: Predictions, confidence: float
) -> dict[str, MetricValue]:
    """The changes in accuracy and AUC from `before` to `after`.

    The intervals are paired, since both models were tested on the same rows.
    """
    flags, z = sample.label.flags(), critical_value(confidence)
    rows = flags != MISSING
    is_good, weight = flags[rows] == 1, (np.ones(len(flags)) if sample.weight is None else sample.weight)[rows]
    changes = dict.fromkeys(("accuracy", "auc"), MetricValue(None, reason="the holdout lacks one of the two labels"))
    if rows.any():
        was_right, is_right = (np.isin(p.classes[rows], sample.label.good or ()) == is_good for p in (before, after))
        changes["accuracy"] = MetricValue(*accuracy_change(was_right, is_right, weight, z))
    if before.score is None or after.score is None:
        changes["auc"] = NO_SCORE
    elif is_good.any() and not is_good.all():
        changes["auc"] = MetricValue(*auc_change(before.score[rows], after.score[rows], is_good, weight, z))
    return changes


def describe_inputs(experiment: Experiment) -> ModelInputs:
    """The columns that the models saw and did not see, for a report."""
    return ModelInputs(used=tuple(experiment.features.names), left_out=experiment.features.left_out)
