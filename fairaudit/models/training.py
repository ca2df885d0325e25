"""Builds and trains a model, with the encoding that it needs. `fairaudit.config.models` lists the built-in ones."""

import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, OrdinalEncoder, StandardScaler, TargetEncoder
from sklearn.utils import get_tags
from threadpoolctl import ThreadpoolController

from fairaudit.config.code import load_code
from fairaudit.config.entries import ModelSettings
from fairaudit.config.models import DEFAULT_MODEL, MODELS
from fairaudit.data.columns import MISSING, require_levels
from fairaudit.data.outcome import Outcome
from fairaudit.errors import FairauditError, quoted, raise_together, suggestion
from fairaudit.models.features import Features, Matrix
from fairaudit.stats.arrays import Floats, Ints

MAX_ONE_HOT = 64
MAX_BOOSTING_CODE = 250
PREDICTION_CHUNK = 200_000
# Below this, waking a second thread for each split of a tree costs more than the split.
MIN_VALUES_FOR_THREADS = 50_000
# Boosting bins a sample of the rows, which could miss a column that is filled less than once in this many.
MAX_ROWS_PER_FILLED_CELL = 20_000


class Predictions(NamedTuple):
    """A model's decisions on some rows, as codes of the label's classes, with its scores.

    `score` rises with the chance of a favorable class. It is None for a model that gives neither kind of score.
    """

    classes: Ints
    score: Floats | None
    is_probability: bool


@dataclass(frozen=True)
class TrainedModel:
    """A fitted estimator that takes the feature matrix.

    `prepare` turns that matrix into the estimator's input, and `good` holds the codes of the favorable classes.
    """

    estimator: Any
    prepare: Callable[[Matrix], Any]
    good: tuple[int, ...]
    has_converged: bool

    def predict(self, matrix: Matrix) -> Predictions:
        """Decide on these rows, a chunk at a time to bound the memory used."""
        parts = [self._predict(matrix[i : i + PREDICTION_CHUNK]) for i in range(0, len(matrix), PREDICTION_CHUNK)]
        scores = [part.score for part in parts if part.score is not None]
        classes = np.concatenate([part.classes for part in parts])
        return Predictions(classes, np.concatenate(scores) if scores else None, parts[0].is_probability)

    def chances(self, matrix: Matrix) -> Floats:
        """The probability of each class, with a column for each of the estimator's classes."""
        return self.estimator.predict_proba(self.prepare(matrix))

    def _predict(self, matrix: Matrix) -> Predictions:
        inputs = self.prepare(matrix)
        is_good = np.isin(self.estimator.classes_, self.good)
        if hasattr(self.estimator, "predict_proba"):
            # A forest's threads add their votes in any order; rounding keeps ties and reports the same in every run.
            chances = np.round(self.estimator.predict_proba(inputs).astype(float), 12)
            final = self.estimator[-1] if isinstance(self.estimator, Pipeline) else self.estimator
            is_argmax = isinstance(final, HistGradientBoostingClassifier | RandomForestClassifier | LogisticRegression)
            classes = self.estimator.classes_[chances.argmax(1)] if is_argmax else self.estimator.predict(inputs)
            return Predictions(classes, np.minimum(chances[:, is_good].sum(1), 1), True)
        if hasattr(self.estimator, "decision_function") and len(is_good) == 2:
            margin = self.estimator.decision_function(inputs).astype(float)
            return Predictions(self.estimator.predict(inputs), margin if is_good[1] else -margin, False)
        return Predictions(self.estimator.predict(inputs), None, False)


def model_names(models: Sequence[ModelSettings]) -> list[str]:
    """The name of each listed model in reports. A name that is listed twice gets a number."""
    seen: Counter[str] = Counter()
    names = []
    for model in models:
        seen[model.name] += 1
        names.append(model.name if seen[model.name] == 1 else f"{model.name}_{seen[model.name]}")
    return names


def check_models(models: Sequence[ModelSettings]) -> None:
    """Refuse a non-classifier, an unknown parameter or a missing extra, before any data is read."""
    problems = []
    for i, model in enumerate(models):
        template = _template(model)
        if not hasattr(template, "__sklearn_tags__") or not is_classifier(template):
            problems.append(f"models[{i}]: {model.name} is not a scikit-learn classifier. Pass an unfitted one.")
            continue
        known = template.get_params()
        for name in model.params:
            if name not in known:
                problems.append(f"models[{i}].params: unknown key {quoted(name)}. {suggestion(name, known)}")
    raise_together(problems)


def _template(model: ModelSettings) -> Any:
    """The unfitted classifier, before the user's parameters: the user's own, or the one that its entry names."""
    if model.estimator is not None:
        return model.estimator
    entry = MODELS[model.name]
    if entry.extra:
        entry.extra.require(f"The model {model.name}", alternative=f"models: [{DEFAULT_MODEL}]")
    return load_code(entry.code)(**entry.params)


