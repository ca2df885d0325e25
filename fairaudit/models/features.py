"""Chooses the columns that models see, and encodes them as one matrix."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.config.schema import Config
from fairaudit.data.infer_types import Coder, fit_coder
from fairaudit.data.roles import SYNTHETIC, WEIGHT
from fairaudit.data.table import Table
from fairaudit.errors import FairauditError, listing
from fairaudit.stats.arrays import Ints
from fairaudit.threads import on_threads

Matrix = NDArray[np.float32]

UNSEEN = "(unseen)"
LARGEST = 1e18
TILE = 2048


class Features(NamedTuple):
    """`left_out` gives the reason for each column that models do not see."""

    coders: tuple[Coder, ...]
    left_out: dict[str, str]

    @property
    def names(self) -> list[str]:
        return [coder.column for coder in self.coders]

    @property
    def is_category(self) -> NDArray[np.bool_]:
        return np.array([coder.kind == "category" for coder in self.coders])

    def encode(self, table: Table) -> Matrix:
        return encode_columns(self.coders, table)

    def as_frame(self, matrix: Matrix) -> pd.DataFrame:
        """Named columns with categories as text, for a pipeline that brings its own encoder."""
        columns = {}
        for coder, values in zip(self.coders, matrix.T, strict=True):
            if coder.kind == "category":
                names = np.array([*coder.levels, UNSEEN, np.nan], object)
                columns[coder.column] = pd.Series(names[np.nan_to_num(values, nan=-1).astype(int)], dtype=object)
            else:
                columns[coder.column] = pd.Series(values, dtype=float)
        return pd.DataFrame(columns)


def encode_columns(coders: Sequence[Coder], table: Table) -> Matrix:
    by_column = np.empty((len(coders), len(table)), np.float32)

    def encode(position: int) -> None:
        by_column[position] = np.clip(coders[position].encode(table), -LARGEST, LARGEST)

    on_threads(encode, range(len(coders)))
    return transposed(by_column)


def transposed(matrix: Matrix) -> Matrix:
    """A copy, made in tiles that fit the cache. NumPy's own would miss it on every value of a large table."""
    turned = np.empty(matrix.shape[::-1], matrix.dtype)
    for down, across in product(*(range(0, size, TILE) for size in matrix.shape)):
        turned[across : across + TILE, down : down + TILE] = matrix[down : down + TILE, across : across + TILE].T
    return turned


def choose_features(training: Table, columns: Sequence[str], config: Config) -> Features:
    reasons = dict.fromkeys(training.dropped, "dropped")
    reasons |= dict.fromkeys(() if config.use_sensitive else config.attributes, "sensitive")
    reasons |= {column: role for role, column in config.outcome_columns()}
    coders, left_out = [], {}
    for column in columns:
        if column in (SYNTHETIC, WEIGHT) or column == config.label:
            continue
        if column in reasons:
            left_out[column] = reasons[column]
        elif (coder := fit_coder(training, column, config)).is_personal:
            left_out[column] = coder.kind
        elif coder.kind == "category" and not coder.levels:
            left_out[column] = "empty"
        else:
            coders.append(coder)
    if not coders:
        raise FairauditError(
            f"No column is left to train on; {listing(left_out)} cannot be used.",
            "Add columns that describe each person, or drop fewer.",
        )
    return Features(tuple(coders), left_out)


def discretised(values: Matrix, coder: Coder, bins: int) -> Ints:
    """Small whole numbers, with 0 for missing. A number that is common, such as a spike at zero, gets its own."""
    if coder.kind == "category" or np.isnan(values).all():
        return np.nan_to_num(values + 1).astype(int)
    known = np.sort(values[~np.isnan(values)])
    edges = np.unique(known[(np.linspace(0, 1, bins + 1)[1:-1] * (len(known) - 1)).astype(int)])
    below = np.searchsorted(edges, values)
    ranks = np.where(np.isnan(values), 0, 2 * below + (np.append(edges, np.nan)[below] == values) + 1)
    return (np.cumsum(np.bincount(ranks) > 0) - 1)[ranks]
