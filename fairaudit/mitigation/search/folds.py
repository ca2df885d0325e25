"""Validates models inside the training rows, so that the search never needs the holdout."""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from fairaudit.config.entries import ModelSettings
from fairaudit.mitigation.search import constants
from fairaudit.models.decision_rule import is_selected
from fairaudit.models.experiment import EncodedRows, Experiment
from fairaudit.models.features import Matrix
from fairaudit.models.split import fold_numbers
from fairaudit.models.training import train
from fairaudit.stats.arrays import Bools, Floats, Ints
from fairaudit.threads import on_threads


class Fold(NamedTuple):
    """The positions of the training rows that a model is fitted on, and of those that validate it."""

    fitted: Ints
    validated: Ints


class FoldRows(NamedTuple):
    """What a fold's model is trained on. `source_rows` are training rows that have each row's label."""

    matrix: Matrix
    source_rows: Ints
    weights: Floats | None = None

    @property
    def total_weight(self) -> float:
        """The number of rows, or the sum of their weights."""
        return len(self.matrix) if self.weights is None else float(self.weights.sum())


class Validation(NamedTuple):
    """Which validation rows a model selects, and their scores if it gives any."""

    selected: Bools
    scores: Floats | None


def make_folds(training: EncodedRows, most: int, rng: np.random.Generator) -> list[Fold]:
    """As many folds as it takes to validate on enough rows, up to `most`. Large data needs only a sample of one."""
    numbers = fold_numbers(training.cells(), constants.FOLDS, rng, training.entities)
    needed = math.ceil(constants.ENOUGH_VALIDATION_ROWS * constants.FOLDS / len(training))
    folds = []
    for i in range(min(needed, most)):
        fitted = sample_rows(np.flatnonzero(numbers != i), constants.MAX_FOLD_ROWS, rng)
        validated = sample_rows(np.flatnonzero(numbers == i), constants.MAX_FOLD_ROWS // (constants.FOLDS - 1), rng)
        folds.append(Fold(fitted, validated))
    return folds


def sample_rows(rows: Ints, most: int, rng: np.random.Generator) -> Ints:
    """These rows, or a random sample of `most` of them."""
    return rows if len(rows) <= most else np.sort(rng.choice(rows, most, replace=False))


def validate(experiment: Experiment, folds: Sequence[Fold], fold_rows: Sequence[FoldRows]) -> list[Validation]:
    """Train each listed model on each fold's rows, and pool what it makes of the folds' validation rows."""
    training, config = experiment.training, experiment.config

    def decide(job: tuple[ModelSettings, tuple[Fold, FoldRows]]) -> Validation:
        model, (fold, rows) = job
        label = training.label.take(rows.source_rows)
        trained = train(model, experiment.features, rows.matrix, label, config.seed, rows.weights)
        weight = None if training.weight is None else training.weight[fold.validated]
        predictions = trained.predict(training.features[fold.validated])
        return Validation(is_selected(predictions, trained.good, config, weight), predictions.score)

    by_job = on_threads(decide, product(config.model_list, zip(folds, fold_rows, strict=True)))
    return [_pooled(by_job[i : i + len(folds)]) for i in range(0, len(by_job), len(folds))]


def _pooled(by_fold: Sequence[Validation]) -> Validation:
    scores = [fold.scores for fold in by_fold if fold.scores is not None]
    return Validation(np.concatenate([fold.selected for fold in by_fold]), np.concatenate(scores) if scores else None)
