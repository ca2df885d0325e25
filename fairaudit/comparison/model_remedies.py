"""Remedies that change how the model is trained, or what is done with its scores."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from fairlearn import reductions
from fairlearn.postprocessing import ThresholdOptimizer
from sklearn.base import BaseEstimator, ClassifierMixin

from fairaudit.comparison.context import FittedRemedy, RemedyContext
from fairaudit.config.models import MODELS
from fairaudit.data.columns import MISSING
from fairaudit.errors import FairauditError
from fairaudit.models.experiment import EncodedRows
from fairaudit.models.training import Predictions
from fairaudit.stats.arrays import Bools, Floats, Ints, divide

GRID_SIZE = 10
MAX_CONSTRAINED = 50
REJECT_BANDS = np.linspace(0, 0.5, 101)
THRESHOLD_CONSTRAINTS = {
    "disparate_impact": "demographic_parity",
    "equal_opportunity_difference": "true_positive_rate_parity",
    "equalized_odds_difference": "equalized_odds",
}


class _WeightedClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The listed model in the form that Fairlearn's reductions refit, with its usual encoding."""

    def __init__(self, context: RemedyContext) -> None:
        self.context = context

    def __sklearn_clone__(self) -> "_WeightedClassifier":
        return _WeightedClassifier(self.context)

    def __deepcopy__(self, memo: Any) -> "_WeightedClassifier":
        return _WeightedClassifier(self.context)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "_WeightedClassifier":
        model = replace(self.context.model, class_weight=None)
        # The model gets the label's own classes, on whose order its constraints and weights depend.
        label = self.context.experiment.training.label
        codes = self.context.as_predictions(np.asarray(y) == 1).classes
        label = label._replace(classes=label.classes._replace(codes=codes))
        fitted = self.context.fit(np.asarray(X), label, np.asarray(sample_weight), model=model)
        assert fitted.single_model is not None
        self.trained_ = fitted.single_model.trained
        return self

    def predict(self, X: Any) -> Ints:
        return np.isin(self.trained_.predict(np.asarray(X)).classes, self.trained_.good).astype(int)


