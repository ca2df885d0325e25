"""The strategy `diverse_subset`: a smaller set of real rows, as diverse as a local search can make it."""

import numpy as np

from fairaudit.errors import FairauditError
from fairaudit.mitigation.strategies import StrategyInput, TrainingChange
from fairaudit.models.features import discretised
from fairaudit.stats.arrays import Bools, Floats, Ints

CELL_SHARE = 0.5
# Without a set size, a diverse handful would win. With this, doubling the rows is worth about 0.07 of diversity.
SIZE_WEIGHT = 0.1
FIRST_BATCH_SHARE = 0.05
# A batch is drawn at random from this many times as many of the best candidates.
CANDIDATE_FACTOR = 3
MAX_ROUNDS = 400
NUMBER_BINS = 8


def diverse_subset(given: StrategyInput) -> TrainingChange:
    """Keep a diverse subset of the rows that have a cell, and score it against two baselines of the same size."""
    context, size, rng = given.context, given.settings.size, given.rng
    experiment, cell_of_row = context.experiment, context.generator_input.cells
    if size and size > len(cell_of_row):
        raise FairauditError(f"A subset of {len(cell_of_row):,} rows cannot have {size:,}.", "Lower --size.")
    columns = zip(experiment.training.features[context.rows].T, experiment.features.encoders, strict=True)
    diversity = Diversity(cell_of_row, [discretised(values, encoder, NUMBER_BINS) for values, encoder in columns])
    chosen = np.flatnonzero(_local_search(diversity, size, rng))
    scores = {
        "subset": diversity.of_rows(chosen),
        "random": diversity.of_rows(rng.permutation(len(cell_of_row))[: len(chosen)]),
        "undersampled": diversity.of_rows(_undersampled(cell_of_row, len(chosen), rng)),
    }
    return given.keep_rows(chosen, scores)


class Diversity:
    """Scores how evenly a set of rows covers the cells and the other columns' values, from 0 to 1.

    The score is half the normalised entropy of the group-and-label cells, and half the mean of that of the other
    columns.
    """

    def __init__(self, cells: Ints, columns: list[Ints]) -> None:
        parts = [np.unique(part, return_inverse=True)[1] for part in (cells, *columns)]
        sizes = np.array([part.max() + 1 for part in parts])
        column_share = (1 - CELL_SHARE) / max(len(columns), 1)
        shares = np.array([CELL_SHARE, *(column_share for _ in columns)])
        # Each value of each column gets its own code, so that one count covers them all.
        self.codes = (np.column_stack(parts) + np.cumsum(sizes) - sizes).astype(np.int32)
        self.weights = np.repeat(shares / np.log(np.maximum(sizes, 2)), sizes)

    def counts(self, rows: Ints) -> Floats:
        """How often each value of each column occurs in these rows."""
        return np.bincount(self.codes[rows].ravel(), minlength=len(self.weights)).astype(float)

    def of_counts(self, counts: Floats, size: int) -> float:
        """The diversity of `size` rows that have these counts."""
        shares = counts / size
        return float(-self.weights @ (shares * np.log(np.maximum(shares, 1e-300))))

    def of_rows(self, rows: Ints) -> float:
        """The diversity of these rows."""
        return self.of_counts(self.counts(rows), len(rows))


def _local_search(diversity: Diversity, size: int | None, rng: np.random.Generator) -> Bools:
    """Mark the rows to keep: `size` of them, or else at most half.

    From a random start, ever smaller batches are swapped, added or removed while that helps.
    """
    total = len(diversity.codes)
    is_kept = np.zeros(total, bool)
    is_kept[rng.permutation(total)[: size or total // 2]] = True
    counts, kept = diversity.counts(np.flatnonzero(is_kept)), int(is_kept.sum())

    def objective(counts: Floats, kept: int) -> float:
        return diversity.of_counts(counts, kept) + (0 if size else SIZE_WEIGHT * np.log(kept))

    def among_lowest(rows: Ints, scores: Floats, count: int) -> Ints:
        pool = min(CANDIDATE_FACTOR * count, len(rows))
        return rng.permutation(rows[np.argpartition(scores[rows], pool - 1)[:pool]])[:count] if pool else rows

    batch = max(int(FIRST_BATCH_SHARE * kept), 1)
    for _ in range(MAX_ROUNDS):
        rarity = (-diversity.weights * np.log(counts + 0.5))[diversity.codes].sum(1)
        leaving = among_lowest(np.flatnonzero(is_kept), rarity, min(batch, kept - 1))
        joining = among_lowest(np.flatnonzero(~is_kept), -rarity, batch)
        swapped = min(len(leaving), len(joining))
        moves = [(leaving[:swapped], joining[:swapped])]
        if not size:
            only_remove = (leaving, joining[:0])
            only_add = (leaving[:0], joining[: total // 2 - kept])
            moves += [only_remove, only_add]
        results = [
            (counts - diversity.counts(out) + diversity.counts(new), kept - len(out) + len(new)) for out, new in moves
        ]
        best = max(range(len(moves)), key=lambda i: objective(*results[i]))
        if objective(*results[best]) > objective(counts, kept) + 1e-9:
            removed, added = moves[best]
            is_kept[removed] = False
            is_kept[added] = True
            counts, kept = results[best]
        elif (batch := batch // 2) <= kept // 2000:
            break
    return is_kept


def _undersampled(cells: Ints, size: int, rng: np.random.Generator) -> Ints:
    """The baseline: random rows, with every cell as near to one size as it can be."""
    order = rng.permutation(len(cells))
    order = order[np.argsort(cells[order], kind="stable")]
    rank_in_cell = np.arange(len(cells)) - np.searchsorted(cells[order], cells[order])
    return order[np.argsort(rank_in_cell, kind="stable")[:size]]
