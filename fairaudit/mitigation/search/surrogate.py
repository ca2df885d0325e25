"""Small, quick models of the label and the groups. They stand in for the listed models while a boundary is chosen."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from fairaudit.config.entries import ModelSettings
from fairaudit.config.schema import Config
from fairaudit.data.columns import Categories
from fairaudit.data.outcome import Outcome
from fairaudit.mitigation.search import constants
from fairaudit.mitigation.search.constraints import ANY_LABEL, Constraints
from fairaudit.models.estimators import final_step, unfitted
from fairaudit.models.experiment import Experiment
from fairaudit.models.features import Matrix
from fairaudit.models.training import TrainedModel, train
from fairaudit.stats.arrays import Floats, Ints


class SurrogateScores(NamedTuple):
    """For each row, the log odds of the favorable label, and its chance of being in each slice.

    The last slice is everyone.
    """

    log_odds: Floats
    chances: Floats


def are_all_linear(config: Config) -> bool:
    """Whether every listed model is linear. It cannot follow a curved boundary, so it is led along a straight one."""
    classifiers = (final_step(unfitted(model)) for model in config.model_list)
    return all(type(classifier).__module__.startswith("sklearn.linear_model") for classifier in classifiers)


class Surrogate:
    """A model of the label, and one of the groups of each attribute, fitted on some training `rows`."""

    def __init__(self, experiment: Experiment, constraints: Constraints, rows: Ints) -> None:
        self.experiment, self.constraints = experiment, constraints
        self.label_model = self._fit(rows, constraints.labels)
        self.group_models = {}
        for grouping in dict.fromkeys(chosen.grouping for chosen in constraints.slices):
            groups = constraints.group_of_row[grouping]
            constrained = [chosen.group for chosen in constraints.slices if chosen.grouping == grouping]
            # Class 0 pools the groups that are not constrained.
            self.group_models[grouping] = self._fit(rows, np.where(np.isin(groups, constrained), groups + 1, 0))

    def _fit(self, rows: Ints, codes: Ints) -> TrainedModel:
        experiment = self.experiment
        params = constants.SURROGATE_PARAMS | {"early_stopping": False}
        if len(rows) < constants.SMALL_SAMPLE_ROWS:
            params |= constants.SMALL_SAMPLE_PARAMS
        model = ModelSettings("gradient_boosting", params=params)
        if are_all_linear(experiment.config):
            model = ModelSettings("logistic_regression")
        label = Outcome("", Categories(codes[rows], ()), (1,))
        return train(model, experiment.features, experiment.training.features[rows], label, experiment.config.seed)

    def score(self, matrix: Matrix) -> SurrogateScores:
        """Score real or synthetic rows."""
        favorable = np.clip(self.label_model.chances(matrix)[:, -1], 1e-4, 1 - 1e-4)
        of_label = {ANY_LABEL: np.ones(len(matrix)), 1: favorable, 0: 1 - favorable}
        in_groups = {grouping: model.chances(matrix) for grouping, model in self.group_models.items()}
        chances = []
        for grouping, group, label in self.constraints.slices:
            is_group = self.group_models[grouping].estimator.classes_ == group + 1
            chances.append(in_groups[grouping][:, is_group].sum(axis=1) * of_label[label])
        return SurrogateScores(logit(favorable), np.column_stack([*chances, of_label[ANY_LABEL]]))
