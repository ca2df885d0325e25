"""The two forms that a boundary can take in the training data: weights on real rows, or synthetic rows.

Each fold's rows come from that fold's own surrogate and generator, which have not seen the rows that validate the fold.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fairaudit.mitigation.search import constants
from fairaudit.mitigation.search.boundary import Boundary
from fairaudit.mitigation.search.folds import Fold, FoldRows
from fairaudit.mitigation.search.surrogate import Surrogate, SurrogateScores
from fairaudit.stats.arrays import Floats, Ints
from fairaudit.synthesis.context import SynthesisContext
from fairaudit.synthesis.protocol import Donors, Generator


class Weights:
    """A weight of at least 1 for each real training row. The weights' mean is at most `max_growth`."""

    def __init__(
        self, context: SynthesisContext, folds: Sequence[Fold], surrogates: Sequence[Surrogate], max_growth: float
    ) -> None:
        self.training = context.experiment.training
        self.folds, self.surrogates, self.max_growth = folds, surrogates, max_growth
        # A row that lacks its label or a group is in no cell, and gets no extra weight.
        self.cell_of_row = np.full(len(self.training), -1)
        self.cell_of_row[context.rows] = context.generator_input.cells
        self._scores = [
            surrogate.score(self.training.features[fold.fitted])
            for surrogate, fold in zip(surrogates, folds, strict=True)
        ]

    def fold_weights(self, boundary: Boundary, i: int) -> Floats:
        """The weights of the rows that fold `i` is fitted on."""
        return self._weights(boundary, self._scores[i], self.folds[i].fitted)

    def fold_rows(self, boundary: Boundary, i: int) -> FoldRows:
        """The rows that fold `i` is fitted on, with their weights."""
        fitted = self.folds[i].fitted
        return FoldRows(self.training.features[fitted], fitted, self.fold_weights(boundary, i))

    def final(self, boundary: Boundary) -> Floats:
        """The weight of every training row, which is the mean of what the folds' surrogates give it."""
        rows = np.arange(len(self.training))
        scores = (surrogate.score(self.training.features) for surrogate in self.surrogates)
        return np.mean([self._weights(boundary, each, rows) for each in scores], axis=0)

    def _weights(self, boundary: Boundary, scores: SurrogateScores, rows: Ints) -> Floats:
        extra = boundary.extra_weights(scores, self.training.label.flags()[rows] == 1)
        return 1 + _at_most(np.where(self.cell_of_row[rows] >= 0, extra, 0), (self.max_growth - 1) * len(rows))


class Candidates(NamedTuple):
    """Generated rows to choose from. Each stands for its `share` of the real rows.

    `uniform_draws` decide which are kept. They stay the same, so that a small move of the boundary changes few rows.
    """

    donors: Donors
    cells: Ints
    scores: SurrogateScores
    share: Floats
    uniform_draws: Floats


class SyntheticRows:
    """Generated rows that stand for `weights`: a candidate is kept in proportion to the extra weight it would get."""

    def __init__(
        self, context: SynthesisContext, generators: Sequence[Generator], weights: Weights, rng: np.random.Generator
    ) -> None:
        self.context, self.generators, self.weights, self.rng = context, generators, weights, rng
        self.training, self.folds = weights.training, weights.folds
        self._candidates: dict[int, Candidates] = {}

    def fold_rows(self, boundary: Boundary, i: int) -> FoldRows:
        """The real rows that fold `i` is fitted on, and then synthetic ones."""
        fitted = self.folds[i].fitted
        donors = self._choose(boundary, i, len(fitted))
        return FoldRows(
            np.concatenate([self.training.features[fitted], self.context.features(donors)]),
            np.concatenate([fitted, self.context.source_rows(donors)]),
        )

    def final(self, boundary: Boundary) -> Donors:
        """The rows to add to all the training rows. The folds take turns to supply a batch, which bounds the memory."""
        batches = max(len(self.folds), len(self.training) // constants.MAX_FOLD_ROWS)
        chosen = []
        for batch in range(batches):
            i = batch % len(self.folds)
            chosen.append(self._choose(boundary, i, len(self.training) / batches))
            del self._candidates[i]  # The next batch must not repeat these rows.
        return np.concatenate(chosen)

    def _choose(self, boundary: Boundary, i: int, real_rows: float) -> Donors:
        """The rows to add to this many real ones, from the candidates of fold `i`."""
        candidates = self._candidates[i] = self._enough_candidates(boundary, i)
        is_favorable = self.training.label.flags()[self.context.source_rows(candidates.donors)] == 1
        most = int((self.weights.max_growth - 1) * real_rows)
        wanted = _at_most(boundary.extra_weights(candidates.scores, is_favorable) * candidates.share * real_rows, most)
        chosen = np.repeat(np.arange(len(wanted)), np.floor(wanted + candidates.uniform_draws).astype(int))
        return candidates.donors[self.rng.permutation(chosen)[:most]]

    def _enough_candidates(self, boundary: Boundary, i: int) -> Candidates:
        """The candidates at hand, unless a cell needs more rows than it has candidates; then new ones."""
        fold = self.folds[i]
        cells, extra = self.weights.cell_of_row[fold.fitted], self.weights.fold_weights(boundary, i) - 1
        real = np.bincount(cells[cells >= 0])
        needed = np.bincount(cells[cells >= 0], extra[cells >= 0], len(real))
        at_hand = self._candidates.get(i)
        if at_hand and (np.bincount(at_hand.cells, minlength=len(real)) >= needed).all():
            return at_hand
        # Every cell gets some candidates, because a later boundary may need them.
        counts = np.ceil(constants.CANDIDATES_PER_ROW * needed + real / constants.FOLDS).astype(int)
        drawn = np.repeat(np.arange(len(counts)), counts)
        donors = self.generators[i].draw(drawn, self.rng)
        return Candidates(
            donors=donors,
            cells=drawn,
            scores=self.weights.surrogates[i].score(self.context.features(donors)),
            share=real[drawn] / counts[drawn] / len(fold.fitted),
            uniform_draws=self.rng.random(len(donors)),
        )


def _at_most(extra: Floats, most: float) -> Floats:
    """Scale extra weights down if they add up to more than `most`."""
    return extra if extra.sum() <= most else extra * (most / extra.sum())
