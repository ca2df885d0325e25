"""Rehearsals inside the training rows. A fold's generator and guide never see the rows that check it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairaudit.config.entries import GeneratorSettings, ModelSettings
from fairaudit.mitigation.search.constraints import Constraints
from fairaudit.mitigation.search.surrogate import Surrogate, SurrogateScores
from fairaudit.models.experiment import EncodedRows
from fairaudit.models.features import Matrix
from fairaudit.models.split import fold_numbers
from fairaudit.models.training import TrainedModel, train
from fairaudit.progress import Progress
from fairaudit.stats.arrays import Bools, Floats, Ints
from fairaudit.synthesis.context import SynthesisContext
from fairaudit.synthesis.generators import fit_generator
from fairaudit.synthesis.protocol import Donors

SMALL_DATA = 10_000
ENOUGH_VALIDATION = 30_000
MAX_VALIDATION = 60_000
MAX_FITTED = 100_000
# Candidates drawn for each row that a cell is expected to need, and at least for each real row of it.
CHOICE = 4.0
MIN_CHOICE = 0.3
MAX_CANDIDATES = 3.0
DRAWN_AT_ONCE = 400_000


class Split(NamedTuple):
    fitted: Ints
    checked: Ints


def split_training(training: EncodedRows, rng: np.random.Generator, *, once: bool) -> list[Split]:
    """As many folds as it takes to validate on enough rows. A generator that is slow to fit gets only one."""
    count = 5 if len(training) < SMALL_DATA or once else 3
    folds = fold_numbers(training.cells(), count, rng, training.entities)

    def at_most(rows: Ints, limit: int) -> Ints:
        return rows if len(rows) <= limit else np.sort(rng.choice(rows, limit, replace=False))

    used = 1 if once else min(count, -(-ENOUGH_VALIDATION * count // len(training)))
    return [
        Split(
            at_most(np.flatnonzero(folds != fold), MAX_FITTED), at_most(np.flatnonzero(folds == fold), MAX_VALIDATION)
        )
        for fold in range(used)
    ]


def fit_fold(
    context: SynthesisContext, rows: Ints, model: ModelSettings, added: tuple[Matrix, Ints] | None = None
) -> TrainedModel:
    """The model, trained on these training rows. `added` holds new rows' features, and rows that have their labels."""
    experiment = context.experiment
    matrix, labels = experiment.training.features[rows], rows
    if added is not None:
        matrix, labels = np.concatenate([matrix, added[0]]), np.concatenate([labels, added[1]])
    return train(model, experiment.features, matrix, experiment.training.label.take(labels), experiment.config.seed)


@dataclass(frozen=True)
class Candidates:
    """Generated rows to choose from. Each stands for `worth` real rows of its cell.

    Its `uniform_draws` stays the same from round to round, so that a small change of strengths changes few rows.
    """

    donors: Donors
    scores: SurrogateScores
    is_favorable: Bools
    worth: Floats
    uniform_draws: Floats

    def choose(self, multipliers: Floats, most: float) -> Donors:
        wanted = self.scores.additions(multipliers, self.is_favorable) * self.worth
        wanted *= min(1, most / max(wanted.sum(), 1e-9))
        return np.repeat(self.donors, np.floor(wanted + self.uniform_draws).astype(int), axis=0)[: int(most)]


class Fold:
    def __init__(
        self,
        whole: SynthesisContext,
        split: Split,
        constraints: Constraints,
        generator: GeneratorSettings,
        progress: Progress,
    ) -> None:
        experiment = whole.experiment
        training, seed = experiment.training, experiment.config.seed
        self.split = split
        self.positions = np.flatnonzero(np.isin(whole.rows, split.fitted))
        self.context = whole.take(self.positions)
        self.generator = fit_generator(generator, self.context.generator_input, seed, progress)
        self.surrogate = Surrogate(
            constraints, experiment.features, training.features, training.label.flags(), split.fitted, experiment.config
        )
        self.real = self.surrogate.read(training.features[self.context.rows])

    def candidates(self, multipliers: Floats, scale: float, rng: np.random.Generator) -> Candidates:
        """Rows to choose from, for a training set `scale` times this fold's, mostly in the cells in need."""
        generator_input = self.context.generator_input
        real = np.bincount(generator_input.cells) * scale
        needed = (
            np.bincount(generator_input.cells, self.real.additions(multipliers, generator_input.is_favorable)) * scale
        )
        sizes = np.maximum(CHOICE * needed, MIN_CHOICE * real)
        sizes *= min(1, max(MAX_CANDIDATES * real.sum(), 1.5 * needed.sum()) / sizes.sum())
        cells = np.repeat(np.arange(len(sizes)), np.ceil(sizes).astype(int))
        donors = self.generator.draw(cells, rng)
        parts = np.array_split(donors, len(donors) // DRAWN_AT_ONCE + 1)
        fold_scores = [self.surrogate.read(self.context.features(part)) for part in parts]
        return Candidates(
            donors=donors,
            scores=SurrogateScores(*(np.concatenate(arrays) for arrays in zip(*fold_scores, strict=True))),
            is_favorable=generator_input.is_favorable[donors[:, 0]],
            worth=real[cells] / np.ceil(sizes)[cells],
            uniform_draws=rng.random(len(cells)),
        )
