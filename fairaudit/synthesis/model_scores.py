"""The quality figures that take a model: whether synthetic rows can be told from real ones, and learned from."""

import numpy as np

from fairaudit.audit.result import MetricValue
from fairaudit.config.entries import ModelSettings
from fairaudit.data.columns import MISSING, Categories
from fairaudit.data.infer_types import ColumnEncoder
from fairaudit.data.outcome import Outcome
from fairaudit.models.features import Features, Matrix
from fairaudit.models.training import train
from fairaudit.stats.arrays import Ints
from fairaudit.stats.distribution import Distribution, area_under_curve, auc_interval
from fairaudit.stats.proportions import critical_value
from fairaudit.synthesis.context import SynthesisContext
from fairaudit.threads import on_threads

MIN_DETECTED = 20
MAX_CODES = 1_000
MAX_SCORED = 10_000
UTILITY_MODEL = ModelSettings(
    "gradient_boosting", params={"max_iter": 15, "learning_rate": 0.35, "max_leaf_nodes": 8, "early_stopping": False}
)
# With these longer steps, half the usual number of trees finds about as much.
DETECTION_MODEL = ModelSettings(
    "gradient_boosting", params={"max_iter": 50, "learning_rate": 0.3, "early_stopping": False}
)


def holdout_auc(context: SynthesisContext, matrix: Matrix, labelled_like: Ints) -> MetricValue:
    """The holdout AUC of a model trained on `matrix`, with the outcomes of the training rows `labelled_like`."""
    experiment = context.experiment
    flags, holdout_flags = experiment.training.label.flags()[labelled_like], experiment.holdout.label.flags()
    scored = np.random.default_rng(experiment.config.seed).permutation(np.flatnonzero(holdout_flags != MISSING))
    # Each outcome is sampled by itself, so that a rare one keeps its rows.
    scored = np.concatenate([scored[holdout_flags[scored] == flag][: MAX_SCORED // 2] for flag in (0, 1)])
    if any(len(np.unique(outcomes)) < 2 for outcomes in (flags, holdout_flags[scored])):
        return MetricValue(None, reason="one of the two outcomes does not occur")
    tested = experiment.holdout.features[scored], holdout_flags[scored]
    return _auc(context, UTILITY_MODEL, experiment.features, (matrix, flags), tested)


def detection_auc(context: SynthesisContext, real: Matrix, synthetic: Matrix) -> MetricValue:
    """How well a classifier tells synthetic rows from held-out ones. It is scored on the third that it did not see.

    After the generator's columns, each row has one more: the number of constraints that it breaks.
    """
    if len(synthetic) < MIN_DETECTED:
        return MetricValue(None, reason="too few synthetic and held-out rows share a cell to train a classifier")
    rows, flags = np.concatenate([real, synthetic]), np.repeat([0, 1], [len(real), len(synthetic)])
    is_tested = np.concatenate([np.arange(len(side)) % 3 == 0 for side in (real, synthetic)])

    def auc(encoders: tuple[ColumnEncoder, ...], matrix: Matrix) -> MetricValue:
        fitted, tested = ((matrix[part], flags[part]) for part in (~is_tested, is_tested))
        return _auc(context, DETECTION_MODEL, Features(encoders, {}), fitted, tested)

    # Numbers may be amounts or codes. One model that is given both readings finds less than the better of two.
    encoders = (*context.generator_input.encoders, ColumnEncoder("broken constraints", "number"))
    readings = zip((encoders, rows), _numbers_as_codes(encoders, rows), strict=True)
    return max(on_threads(auc, *readings), key=lambda figure: figure.value or 0)


def _numbers_as_codes(encoders: tuple[ColumnEncoder, ...], rows: Matrix) -> tuple[tuple[ColumnEncoder, ...], Matrix]:
    """These rows with each column of few distinct numbers as categories, coded from common to rare."""
    recoded, codes = list(encoders), rows.copy()
    for i, encoder in enumerate(encoders):
        distinct, of_row, sizes = np.unique(rows[:, i], return_inverse=True, return_counts=True)
        if encoder.kind != "category" and len(distinct) <= MAX_CODES:
            order = np.argsort(-sizes, kind="stable")
            recoded[i] = ColumnEncoder(encoder.column, "category", tuple(map(str, distinct[order])))
            codes[:, i] = np.argsort(order)[of_row]
    return tuple(recoded), codes


def _auc(
    context: SynthesisContext,
    model: ModelSettings,
    features: Features,
    fitted: tuple[Matrix, Ints],
    tested: tuple[Matrix, Ints],
) -> MetricValue:
    """Train a model on the `fitted` rows and their flags, and give its AUC on the `tested` ones."""
    config = context.experiment.config
    label = Outcome("", Categories(fitted[1], ()), (1,))
    score = train(model, features, fitted[0], label, config.seed).predict(tested[0]).score
    assert score is not None
    positives, negatives = (Distribution(score[tested[1] == flag]) for flag in (1, 0))
    area, variance = area_under_curve(positives, negatives)
    sizes = np.array([positives.total]), np.array([negatives.total])
    low, high = auc_interval(np.array([area]), np.array([variance]), *sizes, critical_value(config.confidence))
    return MetricValue(area, float(low[0]), float(high[0]))
