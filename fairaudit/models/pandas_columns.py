"""Gives a table's columns the pandas types that the user's own code would see."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from fairaudit.data.columns import try_numbers
from fairaudit.data.infer_types import ColumnEncoder
from fairaudit.data.loading import ORIGIN
from fairaudit.data.table import HELD_OUT, Table
from fairaudit.io.source import FRAME_NAME, Source
from fairaudit.io.writing import with_booleans, with_numbers
from fairaudit.stats.arrays import Bools


def own_name(column: str, source: Source) -> Any:
    """A column's name in the user's own frame or file, which the config may spell differently."""
    if column not in source.columns:  # A step added it.
        return column
    position = source.columns.index(column)
    if source.frame is not None and source.frame.columns.is_unique:
        return source.frame.columns[position]
    return (source.own_names or source.columns)[position]


def pandas_column(
    encoder: ColumnEncoder, table: Table, sources: Sequence[Source], is_fitting: Bools
) -> tuple[pd.Series, pd.Series]:
    """A column's values in the fitting rows, and in the others. The fitting rows alone settle its type."""
    column, source = encoder.column, sources[0]
    if column in table.recoded:
        codes, levels = table.recoded[column]
        texts = pd.Series(np.array([*levels, np.nan], object)[codes].tolist())
        is_in_frame = source.frame is not None and column in source.columns
        dtype = source.frame.dtypes.iloc[source.columns.index(column)] if is_in_frame else None
        fitting = texts[is_fitting].astype("category" if isinstance(dtype, pd.CategoricalDtype) else texts.dtype)
        return fitting, as_type(texts[~is_fitting], fitting.dtype, table)
    raw, origins = table.raw[column], table.raw[ORIGIN].to_numpy().astype(int)
    if source.frame is not None:
        own = source.frame.iloc[:, source.columns.index(column)]
        if len(sources) == 1:
            return own.iloc[origins[is_fitting]], own.iloc[origins[~is_fitting]]
        fitting, held_out = own.iloc[origins[is_fitting]], sources[1]
        if held_out.frame is not None:
            rows = origins[table.raw[HELD_OUT].to_numpy()] - len(own)
            return fitting, as_type(held_out.frame.iloc[rows, held_out.columns.index(column)], own.dtype, table)
        return fitting, as_type(raw.filter(~is_fitting).to_pandas(), own.dtype, table)
    whole = raw.to_pandas()
    if raw.dtype != pl.String or not _is_untyped(source, table):
        # One empty cell in the other rows would turn whole numbers into floats.
        fitting = raw.filter(is_fitting).to_pandas() if raw.dtype.is_integer() else whole[is_fitting]
        return fitting, whole[~is_fitting]
    typed = with_booleans(with_numbers(raw.filter(is_fitting).to_frame())).to_series()
    if encoder.kind == "number":
        numbers = pd.Series(encoder.encode(table))
        fitting = as_type(numbers[is_fitting], np.int64, table) if typed.dtype.is_integer() else numbers[is_fitting]
        return fitting, as_type(numbers[~is_fitting], fitting.dtype, table)
    fitting = typed.to_pandas()
    return fitting, as_type(whole[~is_fitting], bool if typed.dtype == pl.Boolean else fitting.dtype, table)


def _is_untyped(source: Source, table: Table) -> bool:
    """Whether the source holds nothing but text, as a CSV file does."""
    is_text = all(table.raw[column].dtype == pl.String for column in source.columns if column in table.raw.columns)
    is_workbook = "sheet" in source.reader_options  # Only its dates have a type.
    return source.separator is not None or is_workbook or (is_text and source.name != FRAME_NAME)


def as_type(values: pd.Series, dtype: Any, table: Table) -> pd.Series:
    """The values in this type, as far as no value changes by it. `table` says how numbers are written."""
    dtype = pd.api.types.pandas_dtype(dtype)
    if values.dtype == dtype:
        return values
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(object).infer_objects()
    if isinstance(dtype, pd.CategoricalDtype):
        values = as_type(values, dtype.categories.dtype, table)
        unseen = pd.Index(values[~values.isin(dtype.categories)].dropna().unique())
        categories = dtype.categories.append(unseen) if len(unseen) else dtype.categories
        return values.astype(pd.CategoricalDtype(categories, dtype.ordered))
    if pd.api.types.infer_dtype(values) == "string":
        values = _parsed(values, dtype, table)
    with suppress(ValueError, TypeError):
        cast = values.astype(dtype)
        if dtype.kind == "f" or (cast.isna().equals(values.isna()) and (cast == values)[values.notna()].all()):
            return cast
    return values


def _parsed(texts: pd.Series, dtype: Any, table: Table) -> pd.Series:
    if dtype.kind == "b":
        return texts.astype(object).map(lambda text: {"true": True, "false": False}.get(str(text).lower(), text))
    if dtype.kind in "iuf":
        numbers, _ = try_numbers(pl.Series(pl.from_pandas(texts.astype("string"))), table.missing, table.number_style)
        return pd.Series(numbers)
    if dtype.kind == "M":
        return pd.to_datetime(texts, format="mixed", errors="coerce", utc=getattr(dtype, "tz", None) is not None)
    return texts
