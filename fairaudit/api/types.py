"""The types that the public functions take."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    from ibis import Table as IbisTable
    from pyspark.sql import DataFrame as SparkFrame

Location: TypeAlias = str | PathLike[str]
Data: TypeAlias = "Location | pd.DataFrame | pl.DataFrame | pl.LazyFrame | SparkFrame | IbisTable | None"
Value: TypeAlias = str | int | float | bool
Values: TypeAlias = Value | Sequence[Value]
Names: TypeAlias = str | Sequence[str]
Settings: TypeAlias = Mapping[str, Any]
