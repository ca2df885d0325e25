"""Finds the rows that equal a training row, or that differ from one in a single column."""

import numpy as np
import polars as pl

from fairaudit.models.features import Matrix
from fairaudit.stats.arrays import Bools, Hashes
from fairaudit.synthesis.protocol import GeneratorInput, column_hash, summed_hashes


def find_copies(generator_input: GeneratorInput, values: Matrix) -> tuple[Bools, Bools]:
    """For each row, whether it equals a training row, and whether it differs from one in at most one kept column."""
    kept, real = np.flatnonzero(generator_input.is_kept).tolist(), generator_input.values
    halves = (kept[::2], kept[1::2])
    own, theirs = ([summed_hashes(side, half) for half in halves] for side in (values, real))
    own_whole, their_whole = own[0] + own[1], theirs[0] + theirs[1]
    exact = _occurs(own_whole, their_whole)
    near = exact.copy()
    for differing, agreeing in ((0, 1), (1, 0)):
        # Rows that differ only in one half agree in the other, which rules out most rows of a wide table at once.
        rows = np.flatnonzero(~near & _occurs(own[agreeing], theirs[agreeing]))
        real_rows = np.flatnonzero(_occurs(theirs[agreeing], own[agreeing][rows]))
        for column in halves[differing] if len(rows) else ():
            near[rows] |= _occurs(
                own_whole[rows] - column_hash(values[rows, column], column),
                their_whole[real_rows] - column_hash(real[real_rows, column], column),
            )
    return exact, near


def _occurs(hashes: Hashes, among: Hashes) -> Bools:
    return pl.Series(hashes).is_in(pl.Series(among).implode()).to_numpy()
