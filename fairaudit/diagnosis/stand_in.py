"""A model that imitates recorded scores or decisions, so that their gap can be divided among the columns."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge

from fairaudit.diagnosis.data import DiagnosisData
from fairaudit.models.features import Matrix, single_precision
from fairaudit.models.resources import limited_and_quiet
from fairaudit.stats.arrays import Bools, Floats, Ints

MAX_FITTED = 30_000
MAX_FOR_CHANCES = 8000
MAX_CATEGORIES = 250
# Numbers are held within this many standard deviations, so that a stray value cannot swing the linear part.
MAX_DEVIATIONS = 8


@dataclass(frozen=True)
class _Column:
    """One column as linear terms: the first is for empty cells, and the rest are its categories or its number."""

    categories: int
    mean: float = 0
    deviation: float = 1

    @property
    def width(self) -> int:
        return 1 + (self.categories or 1)

    def terms(self, cells: Matrix) -> tuple[Ints, Floats]:
        """Each cell's term, and its value there."""
        is_empty = np.isnan(cells)
        if self.categories:
            return np.where(is_empty, 0, np.minimum(cells + 1, self.categories)).astype(int), np.ones(len(cells))
        standard = np.clip((cells.astype(float) - self.mean) / self.deviation, -MAX_DEVIATIONS, MAX_DEVIATIONS)
        return (~is_empty).astype(int), np.where(is_empty, 1, standard)

    def for_trees(self, cells: Matrix) -> Matrix:
        return np.minimum(cells, self.categories - 1) if self.categories else cells


def _column(cells: Matrix, *, is_category: bool) -> _Column:
    known = cells[~np.isnan(cells)].astype(float)
    if not len(known):
        return _Column(0)
    if is_category:
        return _Column(min(int(known.max()) + 1, MAX_CATEGORIES))
    return _Column(0, known.mean(), known.std() or 1)


class StandIn:
    """A linear fit of the recorded `values` on some `columns`, and boosted trees for what that misses.

    Trees alone would shrink every slope, and so leave a part of any gap unexplained.

    Each attribute that is `controlled` gets additive terms in the fit, so that its proxies are not credited with its
    part. Scoring holds it at one value, so no score depends on it.
    """

    def __init__(self, data: DiagnosisData, values: Floats, columns: list[int], controlled: list[int]) -> None:
        rng = np.random.default_rng(data.config.seed)
        rows = rng.permutation(np.flatnonzero(~data.is_held_out & ~np.isnan(values)))[:MAX_FITTED]
        fitted = [*columns, *controlled]
        matrix, target = single_precision(data.matrix[rows][:, fitted]), values[rows]
        is_category = data.features.is_category[fitted]
        self.parts = [_column(cells, is_category=kind) for cells, kind in zip(matrix.T, is_category, strict=True)]
        self.starts = np.cumsum([0, *(part.width for part in self.parts)])
        # The trees cannot bin a column that has no values.
        self.filled = np.flatnonzero(~np.isnan(matrix).all(0))
        self.held = np.nan_to_num(matrix[0, len(columns) :])
        self.centre, self.unit = float(target.mean()), float(target.std()) or 1
        target = (target - self.centre) / self.unit
        places = np.arange(len(self.filled))
        sides = [places[self.filled < len(columns)].tolist(), places[self.filled >= len(columns)].tolist()]
        self.trees = HistGradientBoostingRegressor(
            max_iter=50,
            learning_rate=0.2,
            early_stopping=False,
            categorical_features=[self.parts[i].categories > 0 for i in self.filled],
            interaction_cst=sides if all(sides) else None,
            random_state=0,
        )
        with limited_and_quiet(matrix.size):
            design = self._design(matrix)
            linear = Ridge(solver="lsqr", tol=1e-6, max_iter=200).fit(design, target)
            self.slopes = linear.coef_
            self.trees.fit(self._for_trees(matrix), target - design @ self.slopes)
        if controlled:
            self.centre += float(values[rows].mean() - self.score(matrix[:, : len(columns)]).mean())

    def score(self, own_columns: Matrix) -> Floats:
        """The imitated value of each row, on the scale of the recorded ones."""
        matrix = self._whole(own_columns)
        with limited_and_quiet(matrix.size):
            standard = self._design(matrix) @ self.slopes + self.trees.predict(self._for_trees(matrix))
        return self.centre + self.unit * standard

    def chances(self, own_columns: Matrix, is_member: Bools) -> Floats:
        """Each row's chance of being a member of a group, by a logistic regression on the same linear terms."""
        design = self._design(self._whole(own_columns))
        step = len(is_member) // MAX_FOR_CHANCES + 1
        rows = np.concatenate([np.flatnonzero(side)[::step] for side in (is_member, ~is_member)])
        with limited_and_quiet(own_columns.size):
            return LogisticRegression(tol=1e-3).fit(design[rows], is_member[rows]).predict_proba(design)[:, 1]

    def _whole(self, own_columns: Matrix) -> Matrix:
        return np.hstack([single_precision(own_columns), np.tile(self.held, (len(own_columns), 1))])

    def _design(self, matrix: Matrix) -> csr_array:
        terms, values = zip(*(part.terms(cells) for part, cells in zip(self.parts, matrix.T, strict=True)), strict=True)
        positions = np.column_stack(terms) + self.starts[:-1]
        row_starts = np.arange(len(matrix) + 1) * len(self.parts)
        return csr_array(
            (np.column_stack(values).ravel(), positions.ravel(), row_starts), (len(matrix), self.starts[-1])
        )

    def _for_trees(self, matrix: Matrix) -> Matrix:
        return np.column_stack([self.parts[i].for_trees(matrix[:, i]) for i in self.filled])
