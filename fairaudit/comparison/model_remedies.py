"""Remedies that change how the model is trained, or what is done with its scores."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from fairlearn import reductions
from fairlearn.postprocessing import ThresholdOptimizer
from sklearn.base import BaseEstimator, ClassifierMixin

from fairaudit.comparison.context import Bench, Fitted
from fairaudit.data.columns import MISSING
from fairaudit.diagnosis.data import as_classes
from fairaudit.errors import FairauditError
from fairaudit.models.experiment import Sample
from fairaudit.models.training import Predictions
from fairaudit.stats.arrays import Bools, Floats, Ints, divide

GRID_SIZE = 10
MOST_CONSTRAINED = 50
REJECT_BANDS = np.linspace(0, 0.5, 101)
PARAMETERS: dict[str, list[dict[str, Any]]] = {
    "gradient_boosting": [{"max_depth": 2}, {"max_iter": 25}, {"min_samples_leaf": 200}],
    "logistic_regression": [{"C": 0.001}, {"C": 0.03}, {"C": 30}],
    "random_forest": [{"max_depth": 6}, {"min_samples_leaf": 20}, {"max_features": 1}],
    "decision_tree": [{"max_depth": 3}, {"max_depth": 6}, {"min_samples_leaf": 200}],
    "mlp": [{"alpha": 0.1}, {"alpha": 3}, {"hidden_layer_sizes": (8,)}],
}
THRESHOLD_CONSTRAINTS = {
    "disparate_impact": "demographic_parity",
    "equal_opportunity_difference": "true_positive_rate_parity",
    "equalized_odds_difference": "equalized_odds",
}


class _Weighted(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The listed model in the form that Fairlearn's reductions refit, with its usual encoding."""

    def __init__(self, bench: Bench) -> None:
        self.bench = bench

    def __sklearn_clone__(self) -> "_Weighted":
        return _Weighted(self.bench)

    def __deepcopy__(self, memo: Any) -> "_Weighted":
        return _Weighted(self.bench)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "_Weighted":
        model = replace(self.bench.model, class_weight=None)
        plain = self.bench.fit(
            np.asarray(X), as_classes(np.asarray(y, int)), np.asarray(sample_weight), model=model
        ).plain
        assert plain is not None
        self.trained_ = plain[0]
        return self

    def predict(self, X: Any) -> Ints:
        return self.trained_.predict(np.asarray(X)).classes


class _GivenScores(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any = None) -> "_GivenScores":
        self.is_fitted_ = True
        return self

    def predict(self, X: Any) -> Floats:
        return np.asarray(X)[:, 0]


def _labelled(bench: Bench) -> tuple[Sample, Ints, Ints]:
    training = bench.experiment.training
    sample = training.take(training.classes != MISSING)
    groups = bench.groups(sample)
    # With a constraint for each of a thousand groups the reductions take minutes, so the smaller groups share one.
    largest = np.argsort(-np.bincount(groups), kind="stable")[:MOST_CONSTRAINED]
    return sample, sample.label.flags().astype(int), np.where(np.isin(groups, largest), groups, MISSING)


def _constraint(bench: Bench) -> Any:
    """Fairlearn holds each group near the overall rate, so two groups can be twice as far apart."""
    metric, limit = bench.aim()
    if metric == "disparate_impact":
        return reductions.DemographicParity(ratio_bound=limit**0.5)
    moment = reductions.TruePositiveRateParity if metric == "equal_opportunity_difference" else reductions.EqualizedOdds
    return moment(difference_bound=limit / 2)


def exponentiated_gradient(bench: Bench) -> Iterator[Fitted]:
    sample, flags, groups = _labelled(bench)
    mixture = reductions.ExponentiatedGradient(_Weighted(bench), _constraint(bench))
    mixture.fit(sample.features, flags, sensitive_features=groups)
    config = bench.experiment.config

    def predict(rows: Sample) -> Predictions:
        return bench.as_predictions(mixture.predict(rows.features, random_state=config.seed) == 1)

    yield Fitted(predict, config.use_sensitive)