class _GivenScores(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Passes scores through as an estimator, which is the form that Fairlearn's ThresholdOptimizer takes."""

    def fit(self, X: Any, y: Any = None) -> "_GivenScores":
        self.is_fitted_ = True
        return self

    def predict(self, X: Any) -> Floats:
        return np.asarray(X)[:, 0]


def _labelled_rows(context: RemedyContext) -> tuple[EncodedRows, Ints, Ints]:
    """The fitting rows that have a label, whether each is favorable, and each one's group."""
    training = context.experiment.training
    sample = training.take(training.classes != MISSING)
    groups = context.groups(sample)
    # With a constraint for each of a thousand groups the reductions take minutes, so the smaller groups share one.
    largest = np.argsort(-np.bincount(groups), kind="stable")[:MAX_CONSTRAINED]
    return sample, sample.label.flags().astype(int), np.where(np.isin(groups, largest), groups, MISSING)


def _constraint(context: RemedyContext) -> Any:
    """Fairlearn holds each group near the overall rate, so two groups can be twice as far apart."""
    metric, limit = context.tightened_limit()
    if metric == "disparate_impact":
        return reductions.DemographicParity(ratio_bound=limit**0.5)
    moment = reductions.TruePositiveRateParity if metric == "equal_opportunity_difference" else reductions.EqualizedOdds
    return moment(difference_bound=limit / 2)


def exponentiated_gradient(context: RemedyContext) -> Iterator[FittedRemedy]:
    """Fit Fairlearn's exponentiated gradient: a random mixture of models that keeps to the target."""
    sample, flags, groups = _labelled_rows(context)
    mixture = reductions.ExponentiatedGradient(_WeightedClassifier(context), _constraint(context))
    mixture.fit(sample.features, flags, sensitive_features=groups)
    config = context.experiment.config

    def predict(rows: EncodedRows) -> Predictions:
        return context.as_predictions(mixture.predict(rows.features, random_state=config.seed) == 1)

    yield FittedRemedy(predict, config.use_sensitive)


def grid_search(context: RemedyContext) -> Iterator[FittedRemedy]:
    """Fit the model under a grid of Fairlearn's reweightings, and keep the best trade-off."""
    sample, flags, groups = _labelled_rows(context)
    search = reductions.GridSearch(
        _WeightedClassifier(context), type(_constraint(context))(), grid_size=GRID_SIZE, grid_limit=1.0
    )
    # Fairlearn logs advice on the size of the grid, which nobody here can change.
    logger = logging.getLogger("fairlearn")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        search.fit(sample.features, flags, sensitive_features=groups)
    finally:
        logger.setLevel(level)
    yield FittedRemedy(
        lambda rows: context.as_predictions(search.predict(rows.features) == 1), context.experiment.config.use_sensitive
    )


def parameter_search(context: RemedyContext) -> Iterator[FittedRemedy]:
    """Fit the model once for each point of the parameter grid in its entry."""
    if context.model.is_own:
        raise FairauditError("There is no parameter grid for your own classifier. List its variants as models.")
    grid = MODELS[context.model.name].grid
    if not grid:
        raise FairauditError(f"There is no parameter grid for {context.model.name}. List its variants as models.")
    for params in grid:
        fitted = context.fit(model=replace(context.model, params={**context.model.params, **params}))
        yield fitted._replace(variant=", ".join(f"{name}={value}" for name, value in params.items()))


def _fit_and_calibration_scores(context: RemedyContext) -> tuple[FittedRemedy, EncodedRows, Floats]:
    """A model of two thirds of the fitting rows, and its scores on the rest: on its own rows it would be too sure."""
    sample = _labelled_rows(context)[0]
    is_calibration = np.random.default_rng(context.experiment.config.seed).random(len(sample)) < 1 / 3
    fitted, calibration = (
        context.fit(sample.features[~is_calibration], sample.label.take(~is_calibration)),
        sample.take(is_calibration),
    )
    predictions = fitted.predict(calibration)
    if predictions.score is None or not predictions.is_probability:
        raise FairauditError("The model gives no probabilities.")
    return fitted, calibration, predictions.score


def group_thresholds(context: RemedyContext) -> Iterator[FittedRemedy]:
    """Give each group its own cut-off on the model's score, with Fairlearn's ThresholdOptimizer."""
    fitted, calibration, scores = _fit_and_calibration_scores(context)
    metric, limit = context.tightened_limit()
    flags = calibration.label.flags().astype(int)
    slack = (1 - limit) * float(np.mean(scores > 0.5)) if metric == "disparate_impact" else limit
    optimiser = ThresholdOptimizer(
        estimator=_GivenScores().fit(None),
        constraints=THRESHOLD_CONSTRAINTS[metric],
        prefit=True,
        predict_method="predict",
        tol=None if metric == "equalized_odds_difference" else slack,
    ).fit(scores[:, None], flags, sensitive_features=context.groups(calibration))

    def predict(rows: EncodedRows) -> Predictions:
        score = fitted.predict(rows).score
        assert score is not None
        chosen = optimiser.predict(
            score[:, None], sensitive_features=context.groups(rows), random_state=context.experiment.config.seed
        )
        return context.as_predictions(chosen == 1, score)

    yield FittedRemedy(predict, needs_attribute=True)


def reject_option(context: RemedyContext) -> Iterator[FittedRemedy]:
    """Near the boundary, groups that are selected less often get the good decision (Kamiran, Karim and Zhang, 2012)."""
    fitted, calibration, scores = _fit_and_calibration_scores(context)
    groups = context.groups(calibration)
    selection_rates = divide(np.bincount(groups, scores > 0.5), np.bincount(groups))
    disadvantaged = np.flatnonzero(selection_rates < np.mean(scores > 0.5))
    is_disadvantaged = np.isin(groups, disadvantaged)
    metric, limit = context.tightened_limit()
    is_ratio = metric == "disparate_impact"
    # Disparate impact compares everyone. The other targets are approached through the true positive rate.
    among = np.ones(len(calibration), bool) if is_ratio else calibration.label.flags() == 1

    def selected(favored: Bools, score: Floats, band: float) -> Bools:
        return score > np.where(favored, 0.5 - band, 0.5 + band)

    def widest_gap(band: float) -> float:
        chosen = selected(is_disadvantaged, scores, band)
        gaps = []
        for attribute in calibration.attributes.values():
            sizes, hits = attribute.take(among).sizes(), attribute.take(among & chosen).sizes()
            is_large = sizes >= min(context.experiment.config.min_group_size, sizes.max())
            rates = (hits / np.maximum(sizes, 1))[is_large]
            gaps.append(1 - rates.min() / max(rates.max(), 1e-9) if is_ratio else np.ptp(rates))
        return float(max(gaps))

    # The narrowest band that closes the gap enough; or, if none does, the band that comes nearest.
    allowed_gap = 1 - limit if is_ratio else limit
    band = min(REJECT_BANDS, key=lambda band: max(widest_gap(band), allowed_gap))

    def predict(rows: EncodedRows) -> Predictions:
        score = fitted.predict(rows).score
        assert score is not None
        return context.as_predictions(selected(np.isin(context.groups(rows), disadvantaged), score, band), score)

    yield FittedRemedy(predict, needs_attribute=True)
