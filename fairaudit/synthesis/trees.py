"""The generator `trees`, which synthesises one column after another with decision trees."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from fairaudit.errors import FairauditError
from fairaudit.models.features import Matrix
from fairaudit.progress import Progress
from fairaudit.stats.arrays import Floats, Ints
from fairaudit.synthesis.protocol import Buckets, Donors, GeneratorInput, check_params, summed_hashes
from fairaudit.synthesis.tree_columns import BinnedRows, Levels, order_by_target, ranked
from fairaudit.threads import on_threads

LEAF_SIZE = 10
FITTED_SHARE = 1 / 3
MAX_FITTED_ROWS = 60_000
# Each column has a tree, so a wide table fits them on fewer rows.
MAX_FITTED_VALUES = 1_800_000
MIN_FITTED_ROWS = 15_000
MAX_PREDICTORS = 20
MAX_REORDERED = 4
MAX_DETERMINED = 2
# The predictors are chosen on this many rows.
MAX_SCREENED_ROWS = 8_000
# Among this many categories, one that a single person has could point to that person.
MANY_CATEGORIES = 100
MAX_REDRAWS = 6
CHUNK_ROWS = 25_000


class _Predictors(NamedTuple):
    """The columns that a tree splits on. Those in `reordered` are given again, in an order that suits its target."""

    columns: list[int]
    reordered: dict[int, Matrix]

    def inputs(self, ranks: Matrix) -> Matrix:
        """The tree's input for rows with these ranks."""
        inputs = np.empty((len(ranks), len(self.columns) + len(self.reordered)), np.float32, order="F")
        for i, column in enumerate(self.columns):
            inputs[:, i] = ranks[:, column]
        for i, (column, order) in enumerate(self.reordered.items(), len(self.columns)):
            inputs[:, i] = order[ranks[:, column].astype(int)]
        return inputs


class _ColumnTree(NamedTuple):
    """One column's tree, with the real rows in each of its leaves."""

    column: int
    predictors: _Predictors
    tree: Any
    by_leaf: Buckets


