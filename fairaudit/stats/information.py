"""Mutual information between columns of small whole numbers, corrected for chance."""

import numpy as np

from fairaudit.stats.arrays import Ints

DENSE_CELLS = 1_000_000


def entropy(codes: Ints) -> float:
    """The Shannon entropy of a column of codes, in nats."""
    counts = np.bincount(codes) if codes.max(initial=0) < DENSE_CELLS else np.unique(codes, return_counts=True)[1]
    shares = counts[counts > 0] / len(codes)
    return float(-shares @ np.log(shares))


def shared_information(first: Ints, second: Ints, rng: np.random.Generator, shuffles: int = 3) -> float:
    """The mutual information of two columns of codes, corrected for chance.

    It is in nats. What shuffled columns share is subtracted, or a column of rare values would seem to tell everything.
    """
    spread = first.astype(np.int64) * (int(second.max(initial=0)) + 1)
    by_chance = np.mean([entropy(spread + rng.permutation(second)) for _ in range(shuffles)])
    return max(float(by_chance) - entropy(spread + second), 0.0)
