"""Finds rows that are copies of each other, as opposed to different people who happen to be alike."""

import math
from collections.abc import Iterable

import numpy as np
import polars as pl

from fairaudit.stats.arrays import Bools, Hashes, Ints

MIN_COPIES = 10
# Copies must be this many times what chance would give.
MIN_EXCESS = 3
# Columns depend on each other, so rows that agree in all others agree in one more at least this often.
MIN_CHANCE_OF_MATCH = 0.1
MAX_MATCH_IF_DETAILED = 0.01
MAX_SAMPLE = 5000
MAX_SCREENED_COLUMNS = 12


def copied_rows(rows: pl.DataFrame, is_held_out: Bools | None = None) -> Ints | None:
    """A code that equal rows share, if far more are equal than chance explains; otherwise None.

    With `is_held_out`, only the held-out rows that equal a row of the other side count.
    """
    if not rows.width:
        return None
    sample = rows.gather_every(rows.height // MAX_SAMPLE + 1)
    sample = sample[np.unique(_row_hashes(sample, rows.columns), return_index=True)[1]]
    match = {column: _chance_of_match(sample[column]) for column in rows.columns}
    varied = sorted((column for column in match if match[column] < 1), key=match.__getitem__)
    if not varied or _copies(_row_hashes(rows, varied[:MAX_SCREENED_COLUMNS]), is_held_out) < MIN_COPIES:
        return None
    hashes = _row_hashes(rows, rows.columns)
    copies = _copies(hashes, is_held_out)
    pairs = rows.height**2 / 2 if is_held_out is None else float(is_held_out.sum()) * float((~is_held_out).sum())
    if copies < MIN_COPIES or copies < MIN_EXCESS * pairs * math.prod(match.values()):
        return None
    _, examples, codes = np.unique(hashes, return_index=True, return_inverse=True)
    copies_of = _copies_of_each(codes, is_held_out)
    if np.count_nonzero(copies_of) < MIN_COPIES:
        return None
    # Where rows are equal by chance, there are also rows that are equal in every column but one.
    is_common = np.zeros(len(examples), bool)
    for column in varied:
        others = hashes - _row_hashes(rows, [column])
        near_copies = _copies(others, is_held_out) - copies
        if copies < MIN_EXCESS * near_copies * max(match[column] / (1 - match[column]), MIN_CHANCE_OF_MATCH):
            return None
        if near_copies and match[column] > MAX_MATCH_IF_DETAILED:
            is_common |= pl.Series(others[examples]).is_duplicated().to_numpy()
    return codes if 2 * copies_of[is_common].sum() < copies else None


def _copies_of_each(codes: Ints, is_held_out: Bools | None) -> Ints:
    sizes = np.bincount(codes)
    if is_held_out is None:
        return sizes - 1
    held_out = np.bincount(codes[is_held_out], minlength=len(sizes))
    return np.where(held_out < sizes, held_out, 0)


def _row_hashes(rows: pl.DataFrame, columns: Iterable[str]) -> Hashes:
    """A sum, so that a column can be taken out again."""
    total = np.zeros(rows.height, np.uint64)
    for column in columns:
        # An odd factor of the column's own tells apart rows whose values are swapped.
        factor = pl.Series([column]).hash().to_numpy() | np.uint64(1)
        total += rows[column].hash().to_numpy() * factor
    return total


def _chance_of_match(values: pl.Series) -> float:
    """That two different rows have the same value."""
    sizes = np.unique(values.hash().to_numpy(), return_counts=True)[1]
    return float((sizes @ (sizes - 1) + 1) / (len(values) * (len(values) - 1) + 1))


def _copies(hashes: Hashes, is_held_out: Bools | None) -> int:
    if is_held_out is not None:
        return int(pl.Series(hashes[is_held_out]).is_in(pl.Series(hashes[~is_held_out]).implode()).sum())
    ordered = np.sort(hashes)
    return int((ordered[1:] == ordered[:-1]).sum())
