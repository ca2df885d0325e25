"""Opens a pandas frame. Only the columns that are read get converted."""

from collections.abc import Sequence
from typing import Any

import narwhals as nw
import polars as pl

from fairaudit.data.header import unique_names
from fairaudit.data.source import FRAME_NAME, Source


def open_pandas(frame: Any) -> Source:
    names, notes = unique_names([str(column) for column in frame.columns])
    converted: dict[str, pl.Series] = {}

    def scan(columns: Sequence[str]) -> nw.LazyFrame[Any]:
        for column in columns:
            if column not in converted:
                converted[column] = _from_pandas(frame.iloc[:, names.index(column)])
        return nw.from_native(pl.LazyFrame({column: converted[column] for column in columns}))

    return Source(FRAME_NAME, names, scan, notes=notes)


def _from_pandas(series: Any) -> pl.Series:
    try:
        converted = pl.from_pandas(series)
    except (TypeError, ValueError, NotImplementedError, pl.exceptions.PolarsError):
        converted = None
    # Mixed objects and pandas' own types, such as the intervals of `cut`, are read as the text they show.
    if not isinstance(converted, pl.Series) or converted.dtype.is_nested() or converted.dtype.is_extension():
        return pl.Series(pl.from_pandas(series.astype(object).map(str, na_action="ignore").astype("string")))
    return converted
