"""Applies a strategy to an experiment's training rows and, if it has folds, anew to those of each fold."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from fairaudit.config.entries import Holdout
from fairaudit.config.generators import GENERATORS
from fairaudit.config.schema import Rebalance
from fairaudit.mitigation.cells import Cells, divide_into_cells
from fairaudit.mitigation.strategies import TrainingChange, apply_strategy
from fairaudit.models.cross_validation import on_splits, own_training_sets, pooled_predictions
from fairaudit.models.experiment import Experiment
from fairaudit.models.input_checks import TrainingSet
from fairaudit.models.training import Predictions
from fairaudit.progress import Progress
from fairaudit.synthesis.context import synthesis_context
from fairaudit.synthesis.quality import measure_quality
from fairaudit.synthesis.result import Quality
from fairaudit.threads import on_threads

MAX_CELLS_SIDE_BY_SIDE = 1_000_000


class AppliedStrategy(NamedTuple):
    """The cells of some training rows, and what a strategy did to those rows."""

    cells: Cells
    change: TrainingChange


class TestedChange(NamedTuple):
    """Each model's pooled predictions before and after rebalancing, and the rows that each split ended with."""

    before: dict[str, Predictions]
    after: dict[str, Predictions]
    trained_on: list[TrainingSet]


def apply_to_training(
    experiment: Experiment, settings: Rebalance, progress: Progress, *, plan_only: bool = False
) -> AppliedStrategy:
    """Run the strategy on the experiment's training rows, which with folds are all rows."""
    if experiment.folds:
        # The folds aim at a verdict on as many rows as this run trains on. It must keep the same margins as they do.
        as_many = Holdout(fraction=0.5, entity=experiment.config.holdout.entity)
        experiment = replace(experiment, config=replace(experiment.config, holdout=as_many))
    cells = divide_into_cells(experiment.training)
    context = synthesis_context(experiment, cells.of_row)
    return AppliedStrategy(cells, apply_strategy(context, cells, settings, progress, plan_only=plan_only))


def apply_to_splits(
    experiment: Experiment, applied: AppliedStrategy, settings: Rebalance, progress: Progress
) -> list[AppliedStrategy]:
    """The strategy's result on each split, given its result on the training rows.

    There is none where it `applied` no change. What it might do to a fold is then no evidence for the rows written.
    """
    if applied.change.is_empty:
        return []
    if not experiment.folds:
        return [applied]

    def apply(i: int, progress: Progress) -> AppliedStrategy:
        fold = experiment.folds[i]
        return apply_to_training(fold, _scaled(settings, len(fold.training) / len(experiment.training)), progress)

    # The neural generators draw from the process's one random state.
    return on_splits(experiment, apply, progress, side_by_side=not GENERATORS[settings.generator.name].extra)


def predict_before_and_after(
    experiment: Experiment, by_split: Sequence[AppliedStrategy], progress: Progress
) -> TestedChange:
    """Train the models on each split's rows as they are and as they were changed, and predict its held-out rows."""
    unchanged = own_training_sets(experiment)
    if all(change.is_empty for _, change in by_split):
        before = pooled_predictions(experiment, unchanged, progress)
        return TestedChange(before, before, unchanged)
    changed = [TrainingSet(*change.training_set(), change.weights) for _, change in by_split]
    predict = partial(pooled_predictions, experiment, progress=progress)
    # Two fits side by side are quicker than each on all the cores, but large ones would double the memory.
    is_small = experiment.training.features.size <= MAX_CELLS_SIDE_BY_SIDE
    before, after = on_threads(predict, [unchanged, changed]) if is_small else map(predict, [unchanged, changed])
    return TestedChange(before, after, changed)


def first_quality(by_split: Sequence[AppliedStrategy], progress: Progress) -> Quality | None:
    """The quality of the rows of the first split that generated any, against that split's held-out rows."""
    for cells, change in by_split:
        if change.generator:
            progress("Measuring the quality of the rows")
            held_out_cells = cells.locate(change.context.experiment.holdout)
            return measure_quality(change.context, change.donors, change.generator, held_out_cells)
    return None


def _scaled(settings: Rebalance, share: float) -> Rebalance:
    """The settings for a fold that has this share of the rows, so that it grows or shrinks as the whole does."""
    # A fold can have one row more of a cell than its share, and a cell's size may not be below its real rows.
    cells = tuple(
        replace(goal, size=min(goal.size, math.ceil(goal.size * share) + 1)) if goal.size else goal
        for goal in settings.cells
    )
    return replace(settings, cells=cells, size=settings.size and max(2, round(settings.size * share)))
