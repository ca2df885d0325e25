"""The generator `trees`, which synthesises one column after another with decision trees."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from fairaudit.errors import FairauditError
from fairaudit.models.features import Matrix
from fairaudit.progress import Progress
from fairaudit.stats.arrays import Floats, Ints
from fairaudit.synthesis.protocol import Buckets, Donors, GeneratorInput, check_params, summed_hashes
from fairaudit.threads import on_threads

LEAF_SIZE = 10
FITTED_SHARE = 1 / 3
MAX_FITTED_ROWS = 60_000
# Each column has a tree, so a wide table fits them on fewer rows.
MAX_FITTED_VALUES = 1_800_000
MIN_FITTED_ROWS = 15_000
MAX_PREDICTORS = 14
MAX_CLASSES = 24
# Among this many categories, one that a single person has could point to that person.
MANY_CATEGORIES = 100
MAX_REDRAWS = 6
CHUNK_ROWS = 25_000


class _ColumnTree(NamedTuple):
    """One column's tree, with the real rows in each of its leaves."""

    column: int
    predictors: Ints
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
        distinct_counts = on_threads(self._rank, range(width))
        order = sorted(
            range(generator_input.fixed, width), key=lambda i: (not generator_input.is_kept[i], distinct_counts[i])
        )
        # The last trees are the slowest, so they start first.
        self.steps = on_threads(self._fit, order[::-1], self._predictors(order)[::-1])[::-1]
        hashes, repeats = np.unique(generator_input.row_hashes(generator_input.values), return_counts=True)
        self.unique_rows = hashes[repeats == 1]

    def _rank(self, column: int) -> int:
        """Fill in the column's order, which is all that a tree needs, and return how many values it has."""
        values = np.nan_to_num(self.generator_input.values[:, column], nan=-3e38)
        distinct, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
        order = np.arange(len(distinct))
        if self.generator_input.encoders[column].kind == "category":
            # Categories with like outcomes become neighbours, so that one split can part them from the rest.
            favorable = np.bincount(codes, self.generator_input.is_favorable) + self.generator_input.is_favorable.mean()
            order = np.argsort(favorable / (sizes + 1), kind="stable")
        middle = np.empty(len(distinct))
        middle[order] = (np.cumsum(sizes[order]) - sizes[order] / 2) / len(values)
        self.ranks[:, column] = middle[codes]
        return len(distinct)

    def _predictors(self, order: list[int]) -> list[Ints]:
        """For each column, the cell and the earlier columns; in a wide table, only those most related to it."""
        always = [*range(self.generator_input.fixed), len(self.generator_input.encoders)]
        if len(order) <= MAX_PREDICTORS + 1:
            return [np.array(always + order[:i]) for i in range(len(order))]
        rows = self.fitted_rows[:: len(self.fitted_rows) // 5000 + 1]
        ranks, is_missing = self.ranks[rows, :-1], np.isnan(self.generator_input.values[rows])
        with np.errstate(all="ignore"):
            views = (ranks, np.abs(ranks - ranks.mean(0)), is_missing)
            related = np.max([np.abs(np.nan_to_num(np.corrcoef(view, rowvar=False))) for view in views], axis=0)
        return [
            np.array(always + sorted(order[:i], key=lambda other: -related[column, other])[:MAX_PREDICTORS])
            for i, column in enumerate(order)
        ]

    def _fit(self, column: int, predictors: Ints) -> _ColumnTree:
        values = self.generator_input.values[:, column]
        donors = np.arange(len(values))
        target: Floats | Matrix
        if self.generator_input.encoders[column].kind == "category":
            codes = np.nan_to_num(values + 1).astype(int)
            is_shared = np.bincount(codes)[codes] > 1
            if codes.max() > MANY_CATEGORIES and is_shared.any():
                donors = np.flatnonzero(is_shared)
            tree, target = DecisionTreeClassifier(), np.minimum(codes, MAX_CLASSES)
        else:
            tree, target = DecisionTreeRegressor(), self.ranks[:, column]
            if (is_missing := np.isnan(values)).any():
                target = np.column_stack([target, is_missing])
        fitted = self.fitted_rows if len(donors) == len(values) else np.intersect1d(self.fitted_rows, donors)
        fitted = fitted if len(fitted) else donors
        inputs = self.ranks[:, predictors]
        # Rows that are alike are fitted as one, with their number as its weight. Among categories most rows repeat.
        pairs = np.column_stack([inputs[fitted], target[fitted]]).astype(np.float32)
        _, first, repeats = np.unique(
            summed_hashes(pairs, range(pairs.shape[1])), return_index=True, return_counts=True
        )
        tree.set_params(min_weight_fraction_leaf=min((self.leaf_size - 0.5) / len(fitted), 0.5), random_state=self.seed)
        if len(fitted) < 2 * self.leaf_size:
            tree.set_params(min_samples_split=len(fitted) + 1)
        tree.fit(inputs[fitted[first]], target[fitted[first]], repeats.astype(float))
        return _ColumnTree(column, predictors, tree.tree_, Buckets(tree.tree_.apply(inputs)[donors], donors))

    def draw(self, cells: Ints, rng: np.random.Generator) -> Donors:
        """The donors of one new row for each of these cells."""
        chunks = np.array_split(cells, len(cells) // CHUNK_ROWS + 1)
        return np.concatenate(on_threads(self._draw_novel, chunks, rng.spawn(len(chunks))))

    def _draw_novel(self, cells: Ints, rng: np.random.Generator) -> Donors:
        """Draw again where a row came out equal to one that a single real person has."""
        donors = self._draw(cells, rng)
        if not len(self.unique_rows):
            return donors
        copies = np.arange(len(cells))
        for _ in range(MAX_REDRAWS):
            hashes = self.generator_input.row_hashes(self.generator_input.gather(donors[copies]))
            copies = copies[self.unique_rows.take(np.searchsorted(self.unique_rows, hashes), mode="clip") == hashes]
            if not len(copies):
                break
            donors[copies] = self._draw(cells[copies], rng)
        return donors

    def _draw(self, cells: Ints, rng: np.random.Generator) -> Donors:
        source_rows = self.by_cell.draw(cells, rng)
        donors = np.tile(source_rows, (len(self.generator_input.encoders), 1)).T  # Each column lies together in memory.
        ranks = np.empty((len(cells), self.ranks.shape[1]), np.float32, order="F")
        for column in (*range(self.generator_input.fixed), -1):
            ranks[:, column] = self.ranks[source_rows, column]
        for step in self.steps:
            chosen = step.by_leaf.draw(step.tree.apply(np.ascontiguousarray(ranks[:, step.predictors])), rng)
            donors[:, step.column] = chosen
            ranks[:, step.column] = self.ranks[chosen, step.column]
        return donors


def _fitted_rows(cells: Ints, width: int, rng: np.random.Generator) -> Ints:
    """A sample to fit the trees on, in which small cells keep more of their rows. Every row is still a donor."""
    max_rows = max(min(int(FITTED_SHARE * len(cells)), MAX_FITTED_ROWS, MAX_FITTED_VALUES // width), MIN_FITTED_ROWS)
    if len(cells) <= max_rows:
        return np.arange(len(cells))
    priority = rng.random(len(cells)) * np.sqrt(np.bincount(cells)[cells])
    return np.sort(np.argpartition(priority, max_rows)[:max_rows])
