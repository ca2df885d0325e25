"""Shapley contributions of columns to the difference between two rows' scores, for any model."""

from collections.abc import Callable
from math import factorial

import numpy as np

from fairaudit.models.features import Matrix
from fairaudit.stats.arrays import Floats, Ints

VALUES_AT_ONCE = 2_000_000
# With more columns than this, a second pair is a better use of the time than a pair's reverse order.
MAX_REVERSED_WIDTH = 30

Score = Callable[[Matrix], Floats]


def contributions(score: Score, rows: Matrix, others: Matrix, budget: int, rng: np.random.Generator) -> Floats:
    """Divide the difference between each row's score and its partner's in `others` among the columns.

    The result is an array of pairs by columns, and each pair's contributions sum to that difference exactly.

    If every coalition fits in the `budget` of scored rows, the values are exact. Otherwise each pair takes a random
    order of the columns and its reverse, which is exact up to pairwise interactions and right on average beyond them.
    A wide table goes without the reverse, and is right on average.
    """
    width = rows.shape[1]
    is_exact = width < 20 and len(rows) * 2**width <= max(budget, 2 * len(rows) * (width + 1))
    step = max(VALUES_AT_ONCE // width // (2**width if is_exact else width + 1), 1)
    pieces = (slice(start, start + step) for start in range(0, len(rows), step))
    return np.concatenate(
        [_exact(score, rows[p], others[p]) if is_exact else _sampled(score, rows[p], others[p], rng) for p in pieces]
    )


def _exact(score: Score, rows: Matrix, others: Matrix) -> Floats:
    """Shapley values from the score of every coalition of columns."""
    width = rows.shape[1]
    coalitions = (np.arange(2**width)[:, None] >> np.arange(width) & 1).astype(bool)
    scores = score(np.where(coalitions, rows[:, None], others[:, None]).reshape(-1, width)).reshape(len(rows), -1)
    by_size = np.array(
        [*(factorial(size) * factorial(width - size - 1) / factorial(width) for size in range(width)), 0]
    )
    sizes = coalitions.sum(1, keepdims=True)
    return scores @ np.where(coalitions, by_size[sizes - 1], -by_size[sizes])


def _sampled(score: Score, rows: Matrix, others: Matrix, rng: np.random.Generator) -> Floats:
    """Shapley values estimated from one random order of the columns for each pair, and perhaps its reverse."""
    count, width = rows.shape
    positions = rng.random((count, width)).argsort(1)
    total, differs = np.zeros((count, width)), rows != others
    orders = [positions, width - 1 - positions] if width <= MAX_REVERSED_WIDTH else [positions]
    for order in orders:
        coalitions = order[:, None, :] < np.arange(width + 1)[:, None]
        # A column in which the pair agrees leaves the score as it was, so that step needs no scoring.
        is_new = np.ones((count, width + 1), bool)
        np.put_along_axis(is_new, order + 1, differs, axis=1)
        scored = score(np.where(coalitions, rows[:, None], others[:, None])[is_new])
        scores = scored[is_new.cumsum() - 1].reshape(count, -1)
        total += np.take_along_axis(np.diff(scores), order, axis=1)
    return total / len(orders)


def coupling(first: int, second: int, rng: np.random.Generator) -> tuple[Ints, Ints, Floats]:
    """Pair the rows of two sets of these sizes at random. Returns each pair's two rows, and its weight.

    Every row of a set has the same total weight, so that a weighted mean over the pairs is exact for both sets.
    """
    cuts = np.union1d(np.arange(first + 1) * second, np.arange(second + 1) * first)
    return (
        rng.permutation(first)[cuts[:-1] // second],
        rng.permutation(second)[cuts[:-1] // first],
        np.diff(cuts) / cuts[-1],
    )
