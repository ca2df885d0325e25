"""The keyword arguments of the public functions. Each is the config key of that name."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict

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


class Options(TypedDict, total=False):
    label: str
    favorable: Values
    sensitive: Names
    privileged: Mapping[str, Values]
    unprivileged: Mapping[str, Values]
    population: Mapping[str, Mapping[Any, float]]
    bins: Mapping[str, Sequence[float]]
    intersections: bool
    prediction: Names
    prediction_favorable: Values
    score: str
    threshold: float
    higher_is_better: bool
    numeric_outcome: str
    control: Names
    strata: Names
    stages: Names
    group_probabilities: Mapping[str, Mapping[str, str]]
    missingness: bool
    metrics: Names
    preset: str
    ll144: Settings
    predictions: Location
    key: Names
    count: str
    weight: str
    min_group_size: int
    confidence: float
    preprocessing: Sequence[Settings]
    seed: int
    use_sensitive: bool
    models: Any
    drop: Names
    holdout: float | Location | Settings
    gate: Sequence[Settings]
    missing: Values
    columns: Names
    separator: str
    encoding: str
    sheet: str | int
    url: str
    table: str
    query: str
    spark: str | Settings
    sample_rows: int
    categorical: Names
    numeric: Names
    identifiers: Names
    include_synthetic: bool
    strategy: str
    generator: str | Settings
    target: Settings
    cells: Sequence[Settings]
    max_growth: float
    output: Location
    holdout_output: Location
    baseline: Location
    tolerance: float
    waivers: Sequence[Settings]
    suppress_below: int
    owner: str
    rationale: str | Mapping[str, str]
    balance_classes: bool
    size: int
    smoothing: float
    remedies: Names
    time_limit: float
    max_rows: int
    allow_attribute: bool
    save_model: Location
    save_predictions: Location
    model_file: Location
    diagnose: bool
    rows: Sequence[int]
    rows_output: Location
    review_output: Location
    review_size: int
    judge: str
    inconclusive: str
