"""Leads from the feature matrix back to the user's own values, for an estimator that takes their frame.

Single precision rounds numbers, and one code stands for every spelling of a category and for every unseen one. So
when such an estimator is listed, the matrix has double precision. Each cell holds its usual single-precision value,
and its spare low bits number the original values that share it. Copying cells between rows, as synthetic rows and
Shapley mixtures do, carries those bits along, and `single_precision` gives the usual matrix.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.data.infer_types import ColumnEncoder
from fairaudit.data.table import Table
from fairaudit.io.source import Source
from fairaudit.models.features import Features, Matrix
from fairaudit.models.pandas_columns import own_name, pandas_column
from fairaudit.stats.arrays import Bools


@dataclass(frozen=True, eq=False)
class Originals:
    """The distinct values of one column, as the user's own frame has them.

    Attributes:
        name: The column's name in that frame, and `position` its place.
        cells: The bits of the matrix's cell for each of `values`.
        values: First those of the fitting rows, and then those that only other rows have.
        fitting_values: The first part alone, in a type that no other row has affected.
        note: Adds a note to the report on these rows.
    """

    name: Any
    position: int
    cells: pd.Index
    values: pd.Series
    fitting_values: pd.Series
    note: Callable[..., None]


def with_originals(
    features: Features, matrix: Matrix, table: Table, sources: Sequence[Source], is_fitting: Bools
) -> tuple[Features, Matrix]:
    """The features and the matrix of a table, in the form that `own_frame` decodes exactly."""
    # The fitting rows are numbered first, so that their cells do not depend on the other rows.
    order = np.argsort(~is_fitting, kind="stable")
    exact, encoders = np.empty(matrix.shape, np.int64), []
    for i, encoder in enumerate(features.encoders):
        if encoder.column not in sources[0].columns:  # A preset can name an attribute that is no column.
            exact[:, i] = matrix[:, i].astype(np.float64).view(np.int64)
            encoders.append(encoder)
            continue
        fitting, others = pandas_column(encoder, table, sources, is_fitting)
        values = _joined(fitting, others)
        exact[order, i], firsts = _numbered(matrix[order, i], values)
        originals = Originals(
            name=own_name(encoder.column, sources[0]),
            position=sources[0].columns.index(encoder.column),
            cells=_shareable_index(exact[order[firsts], i]),
            values=values.iloc[firsts],
            fitting_values=fitting.iloc[firsts[firsts < len(fitting)]],
            note=table.note,
        )
        encoders.append(encoder._replace(originals=originals))
    return features._replace(encoders=tuple(encoders)), exact.view(np.float64)


def _shareable_index(cells: NDArray[np.int64]) -> pd.Index:
    """An index that threads can search at once. pandas builds its table on the first search, without a lock."""
    index = pd.Index(cells)
    index.get_indexer(cells[:1])
    return index


def _joined(fitting: pd.Series, others: pd.Series) -> pd.Series:
    if not len(others):
        return fitting
    if isinstance(others.dtype, pd.CategoricalDtype):  # It has the categories of `fitting`, and perhaps more.
        fitting = fitting.astype(others.dtype)
    return pd.concat([fitting, others], ignore_index=True)


def _numbered(rounded: Matrix, values: pd.Series) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
    """The bits of each row's cell, and the first row that has each different cell."""
    bits = np.where(np.isnan(rounded), np.nan, rounded.astype(np.float64)).view(np.int64)
    pairs = pd.DataFrame({"bits": bits, "value": pd.factorize(values)[0]})
    pair_of_row = pairs.groupby(["bits", "value"], sort=False).ngroup().to_numpy()
    firsts = np.unique(pair_of_row, return_index=True)[1]
    numbers = pairs.iloc[firsts].groupby("bits").cumcount().to_numpy()
    return bits + numbers[pair_of_row], firsts


def own_frame(features: Features, matrix: Matrix) -> pd.DataFrame:
    """The rows of a matrix with the user's own names and types, and with the columns in the order of `features`."""
    columns = {}
    for encoder, cells in zip(features.encoders, matrix.T, strict=True):
        name = encoder.originals.name if encoder.originals else encoder.column
        columns[name] = _decoded(encoder, cells.astype(np.float64)).reset_index(drop=True)
    return pd.DataFrame(columns)


def _decoded(encoder: ColumnEncoder, cells: NDArray[np.float64]) -> pd.Series:
    originals: Originals | None = encoder.originals
    if originals:
        found = originals.cells.get_indexer(cells.view(np.int64))
        is_fitting = (found < len(originals.fitting_values)).all()
        known = originals.fitting_values if is_fitting else originals.values
        if (found >= 0).all():
            return known.iloc[found]
        if known.dtype.kind in "iufM" and len(known):
            return _with_computed(known.iloc[found.clip(0)], found < 0, _computed(encoder, cells[found < 0]))
    return _computed(encoder, cells)


def _with_computed(values: pd.Series, is_computed: Bools, computed: pd.Series) -> pd.Series:
    """The values with the computed ones in their places, in the same type unless whole numbers become fractions."""
    has_fractions = values.dtype.kind in "iu" and (computed % 1 != 0).any()
    values = values.astype(float if has_fractions else values.dtype)
    values.iloc[np.flatnonzero(is_computed)] = computed.astype(values.dtype).array
    return values


def _computed(encoder: ColumnEncoder, cells: NDArray[np.float64]) -> pd.Series:
    """Values that no real row has, which a remedy or a constraint has computed."""
    originals: Originals | None = encoder.originals
    computed = Features((encoder,), {}).as_frame(cells[:, None]).iloc[:, 0]  # type: ignore[arg-type]
    if originals and encoder.kind == "date":
        moments = pd.to_datetime(computed, unit="D").dt.round("s")
        if originals.values.dtype.kind == "M":
            return moments.dt.tz_localize("UTC").dt.tz_convert(originals.values.dt.tz)
        return moments - pd.Timestamp(0) if originals.values.dtype.kind == "m" else moments.dt.strftime("%Y-%m-%d")
    return computed


def add_note(features: Features, code: str, message: str, fix: str = "") -> None:
    """Say in the report how a user's estimator was trained on these features."""
    if originals := next((encoder.originals for encoder in features.encoders if encoder.originals), None):
        originals.note(code, message, fix=fix)
