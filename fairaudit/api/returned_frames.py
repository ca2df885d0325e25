"""Hands rows back as the kind of frame that the caller gave."""

from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from fairaudit.data.roles import SYNTHETIC
from fairaudit.io.compact_text import expanded
from fairaudit.io.writing import with_booleans, with_numbers


def frame_like(given: Any, table: pl.DataFrame, origins: np.ndarray) -> Any:
    """The table as the kind of frame that was given. Its first rows are those at `origins` in that frame."""
    if not isinstance(given, pl.DataFrame | pl.LazyFrame | pd.DataFrame):
        return with_booleans(with_numbers(table)).to_pandas()
    table = pl.DataFrame([expanded(series) for series in table])
    if not isinstance(given, pd.DataFrame):
        return table
    frame = table.to_pandas()
    if SYNTHETIC in given.columns:
        given = given.drop(columns=SYNTHETIC)
    frame.columns = [*given.columns, *table.columns[given.shape[1] :]]
    for i in range(given.shape[1]):
        # Real rows come from the caller's own frame, so that no round trip can change them.
        real, synthetic = given.iloc[origins, i], frame.iloc[len(origins) :, i]
        if len(synthetic):
            real = pd.concat(_of_one_type(real, synthetic, table.to_series(i)))
        frame.isetitem(i, real.reset_index(drop=True))
    return frame


def _of_one_type(real: pd.Series, synthetic: pd.Series, column: pl.Series) -> list[pd.Series]:
    """Give a column's synthetic values the type of its real ones. `column` has both, as they were read."""
    known, new = column[: len(real)], column[len(real) :]
    if pd.api.types.is_integer_dtype(real.dtype) and column.dtype.is_integer():
        # Floats would round long identifiers, so empty cells take pandas' nullable integers.
        real = real.convert_dtypes() if new.has_nulls() else real
        return [real, pd.Series(new.to_list(), dtype=real.dtype)]
    if column.dtype == pl.String and not isinstance(real.dtype, pd.StringDtype):
        # Intervals, periods and mixed objects were read as the text they show. Each text leads back to its value.
        value_of = dict(zip(known.to_list(), real.tolist(), strict=True))
        synthetic = pd.Series([value_of.get(text, text) for text in new.to_list()], dtype=object)
    elif pd.api.types.is_object_dtype(real.dtype):
        synthetic = pd.Series(new.to_list(), dtype=object)
    if isinstance(real.dtype, pd.CategoricalDtype):
        return [real, synthetic.astype(real.dtype) if synthetic.dropna().isin(real.cat.categories).all() else synthetic]
    return [real, synthetic.astype(real.dtype, errors="ignore")]
