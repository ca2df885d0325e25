"""What every remedy is given, and what it returns."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairaudit.config.entries import ModelSettings, Target
from fairaudit.data.outcome import Outcome
from fairaudit.errors import FairauditError
from fairaudit.models.experiment import EncodedRows, Experiment
from fairaudit.models.features import Features, Matrix
from fairaudit.models.training import Predictions, TrainedModel, train
from fairaudit.stats.arrays import Bools, Floats, Ints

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
    """

    predict: Callable[[EncodedRows], Predictions]
    needs_attribute: bool
    single_model: SingleModel | None = None
    variant: str = ""


@dataclass
class RemedyContext:
    """What a remedy works with: the rows to fit on, the model, the target and a deadline.

    `experiment.training` holds only the fitting rows, without the validation rows on which remedies are chosen.
    """

    experiment: Experiment
    model: ModelSettings
    target: Target
    deadline: float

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
    ) -> FittedRemedy:
        """Train the model: on the fitting rows unless others are given, and `without` the columns named."""
        self.check_time()
        experiment = self.experiment
        kept = [i for i, name in enumerate(experiment.features.names) if name not in without]
        if not kept:
            raise FairauditError("No column would be left.")
        features = Features(tuple(experiment.features.encoders[i] for i in kept), {})
        matrix = experiment.training.features if matrix is None else matrix
        label = label or experiment.training.label
        trained = train(model or self.model, features, matrix[:, kept], label, experiment.config.seed, weights)
        sees_attribute = any(name in experiment.config.attributes for name in features.names)
        return FittedRemedy(
            lambda sample: trained.predict(sample.features[:, kept]), sees_attribute, SingleModel(trained, features)
        )

    def groups(self, sample: EncodedRows) -> Ints:
        """Number each row's combination of sensitive groups.

        A combination that is small among the fitting rows, or lacks an outcome there, joins the largest.
        """

        def numbered(rows: EncodedRows) -> Ints:
            parts = rows.attributes.values()
            return np.ravel_multi_index([part.codes + 1 for part in parts], [len(part.levels) + 1 for part in parts])

        fitting = self.experiment.training
        known, flags = numbered(fitting), fitting.label.flags()
        sizes = np.bincount(known, flags >= 0)
        has_both_outcomes = (np.bincount(known, flags == 1) > 0) & (np.bincount(known, flags == 0) > 0)
        usable = np.flatnonzero((sizes >= self.experiment.config.min_group_size) & has_both_outcomes)
        codes = numbered(sample)
        return np.where(np.isin(codes, usable), codes, sizes.argmax())

    def as_predictions(self, is_selected: Bools, score: Floats | None = None) -> Predictions:
        """Turn yes-or-no decisions into classes of the label."""
        label = self.experiment.training.label
        good = label.good or ()
        bad = next(code for code in range(len(label.classes.levels)) if code not in good)
        return Predictions(np.where(is_selected, good[0], bad), score, score is not None)

    def tightened_limit(self) -> tuple[str, float]:
        """The target's first metric, and a limit a little inside its bound."""
        metric, limit = next(iter(self.target.limits().items()))
        if metric == "disparate_impact":
            return metric, limit + MARGIN * (1 - limit)
        return metric, limit * (1 - MARGIN)


# The code of a remedy. It yields one result, or one for each variant that it tries.
RemedyFunction = Callable[[RemedyContext], Iterator[FittedRemedy]]
