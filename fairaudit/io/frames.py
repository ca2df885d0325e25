"""Opens a pandas frame. Only the columns and rows that are read get converted."""

from functools import cache
from typing import Any

import polars as pl

from fairaudit.io.header import unique_names
from fairaudit.io.source import FRAME_NAME, ConvertingScan, Scan, Source, series_scan


def open_pandas(frame: Any) -> Source:
    """The frame as a source. A column of mixed objects may have a narrower type in its first rows than as a whole."""
    names, checks = unique_names([str(column) for column in frame.columns])
    whole = _scan(frame)
    scan = ConvertingScan(whole, lambda rows: _scan(frame.iloc[:rows]) if rows < len(frame) else whole)
    return Source(FRAME_NAME, names, scan, checks=checks, frame=frame)


def _scan(frame: Any) -> Scan:
    return series_scan(cache(lambda i: _from_pandas(frame.iloc[:, i])))


def _from_pandas(series: Any) -> pl.Series:
    try:
        converted = pl.from_pandas(series)
    except (TypeError, ValueError, NotImplementedError, pl.exceptions.PolarsError):
        converted = None
    # Mixed objects and pandas' own types, such as the intervals of `cut`, are read as the text they show.
    if not isinstance(converted, pl.Series) or converted.dtype.is_nested() or converted.dtype.is_extension():
        return pl.Series(pl.from_pandas(series.astype(object).map(str, na_action="ignore").astype("string")))
    return converted