def grid_search(bench: Bench) -> Iterator[Fitted]:
    sample, flags, groups = _labelled(bench)
    search = reductions.GridSearch(_Weighted(bench), type(_constraint(bench))(), grid_size=GRID_SIZE, grid_limit=1.0)
    # Fairlearn logs advice on the size of the grid, which nobody here can change.
    logger = logging.getLogger("fairlearn")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        search.fit(sample.features, flags, sensitive_features=groups)
    finally:
        logger.setLevel(level)
    yield Fitted(
        lambda rows: bench.as_predictions(search.predict(rows.features) == 1), bench.experiment.config.use_sensitive
    )


def parameter_search(bench: Bench) -> Iterator[Fitted]:
    if bench.model.estimator is not None:
        raise FairauditError("There is no parameter grid for your own classifier. List its variants as models.")
    for params in PARAMETERS[bench.model.name]:
        fitted = bench.fit(model=replace(bench.model, params=bench.model.params | params))
        yield fitted._replace(variant=", ".join(f"{name}={value}" for name, value in params.items()))


def _scored(bench: Bench) -> tuple[Fitted, Sample, Floats]:
    """A model of two thirds of the fitting rows, and its scores on the rest: on its own rows it would be too sure."""
    sample = _labelled(bench)[0]
    is_spare = np.random.default_rng(bench.experiment.config.seed).random(len(sample)) < 1 / 3
    fitted, spare = bench.fit(sample.features[~is_spare], sample.label.take(~is_spare)), sample.take(is_spare)
    predictions = fitted.predict(spare)
    if predictions.score is None or not predictions.is_probability:
        raise FairauditError("The model gives no probabilities.")
    return fitted, spare, predictions.score


def group_thresholds(bench: Bench) -> Iterator[Fitted]:
    fitted, spare, scores = _scored(bench)
    metric, limit = bench.aim()
    flags = spare.label.flags().astype(int)
    slack = (1 - limit) * float(np.mean(scores > 0.5)) if metric == "disparate_impact" else limit
    optimiser = ThresholdOptimizer(
        estimator=_GivenScores().fit(None),
        constraints=THRESHOLD_CONSTRAINTS[metric],
        prefit=True,
        predict_method="predict",
        tol=None if metric == "equalized_odds_difference" else slack,
    ).fit(scores[:, None], flags, sensitive_features=bench.groups(spare))

    def predict(rows: Sample) -> Predictions:
        score = fitted.predict(rows).score
        assert score is not None
        chosen = optimiser.predict(
            score[:, None], sensitive_features=bench.groups(rows), random_state=bench.experiment.config.seed
        )
        return bench.as_predictions(chosen == 1, score)

    yield Fitted(predict, True)


def reject_option(bench: Bench) -> Iterator[Fitted]:
    """Near the boundary, groups that are selected less often get the good decision (Kamiran, Karim and Zhang, 2012)."""
    fitted, spare, scores = _scored(bench)
    groups = bench.groups(spare)
    behind = np.flatnonzero(divide(np.bincount(groups, scores > 0.5), np.bincount(groups)) < np.mean(scores > 0.5))

    is_behind = np.isin(groups, behind)

    def selected(favored: Bools, score: Floats, band: float) -> Bools:
        return score > np.where(favored, 0.5 - band, 0.5 + band)

    def widest_gap(band: float) -> float:
        chosen, gaps = selected(is_behind, scores, band), []
        among = spare.label.flags() == 1 if metric != "disparate_impact" else np.ones(len(spare), bool)
        for attribute in spare.attributes.values():
            sizes, hits = attribute.take(among).sizes(), attribute.take(among & chosen).sizes()
            rates = (hits / np.maximum(sizes, 1))[sizes >= min(bench.experiment.config.min_group_size, sizes.max())]
            gaps.append(1 - rates.min() / max(rates.max(), 1e-9) if metric == "disparate_impact" else np.ptp(rates))
        return float(max(gaps))

    metric, limit = bench.aim()
    band = min(
        REJECT_BANDS, key=lambda band: max(widest_gap(band), 1 - limit if metric == "disparate_impact" else limit)
    )

    def predict(rows: Sample) -> Predictions:
        score = fitted.predict(rows).score
        assert score is not None
        return bench.as_predictions(selected(np.isin(bench.groups(rows), behind), score, band), score)

    yield Fitted(predict, True)
