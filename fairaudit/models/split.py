"""Divides rows so that every stratum is shared in proportion, and each entity's rows stay together."""

import numpy as np

from fairaudit.stats.arrays import Bools, Ints


def holdout_rows(strata: Ints, fraction: float, seed: int, entities: Ints | None = None) -> Bools:
    """Mark a stratified `fraction` of the rows to hold out.

    It is a systematic sample along the shuffled strata, so it is exact overall and within one row in each stratum.
    """
    rng = np.random.default_rng(seed)
    position = _positions(strata, entities, rng)
    offset = rng.random()
    return np.floor((position + 1) * fraction + offset) > np.floor(position * fraction + offset)


def fold_numbers(strata: Ints, folds: int, rng: np.random.Generator, entities: Ints | None = None) -> Ints:
    """Give each row a fold for stratified cross-validation."""
    return _positions(strata, entities, rng) % folds


def _positions(strata: Ints, entities: Ints | None, rng: np.random.Generator) -> Ints:
    """Each row's place when rows, or entities by their first row, are sorted by stratum and shuffled within it."""
    if entities is not None:
        _, first_rows, entity_of_row = np.unique(entities, return_index=True, return_inverse=True)
        return _positions(strata[first_rows], None, rng)[entity_of_row]
    shuffled = rng.permutation(len(strata))
    position = np.empty(len(strata), np.int64)
    position[shuffled[np.argsort(strata[shuffled], kind="stable")]] = np.arange(len(strata))
    return position
