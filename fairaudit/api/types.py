"""The types that the public functions take."""

from collections.abc import Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    from ibis import Table as IbisTable
    from pyspark.sql import DataFrame as SparkFrame

PathName: TypeAlias = str | PathLike[str]
Data: TypeAlias = "PathName | pd.DataFrame | pl.DataFrame | pl.LazyFrame | SparkFrame | IbisTable | None"
Value: TypeAlias = str | int | float | bool
Settings: TypeAlias = Mapping[str, Any]
