"""A fitted estimator, and its predictions on the feature matrix."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline

from fairaudit.errors import FairauditError, first_line
from fairaudit.models.class_positions import class_positions
from fairaudit.models.features import Matrix
from fairaudit.models.fitted_scores import SCORE_DECIMALS
from fairaudit.models.resources import limited_and_quiet
from fairaudit.stats.arrays import Floats, Ints

PREDICTION_CHUNK = 200_000
# These decide for the likeliest class, which saves a second pass. A subclass may not.
ARGMAX_CLASSIFIERS = (HistGradientBoostingClassifier, RandomForestClassifier, LogisticRegression)


class Predictions(NamedTuple):
    """A model's decisions on some rows, as codes of the label's classes, with its scores.

    `score` rises with the chance of a favorable class. It is None for a model that gives neither kind of score.
    Predictions that are pooled from folds have each row's `fold`.
    """

    classes: Ints
    score: Floats | None
    is_probability: bool
    fold: Ints | None = None


@dataclass(frozen=True)
class TrainedModel:
    """A fitted estimator that takes the feature matrix.

    Attributes:
        prepare: Turns that matrix into the estimator's input.
        good: The codes of the favorable classes.
        codes: The code of each of the estimator's classes.
        columns: The positions in the matrix of the columns that it uses, in its own order; None for all.
        class_weight: The class weights that it was trained with, besides any of its own.
        fill: Fills the empty cells of rows on which the estimator fails.
        convert: For rows that are encoded in another way than its training rows, makes the matrix that it knows.
    """

    estimator: Any
    prepare: Callable[[Matrix], Any]
    good: tuple[int, ...]
    has_converged: bool
    name: str
    codes: Ints
    columns: list[int] | None = None
    class_weight: str | Mapping[str, float] | None = None
    fill: Callable[[Matrix], Matrix] | None = None
    convert: Callable[[Matrix], Matrix] | None = None

    def predict(self, matrix: Matrix) -> Predictions:
        """Decide on these rows, a chunk at a time to bound the memory used."""
        starts = range(0, len(matrix), PREDICTION_CHUNK)
        parts = [self._on_rows(self._predict, matrix[i : i + PREDICTION_CHUNK]) for i in starts]
        scores = [part.score for part in parts if part.score is not None]
        classes = np.concatenate([part.classes for part in parts])
        return Predictions(classes, np.concatenate(scores) if scores else None, parts[0].is_probability)

    def chances(self, matrix: Matrix) -> Floats:
        """The probability of each class, with a column for each of `codes`."""
        return self._on_rows(lambda inputs, cores: self._call("predict_proba", inputs, cores), matrix)

    def at_threshold(self, cutoff: float, code: int) -> "TrainedModel":
        """The model that decides for the class with this code where the chance of it reaches the cut-off."""
        positive = self.estimator.classes_.tolist()[self.codes.tolist().index(code)]
        estimator = FixedThresholdClassifier(self.estimator, threshold=cutoff, pos_label=positive)
        estimator.estimator_ = self.estimator  # Its `fit` would train the model again.
        return replace(self, estimator=estimator)

    def _on_rows(self, work: Callable[[Any, int], Any], matrix: Matrix) -> Any:
        matrix = self.convert(matrix) if self.convert else matrix
        rows = matrix if self.columns is None else matrix[:, self.columns]
        try:
            with limited_and_quiet(rows.size) as cores:
                try:
                    return work(self.prepare(rows), cores)
                except ValueError:
                    if self.fill is None:
                        raise
                    return work(self.prepare(self.fill(rows)), cores)
        except MemoryError:
            raise
        except Exception as error:  # A user's estimator may raise anything.
            raise FairauditError(
                f"The model {self.name} cannot predict the tested rows: {first_line(error)}",
                'It must take values that no training row has. An encoder needs handle_unknown="ignore" for that.',
            ) from error

    def _call(self, method: str, inputs: Any, cores: int) -> Any:
        is_catboost = type(self.estimator).__module__.startswith("catboost.")
        return np.asarray(getattr(self.estimator, method)(inputs, **{"thread_count": cores} if is_catboost else {}))

    def _decide(self, inputs: Any, cores: int) -> Ints:
        return self.codes[class_positions(self.estimator, self._call("predict", inputs, cores))]

    def _predict(self, inputs: Any, cores: int) -> Predictions:
        is_good = np.isin(self.codes, self.good)
        if hasattr(self.estimator, "predict_proba"):
            chances = np.round(self._call("predict_proba", inputs, cores).astype(float), SCORE_DECIMALS)
            chances = chances[:, : len(is_good)]
            if np.isnan(chances).any():
                raise ValueError("some of its probabilities are not numbers.")
            final = self.estimator[-1] if isinstance(self.estimator, Pipeline) else self.estimator
            is_argmax = type(final) in ARGMAX_CLASSIFIERS
            classes = self.codes[chances.argmax(1)] if is_argmax else self._decide(inputs, cores)
            return Predictions(classes, np.minimum(chances[:, is_good].sum(1), 1), True)
        if hasattr(self.estimator, "decision_function") and len(is_good) == 2:
            margin = self._call("decision_function", inputs, cores).astype(float)
            return Predictions(self._decide(inputs, cores), margin if is_good[1] else -margin, False)
        return Predictions(self._decide(inputs, cores), None, False)