class TreeGenerator:
    """Fits one tree for each column, on the cell and the earlier columns.

    A new row takes each value from a donor: a random real row in the same leaf. The parameter `leaf_size` is the fewest
    real rows in a leaf.
    """

    def __init__(
        self, generator_input: GeneratorInput, params: Mapping[str, Any], seed: int, progress: Progress
    ) -> None:
        check_params("trees", params, ["leaf_size"])
        self.leaf_size = params.get("leaf_size", LEAF_SIZE)
        if type(self.leaf_size) is not int or self.leaf_size < 2:
            raise FairauditError("The generator's leaf_size must be a whole number of at least 2.", "Try 10.")
        self.generator_input = generator_input
        self.seed = seed
        self.by_cell = Buckets(generator_input.cells)
        width = len(generator_input.encoders)
        self.ranks = np.empty((len(generator_input.cells), width + 1), np.float32, order="F")
        self.ranks[:, width] = generator_input.is_favorable
        self.fitted_rows = _fitted_rows(generator_input.cells, width, np.random.default_rng(seed))
        self.levels = on_threads(self._rank, range(width))
        self.bins = [*(levels.bins() for levels in self.levels), np.arange(2)]
        self.screened_rows = self.fitted_rows[:: len(self.fitted_rows) // MAX_SCREENED_ROWS + 1]
        self.screened = BinnedRows(self.ranks[self.screened_rows], self.bins)
        self.followers = _followers(generator_input)
        order = sorted((column for column in self.followers if column >= generator_input.fixed), key=self._place)
        earlier = [[each for column in (0, *order[:i]) for each in self.followers[column]] for i in range(len(order))]
        # The last trees are the slowest, so they start first.
        self.steps = on_threads(self._fit, order[::-1], earlier[::-1])[::-1]

    def _rank(self, column: int) -> Levels:
        """Fill in the column's order, which is all that a tree needs, and describe its values."""
        given = self.generator_input
        is_number = given.encoders[column].kind != "category"
        self.ranks[:, column], levels = ranked(given.values[:, column], given.is_favorable, is_number=is_number)
        return levels

    def _place(self, column: int) -> tuple[bool, bool, int]:
        """Codes with many values come first, since a tree splits on them more easily than it predicts them.

        Continuous columns follow in the table's order, which keeps a series such as monthly balances in sequence.
        """
        levels = self.levels[column]
        is_continuous = levels.is_continuous
        return not self.generator_input.is_kept[column], is_continuous, 0 if is_continuous else -len(levels.sizes)

    def _targets(self, column: int, rows: Ints) -> Floats:
        """The column's own targets, and those of the first few columns that it determines."""
        rng = np.random.default_rng(self.seed)
        columns = [column, *(each for each in self.followers[column] if each != column)][: 1 + MAX_DETERMINED]
        return np.hstack([self.levels[each].targets(self.ranks[rows, each].astype(int), rng) for each in columns])

    def _predictors(self, column: int, earlier: list[int], fitted: Ints, target: Floats) -> _Predictors:
        """The cell, and the earlier columns that say most about this one."""
        explained = self.screened.explained(self._targets(column, self.screened_rows))
        columns = [*range(self.generator_input.fixed), len(self.generator_input.encoders)]
        columns += sorted(sorted(set(earlier) - set(columns)), key=lambda other: -explained[other])[:MAX_PREDICTORS]
        # Up to three values can be parted in any way by two splits, whatever their order.
        many_valued = sorted((other for other in columns if self.bins[other].max() >= 3), key=lambda i: -explained[i])
        reordered = {
            other: order_by_target(self.bins[other], self.ranks[fitted, other].astype(int), target)
            for other in many_valued[:MAX_REORDERED]
        }
        return _Predictors(columns, reordered)

    def _fit(self, column: int, earlier: list[int]) -> _ColumnTree:
        levels, donors = self.levels[column], np.arange(len(self.ranks))
        if not levels.is_number and len(levels.sizes) > MANY_CATEGORIES and levels.sizes.max() > 1:
            donors = np.flatnonzero(levels.sizes[self.ranks[:, column].astype(int)] > 1)
        fitted = self.fitted_rows if len(donors) == len(self.ranks) else np.intersect1d(self.fitted_rows, donors)
        fitted = fitted if len(fitted) else donors
        target = self._targets(column, fitted)
        predictors = self._predictors(column, earlier, fitted, target)
        inputs, tree = predictors.inputs(self.ranks), DecisionTreeRegressor()
        # Rows that are alike are fitted as one, with their number as its weight. Among categories most rows repeat.
        pairs = self.ranks[fitted[:, None], [*predictors.columns, column]]
        _, first, repeats = np.unique(
            summed_hashes(pairs, range(pairs.shape[1])), return_index=True, return_counts=True
        )
        tree.set_params(min_weight_fraction_leaf=min((self.leaf_size - 0.5) / len(fitted), 0.5), random_state=self.seed)
        if len(fitted) < 2 * self.leaf_size:
            tree.set_params(min_samples_split=len(fitted) + 1)
        tree.fit(inputs[fitted[first]], target[first], repeats.astype(float))
        return _ColumnTree(column, predictors, tree.tree_, Buckets(tree.tree_.apply(inputs)[donors], donors))

    def draw(self, cells: Ints, rng: np.random.Generator) -> Donors:
        """The donors of one new row for each of these cells."""
        chunks = np.array_split(cells, len(cells) // CHUNK_ROWS + 1)
        return np.concatenate(on_threads(self._draw_novel, chunks, rng.spawn(len(chunks))))

    def _draw_novel(self, cells: Ints, rng: np.random.Generator) -> Donors:
        """Draw again where a row came out equal to one that a single real person has."""
        donors = self._draw(cells, rng)
        copies = np.arange(len(cells))
        for _ in range(MAX_REDRAWS):
            copies = copies[self.generator_input.copies_one_row(donors[copies])]
            if not len(copies):
                break
            donors[copies] = self._draw(cells[copies], rng)
        return donors

    def _draw(self, cells: Ints, rng: np.random.Generator) -> Donors:
        source_rows = self.by_cell.draw(cells, rng)
        donors = np.tile(source_rows, (len(self.generator_input.encoders), 1)).T  # Each column lies together in memory.
        ranks = np.empty((len(cells), self.ranks.shape[1]), np.float32, order="F")
        for column in (*self.followers[0], -1):
            ranks[:, column] = self.ranks[source_rows, column]
        for step in self.steps:
            chosen = step.by_leaf.draw(step.tree.apply(step.predictors.inputs(ranks)), rng)
            for column in self.followers[step.column]:
                donors[:, column] = chosen
                ranks[:, column] = self.ranks[chosen, column]
        return donors


def _followers(generator_input: GeneratorInput) -> dict[int, list[int]]:
    """For each column that is drawn, the columns that take its donor, itself included."""
    followers: dict[int, list[int]] = {}
    for column in range(len(generator_input.encoders)):
        drawn = column
        while drawn in generator_input.determinants:
            drawn = generator_input.determinants[drawn]
        followers.setdefault(drawn if drawn >= generator_input.fixed else 0, []).append(column)
    return followers


def _fitted_rows(cells: Ints, width: int, rng: np.random.Generator) -> Ints:
    """A sample to fit the trees on, in which small cells keep more of their rows. Every row is still a donor."""
    max_rows = max(min(int(FITTED_SHARE * len(cells)), MAX_FITTED_ROWS, MAX_FITTED_VALUES // width), MIN_FITTED_ROWS)
    if len(cells) <= max_rows:
        return np.arange(len(cells))
    priority = rng.random(len(cells)) * np.sqrt(np.bincount(cells)[cells])
    return np.sort(np.argpartition(priority, max_rows)[:max_rows])
