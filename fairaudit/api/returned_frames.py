"""Hands rows back as the kind of frame that the caller gave."""

from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from fairaudit.data.roles import SYNTHETIC
from fairaudit.io.writing import with_numbers


def frame_like(given: Any, table: pl.DataFrame, origins: np.ndarray) -> Any:
    """The table as the kind of frame that was given. Its first rows are those at `origins` in that frame."""
    if isinstance(given, pl.DataFrame | pl.LazyFrame):
        return table
    if not isinstance(given, pd.DataFrame):
        return with_numbers(table).to_pandas()
    frame = table.to_pandas()
    if SYNTHETIC in given.columns:
        given = given.drop(columns=SYNTHETIC)
    frame.columns = [*given.columns, *table.columns[given.shape[1] :]]
    for position in range(given.shape[1]):
        # Real rows come from the caller's own frame, so that no round trip can change them.
        real, made = given.iloc[origins, position], frame.iloc[len(origins) :, position]
        if len(made):
            real = pd.concat(_of_one_type(real, made, table.to_series(position)))
        frame.isetitem(position, real.reset_index(drop=True))
    return frame


def _of_one_type(real: pd.Series, made: pd.Series, column: pl.Series) -> list[pd.Series]:
    """`column` has the real rows and then the made ones, as they were read."""
    known, new = column[: len(real)], column[len(real) :]
    if pd.api.types.is_integer_dtype(real.dtype) and column.dtype.is_integer():
        # Floats would round long identifiers, so empty cells take pandas' nullable integers.
        real = real.convert_dtypes() if new.has_nulls() else real
        return [real, pd.Series(new.to_list(), dtype=real.dtype)]
    if column.dtype == pl.String and not isinstance(real.dtype, pd.StringDtype):
        # Intervals, periods and mixed objects were read as the text they show. Each text leads back to its value.
        value_of = dict(zip(known.to_list(), real.tolist(), strict=True))
        made = pd.Series([value_of.get(text, text) for text in new.to_list()], dtype=object)
    elif pd.api.types.is_object_dtype(real.dtype):
        made = pd.Series(new.to_list(), dtype=object)
    if isinstance(real.dtype, pd.CategoricalDtype):
        return [real, made.astype(real.dtype) if made.dropna().isin(real.cat.categories).all() else made]
    return [real, made.astype(real.dtype, errors="ignore")]