def train(
    model: ModelSettings, features: Features, matrix: Matrix, label: Outcome, seed: int, weights: Floats | None = None
) -> TrainedModel:
    """Fit a model on a feature matrix. Every model in fairaudit is trained through this function.

    Rows without a label are left out. `weights` are per row, on top of the model's class weights.
    """
    labelled = label.classes.codes != MISSING
    if not labelled.all():
        matrix, label = matrix[labelled], label.take(labelled)
        if weights is not None:
            weights = weights[labelled]
    weights = _with_class_weights(model, label, weights)
    try:
        estimator, prepare = build_estimator(model, features, seed)
        if isinstance(estimator, HistGradientBoostingClassifier):
            prepare = _blanking_empty_columns(prepare, matrix, estimator.min_samples_leaf)
        estimator.set_params(**_coded_class_weights(estimator, label))
        step = f"{estimator.steps[-1][0]}__" if isinstance(estimator, Pipeline) else ""
        threads = (
            _thread_pools().limit(limits=1, user_api="openmp")
            if matrix.size < MIN_VALUES_FOR_THREADS
            else nullcontext()
        )
        with threads, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            weighting = {} if weights is None else {f"{step}sample_weight": weights}
            estimator.fit(prepare(matrix), label.classes.codes, **weighting)
    except (ValueError, TypeError) as error:
        raise FairauditError(
            f"The model {model.name} could not be trained: {str(error).strip().splitlines()[0]}",
            "Check its params and class_weight.",
        ) from error
    has_converged = not any(issubclass(warning.category, ConvergenceWarning) for warning in caught)
    return TrainedModel(estimator, prepare, label.good or (), has_converged)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def build_estimator(model: ModelSettings, features: Features, seed: int) -> tuple[Any, Callable[[Matrix], Any]]:
    """The unfitted estimator with the encoding it needs, and what makes its input from the feature matrix."""
    classifier = clone(_template(model)).set_params(**model.params)
    unseeded = [key for key, value in classifier.get_params().items() if key.endswith("random_state") and value is None]
    classifier.set_params(**dict.fromkeys(unseeded, seed))
    is_category = features.is_category
    if isinstance(classifier, HistGradientBoostingClassifier):
        # Codes run from common to rare, so the cap pools the rarest categories.
        caps = np.where(is_category, min(MAX_BOOSTING_CODE, classifier.max_bins - 2), np.inf).astype(np.float32)
        return classifier.set_params(categorical_features=is_category), lambda matrix: np.minimum(matrix, caps)
    encoders = ColumnTransformer | OneHotEncoder | OrdinalEncoder | TargetEncoder
    if any(isinstance(part, encoders) for part in classifier.get_params().values()):
        return classifier, features.as_frame
    encoder = one_hot_encoder(features, positive_only=get_tags(classifier).input_tags.positive_only)
    steps = classifier.steps if isinstance(classifier, Pipeline) else [("model", classifier)]
    return Pipeline([("fairaudit_encoder", encoder), *steps]), lambda matrix: matrix


def one_hot_encoder(features: Features, *, positive_only: bool = False) -> Any:
    """An unfitted transformer that one-hot encodes the categories, and imputes and scales the numbers."""
    one_hot = OneHotEncoder(
        handle_unknown="infrequent_if_exist", max_categories=MAX_ONE_HOT, sparse_output=False, dtype=np.float32
    )
    scaler = MinMaxScaler(clip=True) if positive_only else StandardScaler()
    numbers = make_pipeline(SimpleImputer(add_indicator=True, keep_empty_features=True), scaler)
    is_category = features.is_category
    return ColumnTransformer([("categories", one_hot, is_category), ("numbers", numbers, ~is_category)])


def _blanking_empty_columns(
    prepare: Callable[[Matrix], Any], matrix: Matrix, leaf_size: int
) -> Callable[[Matrix], Any]:
    """Boosting cannot bin a column that is empty in the rows it samples, nor split on one with less than a leaf."""
    is_empty = len(matrix) - np.isnan(matrix).sum(0) < max(leaf_size, len(matrix) // MAX_ROWS_PER_FILLED_CELL)
    if not is_empty.any():
        return prepare
    return lambda rows: prepare(np.where(is_empty, np.float32(0), rows))


def _coded_class_weights(estimator: Any, label: Outcome) -> dict[str, dict[int, float]]:
    """A classifier's own class weights name the label's values, but it is fitted on their codes."""
    coded = {}
    for key, weights in estimator.get_params().items():
        if key.endswith("class_weight") and isinstance(weights, dict):
            codes = require_levels(label.classes.levels, list(map(str, weights)), label.column, "class_weight")
            coded[key] = dict(zip(codes, weights.values(), strict=True))
    return coded


def _with_class_weights(model: ModelSettings, label: Outcome, weights: Floats | None) -> Floats | None:
    """Each row's weight, multiplied by that of its class."""
    if model.class_weight is None:
        return weights
    classes = label.classes
    if model.class_weight == "balanced":
        sizes = classes.sizes()
        by_class = len(classes.codes) / (np.count_nonzero(sizes) * np.maximum(sizes, 1))
    else:
        by_class = np.ones(len(classes.levels))
        named = require_levels(classes.levels, list(model.class_weight), label.column, "class_weight")
        by_class[named] = list(model.class_weight.values())
    by_row = by_class[classes.codes]
    return by_row if weights is None else by_row * weights
