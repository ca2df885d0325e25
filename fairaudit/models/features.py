"""Chooses the columns that models see, and encodes them as one matrix."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.config.schema import Config
from fairaudit.config.steps import derived_columns
from fairaudit.data.infer_types import ColumnEncoder, fit_encoder
from fairaudit.data.roles import SYNTHETIC, WEIGHT
from fairaudit.data.table import Table
from fairaudit.errors import FairauditError, listing
from fairaudit.spelling import value_key, value_keys
from fairaudit.stats.arrays import Ints
from fairaudit.threads import on_threads

# With a user's own estimator it has double precision, as `fairaudit.models.originals` explains.
Matrix = NDArray[np.float32]

UNSEEN = "(unseen)"
MISSING_CATEGORY = "(missing)"
MAX_MAGNITUDE = 1e18
TILE = 2048


class Features(NamedTuple):
    """The columns that models see, each with its encoder. `left_out` gives the reason for every other column."""

    encoders: tuple[ColumnEncoder, ...]
    left_out: dict[str, str]

    @property
    def names(self) -> list[str]:
        """The columns' names, in the order of the matrix."""
        return [encoder.column for encoder in self.encoders]

    @property
    def is_category(self) -> NDArray[np.bool_]:
        """Which columns of the matrix hold codes of categories."""
        return np.array([encoder.kind == "category" for encoder in self.encoders])

    def encode(self, table: Table) -> Matrix:
        """The feature matrix of a table's rows."""
        return encode_columns(self.encoders, table)

    def as_frame(self, matrix: Matrix) -> pd.DataFrame:
        """Named columns with categories as text, and with numbers and dates as floats."""
        columns = {}
        for encoder, values in zip(self.encoders, matrix.T, strict=True):
            if encoder.kind == "category":
                names = np.array([*encoder.levels, UNSEEN, np.nan], object)
                columns[encoder.column] = pd.Series(names[np.nan_to_num(values, nan=-1).astype(int)], dtype=object)
            else:
                columns[encoder.column] = pd.Series(values, dtype=float)
        return pd.DataFrame(columns)


def encode_columns(encoders: Sequence[ColumnEncoder], table: Table) -> Matrix:
    """Encode a table as a matrix with one column for each encoder. Empty cells become NaN."""
    by_column = np.empty((len(encoders), len(table)), np.float32)

    def encode(i: int) -> None:
        by_column[i] = np.clip(encoders[i].encode(table), -MAX_MAGNITUDE, MAX_MAGNITUDE)

    on_threads(encode, range(len(encoders)))
    return transposed(by_column)


def booster_frame(features: Features, matrix: Matrix, *, as_text: bool) -> pd.DataFrame:
    """The frame that a boosting library gets, with its categories as codes or as text. Saved models rely on it."""
    columns = {}
    for i, (encoder, values) in enumerate(zip(features.encoders, single_precision(matrix).T, strict=True)):
        if encoder.kind != "category":
            columns[f"c{i}"] = values
            continue
        codes = np.nan_to_num(values, nan=-1).astype(int)
        if as_text:
            columns[f"c{i}"] = np.array([*encoder.levels, UNSEEN, MISSING_CATEGORY], object)[codes]
        else:
            # The categories are sorted, as pandas sorts them. One that is unseen counts as missing.
            ranks = np.append(np.argsort(np.argsort(np.array(encoder.levels, object))), [-1, -1])
            columns[f"c{i}"] = pd.Categorical.from_codes(ranks[codes], range(len(encoder.levels)))
    return pd.DataFrame(columns)


def single_precision(matrix: Matrix) -> Matrix:
    """The matrix as numbers and codes alone, without the bits that lead back to a user's own values."""
    return matrix.astype(np.float32, copy=False)


def transposed(matrix: Matrix) -> Matrix:
    """Transpose a matrix into a copy, in tiles that fit the cache.

    NumPy's own copy would miss the cache on every value of a large table.
    """
    turned = np.empty(matrix.shape[::-1], matrix.dtype)
    for down, across in product(*(range(0, size, TILE) for size in matrix.shape)):
        turned[across : across + TILE, down : down + TILE] = matrix[down : down + TILE, across : across + TILE].T
    return turned


def choose_features(training: Table, columns: Sequence[str], config: Config) -> Features:
    """Decide which columns models may see, and fit their encoders on the training rows alone."""
    reasons = dict.fromkeys(training.dropped, "dropped")
    # Which sheet a row was filed on is not known of a new person, and sheets are often split by the outcome.
    added = value_keys(name for check in training.checks if check.code == "stacked_sheets" for name in check.columns)
    reasons |= {name: "sheet name" for name in columns if value_key(name) in added and name not in config.attributes}
    if not config.use_sensitive:
        reasons |= dict.fromkeys(config.attributes, "sensitive")
    reasons |= {column: role for role, column in config.outcome_columns()}
    reasons = _revealing_columns(config) | reasons
    encoders, left_out = [], {}
    for column in dict.fromkeys([*columns, *derived_columns(config.preprocessing)]):
        if column in (SYNTHETIC, WEIGHT) or column == config.label:
            continue
        if column in reasons:
            left_out[column] = reasons[column]
        elif (encoder := fit_encoder(training, column, config)).is_personal:
            left_out[column] = encoder.kind
        elif encoder.kind == "category" and not encoder.levels:
            left_out[column] = "empty"
        else:
            encoders.append(encoder)
    if not encoders:
        raise FairauditError(
            f"No column is left to train on; {listing(left_out)} cannot be used.",
            "Add columns that describe each person, or drop fewer.",
        )
    return Features(tuple(encoders), left_out)


def _revealing_columns(config: Config) -> dict[str, str]:
    """The columns through which a step would let an attribute or an outcome reach a model, each with the reason."""
    steps, outcomes = config.preprocessing, [config.label, config.numeric_outcome]
    outcomes += [column for _, column in config.outcome_columns()]
    births = {step.age.born: "date of birth" for step in steps if step.age}
    # The date at which an age is taken does not give the age away.
    sources = derived_columns(steps) | {step.age.as_: (step.age.born,) for step in steps if step.age}
    reasons: dict[str, str] = {}
    for role in filter(None, [*config.attributes, *outcomes]):
        found = {role: ""}
        for name in reversed(sources):
            if name in found:
                found |= dict.fromkeys(sources[name], f"source of {role}")
        for name in sources:
            if name not in found and found.keys() & set(sources[name]):
                found[name] = f"reveals {role}"
        allowed = config.attributes if role in config.attributes else (role,)
        reasons |= {name: why for name, why in found.items() if name not in allowed}
    return reasons | births


def discretised(values: Matrix, encoder: ColumnEncoder, bins: int) -> Ints:
    """Cut a feature into about `bins` quantile bins, numbered from the lowest, with empty cells first.

    Categories keep their codes. A number that is common, such as a spike at zero, gets a bin of its own.
    """
    values = single_precision(values)
    if encoder.kind == "category" or np.isnan(values).all():
        return np.nan_to_num(values + 1).astype(int)
    known = np.sort(values[~np.isnan(values)])
    edges = np.unique(known[(np.linspace(0, 1, bins + 1)[1:-1] * (len(known) - 1)).astype(int)])
    below = np.searchsorted(edges, values)
    is_on_edge = np.append(edges, np.float32(np.nan))[below] == values
    # Odd ranks lie between two edges, and even ranks on one. Ranks that no value has are then closed up.
    ranks = np.where(np.isnan(values), 0, 2 * below + is_on_edge + 1)
    return (np.cumsum(np.bincount(ranks) > 0) - 1)[ranks]
