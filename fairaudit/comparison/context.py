"""What every remedy is given, and what it returns."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from fairaudit.audit.result import GroupValues
from fairaudit.comparison.binning import binned_for
from fairaudit.comparison.judging import two_classes
from fairaudit.comparison.own_columns import without_columns
from fairaudit.comparison.result import GroupCutoff
from fairaudit.config.entries import ModelSettings, Target
from fairaudit.data.columns import MISSING
from fairaudit.data.outcome import Outcome
from fairaudit.errors import FairauditError
from fairaudit.models.experiment import EncodedRows, Experiment
from fairaudit.models.features import Features, Matrix
from fairaudit.models.labels import with_class_weights
from fairaudit.models.training import Predictions, TrainedModel, train
from fairaudit.stats.arrays import Floats, Ints

T = TypeVar("T")

# How far from the bound toward parity the remedies aim that have no margin of their own.
MARGIN = 0.4


class SingleModel(NamedTuple):
    """One trained model with the features that it takes, which is all that a saved model needs."""

    trained: TrainedModel
    features: Features


class FittedRemedy(NamedTuple):
    """A remedy that is ready to decide on new rows.

    Attributes:
        predict: Gives its decisions for some rows.
        needs_attribute: Whether deciding needs each person's sensitive attributes.
        single_model: Set if the remedy is one ordinary model, which can be saved.
        variant: Tells apart several results of one remedy, such as "max_depth=2".
        is_randomised: Whether it draws lots, so that equal people can get different decisions.
        group_cutoffs: Gives each group's cut-off on the model's own score, for a cut-off on the remedy's.
    """

    predict: Callable[[EncodedRows], Predictions]
    needs_attribute: bool
    single_model: SingleModel | None = None
    variant: str = ""
    is_randomised: bool = False
    group_cutoffs: Callable[[float], tuple[GroupCutoff, ...]] | None = None


@dataclass
class RemedyContext:
    """What a remedy works with: the rows to fit on, the model, the target and a deadline.

    `experiment.training` holds only the fitting rows, without the validation rows on which remedies are chosen.
    `share` is the share of people that every remedy is to select. It is known once the first baseline is fitted.
    """

    experiment: Experiment
    model: ModelSettings
    target: Target
    deadline: float = 0.0
    share: float = 0.5
    _results: dict[Any, Any] = field(default_factory=dict)

    def once(self, work: Callable[["RemedyContext"], T]) -> T:
        """The result of some work that several remedies of one model need."""
        if work not in self._results:
            self._results[work] = work(self)
        result: T = self._results[work]
        return result

    def check_time(self, step: str = "") -> None:
        """Stop the remedy if it is past its deadline. It takes a `step`, so it can serve as a progress callback."""
        if time.monotonic() > self.deadline:
            raise FairauditError("It ran out of time (compare.time_limit).")

    def fit(
        self,
        matrix: Matrix | None = None,
        label: Outcome | None = None,
        weights: Floats | None = None,
        *,
        model: ModelSettings | None = None,
        without: frozenset[str] = frozenset(),
        keeps_classes: bool = False,
    ) -> FittedRemedy:
        """Train the model: on the fitting rows unless others are given, and `without` the columns named.

        A saved cut-off needs two classes, so unless it `keeps_classes`, it learns only favorable from unfavorable.
        """
        self.check_time()
        experiment = self.experiment
        model, without = without_columns(model or self.model, experiment.features, without)
        kept = [i for i, name in enumerate(experiment.features.names) if name not in without]
        if not kept:
            raise FairauditError("No column would be left.")
        features = Features(tuple(experiment.features.encoders[i] for i in kept), {})
        matrix = experiment.training.features if matrix is None else matrix
        label = label or experiment.training.label
        if len(label.classes.levels) > 2 and not keeps_classes:
            rows = label.classes.codes != MISSING
            matrix, label, weights = matrix[rows], label.take(rows), None if weights is None else weights[rows]
            weights, model = with_class_weights(model.class_weight, label, weights), replace(model, class_weight=None)
            label = label._replace(classes=label.classes._replace(codes=two_classes(label, label.flags() == 1)))
        if weights is not None or model.class_weight:
            matrix = binned_for(model, experiment.features, matrix)
        trained = train(model, features, matrix[:, kept], label, experiment.config.seed, weights)
        used = features.names if trained.columns is None else [features.names[i] for i in trained.columns]
        sees_attribute = any(name in experiment.config.attributes for name in used)
        return FittedRemedy(
            lambda sample: trained.predict(sample.features[:, kept]), sees_attribute, SingleModel(trained, features)
        )

    def groups(self, sample: EncodedRows) -> Ints:
        """Number each row's combination of sensitive groups.

        A combination that is small among the fitting rows, or lacks an outcome there, joins the largest.
        """
        codes = self._combinations(sample)
        return np.where(np.isin(codes, self._usable_groups), codes, self._usable_groups[0])

    def group_values(self) -> dict[int, GroupValues]:
        """The values that each number of `groups` stands for, from the largest group down."""
        attributes = self.experiment.training.attributes
        return {
            int(group): {
                column: (None, *part.levels)[code]
                for (column, part), code in zip(attributes.items(), np.unravel_index(group, self._shape), strict=True)
            }
            for group in self._usable_groups
        }

    @property
    def _shape(self) -> list[int]:
        return [len(part.levels) + 1 for part in self.experiment.training.attributes.values()]

    def _combinations(self, rows: EncodedRows) -> Ints:
        return np.ravel_multi_index([part.codes + 1 for part in rows.attributes.values()], self._shape)

    @cached_property
    def _usable_groups(self) -> Ints:
        fitting = self.experiment.training
        known, flags = self._combinations(fitting), fitting.label.flags()
        sizes = np.bincount(known, flags >= 0)
        has_both_outcomes = (np.bincount(known, flags == 1) > 0) & (np.bincount(known, flags == 0) > 0)
        is_usable = (sizes >= self.experiment.config.min_group_size) & has_both_outcomes
        is_usable[sizes.argmax()] = True
        largest_first = np.argsort(-sizes, kind="stable")
        return largest_first[is_usable[largest_first]]

    def tightened_limit(self) -> tuple[str, float]:
        """The target's first metric, and a limit a little inside its bound."""
        metric, limit = next(iter(self.target.limits().items()))
        if metric == "disparate_impact":
            return metric, limit + MARGIN * (1 - limit)
        return metric, limit * (1 - MARGIN)


def original_model(context: RemedyContext) -> FittedRemedy:
    """The model with no remedy, for `RemedyContext.once`."""
    return context.fit(keeps_classes=True)


# The code of a remedy. It yields one result, or one for each variant that it tries.
RemedyFunction = Callable[[RemedyContext], Iterator[FittedRemedy]]
