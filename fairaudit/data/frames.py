"""Opens a pandas frame. Only the columns that are read get converted."""

from functools import cache
from typing import Any

import polars as pl

from fairaudit.data.header import unique_names
from fairaudit.data.source import FRAME_NAME, Source, series_scan


def open_pandas(frame: Any) -> Source:
    names, checks = unique_names([str(column) for column in frame.columns])
    return Source(FRAME_NAME, names, series_scan(cache(lambda at: _from_pandas(frame.iloc[:, at]))), checks=checks)


def _from_pandas(series: Any) -> pl.Series:
    try:
        converted = pl.from_pandas(series)
    except (TypeError, ValueError, NotImplementedError, pl.exceptions.PolarsError):
        converted = None
    # Mixed objects and pandas' own types, such as the intervals of `cut`, are read as the text they show.
    if not isinstance(converted, pl.Series) or converted.dtype.is_nested() or converted.dtype.is_extension():
        return pl.Series(pl.from_pandas(series.astype(object).map(str, na_action="ignore").astype("string")))
    return converted
