"""The remedies that change how the model is trained."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from fairlearn import reductions
from sklearn.base import BaseEstimator, ClassifierMixin

from fairaudit.comparison.context import FittedRemedy, RemedyContext, original_model
from fairaudit.comparison.judging import two_classes
from fairaudit.config.models import MODELS
from fairaudit.data.columns import MISSING
from fairaudit.errors import FairauditError
from fairaudit.models.experiment import EncodedRows
from fairaudit.models.training import Predictions
from fairaudit.stats.arrays import Floats, Ints

# At a point of the grid, a group's cost of being selected changes by a multiple of its gap from everyone. A trial at
# the first strength shows which one would close the gaps, and the grid has these parts of that.
TRIAL_STRENGTH = 4.0
MAX_STRENGTH = 60.0
GRID_PARTS = (0.6, 0.9)
MAX_CONSTRAINED = 50
# The exponentiated gradient is never recommended, so it starts from the grid's models and adds few: one for each group.
MAX_FITS = 8
# The bound on the sum of its multipliers. Fairlearn's 100 spends the first fits on models that ignore the label.
MAX_MULTIPLIERS = 5


class _WeightedClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The listed model in the form that Fairlearn's reductions refit, with its usual encoding.

    All copies share their `fits`, each with its decisions on the training rows. Once there are `most` of them, the one
    with the least weighted error answers in place of a new one.
    """

    def __init__(self, context: RemedyContext, fits: list[tuple[FittedRemedy, Ints]], most: int) -> None:
        self.context, self.fits, self.most = context, fits, most

    def __sklearn_clone__(self) -> "_WeightedClassifier":
        return _WeightedClassifier(self.context, self.fits, self.most)

    def __deepcopy__(self, memo: Any) -> "_WeightedClassifier":
        return self.__sklearn_clone__()

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "_WeightedClassifier":
        self.rows_, wanted, weights = X, np.asarray(y), np.asarray(sample_weight)
        if len(self.fits) >= self.most:
            self.fitted_, self.decisions_ = min(self.fits, key=lambda fit: weights @ (fit[1] != wanted))
            return self
        model = replace(self.context.model, class_weight=None)
        # The model gets the label's own classes, on whose order its constraints and weights depend.
        label = self.context.experiment.training.label
        label = label._replace(classes=label.classes._replace(codes=two_classes(label, wanted == 1)))
        self.fitted_ = self.context.fit(np.asarray(X), label, weights, model=model)
        self.decisions_ = _decisions(self.fitted_, X)
        self.fits.append((self.fitted_, self.decisions_))
        return self

    def predict(self, X: Any) -> Ints:
        return self.decisions_ if X is self.rows_ else _decisions(self.fitted_, X)


def _decisions(fitted: FittedRemedy, matrix: Any) -> Ints:
    assert fitted.single_model is not None
    trained = fitted.single_model.trained
    return np.isin(trained.predict(np.asarray(matrix)).classes, trained.good).astype(int)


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
    original = context.once(original_model)
    fits = [(original, _decisions(original, sample.features)), *context.once(_search_grid).estimator.fits]
    most = len(fits) + min(len(np.unique(groups)), MAX_FITS)
    classifier = _WeightedClassifier(context, fits, most)
    mixture = reductions.ExponentiatedGradient(classifier, _constraint(context), eps=1 / MAX_MULTIPLIERS, max_iter=most)
    mixture.fit(sample.features, flags, sensitive_features=groups)
    config = context.experiment.config

    def predict(rows: EncodedRows) -> Predictions:
        is_selected = mixture.predict(rows.features, random_state=config.seed) == 1
        return Predictions(two_classes(rows.label, is_selected), None, False)

    yield FittedRemedy(predict, config.use_sensitive, is_randomised=True)


def _search_grid(context: RemedyContext) -> Any:
    sample, flags, groups = _labelled_rows(context)
    moment = type(_constraint(context))
    original = context.once(original_model).predict(sample)
    chances = original.score if original.is_probability else np.isin(original.classes, sample.label.good or ())
    loaded, classifier = moment(), _WeightedClassifier(context, [], 1 + len(GRID_PARTS))
    multipliers = gap_multipliers(loaded, np.asarray(chances, float), flags, groups)

    def search(strengths: Iterable[float]) -> Any:
        grid = pd.DataFrame(dict(enumerate(strength * multipliers for strength in strengths)))
        return reductions.GridSearch(classifier, moment(), grid=grid).fit(
            sample.features, flags, sensitive_features=groups
        )

    decisions = np.isin(original.classes, sample.label.good or ()).astype(float)
    before = multipliers @ loaded.gamma(lambda _: decisions)
    closed = 1 - multipliers @ search([TRIAL_STRENGTH]).gammas_[0] / before if before > 0 else 1
    closing = TRIAL_STRENGTH / max(closed, TRIAL_STRENGTH / MAX_STRENGTH)
    # The trial's strength comes last, when the fits are used up, so that its model answers for it.
    return search([*(part * closing for part in GRID_PARTS), TRIAL_STRENGTH])


def grid_search(context: RemedyContext) -> Iterator[FittedRemedy]:
    """Fit the model under a grid of Fairlearn's reweightings, and keep the one that leaves the least gaps."""
    search = context.once(_search_grid)
    gaps = search.gammas_.clip(lower=0)
    # Fairlearn's own choice goes by the widest gap, which is mostly the noise of the smallest group.
    best = search.predictors_[int(np.argmin(_group_sizes(search.constraints_, gaps.index) @ gaps.to_numpy()))]
    if not isinstance(best, _WeightedClassifier):
        raise FairauditError("Its best model gives everyone the same decision.")
    yield best.fitted_


def gap_multipliers(moment: Any, chances: Floats, flags: Ints, groups: Ints) -> pd.Series:
    """Lagrange multipliers that push every group toward the overall rate, at a strength of 1.

    Fairlearn's own grid needs twice the points for each further group. These follow the gaps in the model's
    `chances`, so a grid of their multiples has a size that does not depend on the groups.
    """
    moment.load_data(chances[:, None], flags, sensitive_features=groups)
    gaps = moment.gamma(lambda _: chances).clip(lower=0)
    return gaps * _group_sizes(moment, gaps.index)


def _group_sizes(moment: Any, constraints: pd.Index) -> Floats:
    """The share of the rows that each of these constraints is about."""
    return np.asarray(moment.prob_group_event.reindex(constraints.droplevel(0)))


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
