"""The keywords that each public function takes. docs/tools/generate.py writes this from the schema."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Literal, TypedDict

from fairaudit.api.types import Columns, Data, FittedModel, PathName, Settings, Value


class _MinDi(TypedDict, total=False):
    min_di: float | None
    gate: Settings | Sequence[Settings] | None
    judge: Literal["evidence", "point", "interval"] | None
    inconclusive: Literal["block", "allow"] | None
    policy: Settings | None


class _Drop(TypedDict, total=False):
    drop: str | Sequence[str] | None
    url: Value | None
    spark: str | Settings | None
    table: Value | None
    query: Value | None
    sample_rows: int | None
    missing: Value | Sequence[Value] | None
    columns: Value | Sequence[Value] | None
    separator: Value | None
    decimal: Literal["point", "comma"] | None
    encoding: Value | None
    sheet: Value | Sequence[Value] | None
    categorical: str | Sequence[str] | None
    numeric: str | Sequence[str] | None
    identifiers: str | Sequence[str] | None
    label: Columns
    favorable: Value | Sequence[Value] | None
    sensitive: Columns
    privileged: Mapping[str, Value | Sequence[Value]] | None
    bins: Mapping[str, float | Sequence[float]] | None
    threshold: float | Sequence[float] | None
    select: float | str | None
    min_group_size: int | None
    confidence: float | None
    preprocessing: Settings | Sequence[Settings] | None
    seed: int | None
    owner: Value | None
    rationale: Value | Mapping[Any, Value] | None
    dataset: Settings | None


class _AllowPickle(TypedDict, total=False):
    allow_pickle: bool | None
    model: FittedModel | Sequence[FittedModel] | Mapping[str, FittedModel] | None
    predictions_data: Data
    model_file: PathName | FittedModel | None


class _DryRun(TypedDict, total=False):
    dry_run: bool | None


class _Folds(TypedDict, total=False):
    folds: int | None


class _HoldoutData(TypedDict, total=False):
    holdout_data: Data
    holdout: float | PathName | Settings | None
    models: Any | Sequence[Any] | None


class _Path(TypedDict, total=False):
    path: PathName | None
    accept: Value | Sequence[Value] | None


class _IncludeSynthetic(TypedDict, total=False):
    include_synthetic: bool | None


class _Predictions(TypedDict, total=False):
    predictions: PathName | None
    key: Value | Sequence[Value] | None
    prediction: Columns
    prediction_favorable: Value | Sequence[Value] | None
    score: Columns
    higher_is_better: bool | None


class _Unprivileged(TypedDict, total=False):
    unprivileged: Mapping[str, Value | Sequence[Value]] | None


class _Population(TypedDict, total=False):
    population: Mapping[str, Mapping[Any, float]] | None
    intersections: bool | None
    strata: Columns
    count: Columns
    weight: Columns


class _GroupProbabilities(TypedDict, total=False):
    group_probabilities: Mapping[str, Any] | None
    numeric_outcome: Columns
    control: Columns
    stages: Columns


class _Missingness(TypedDict, total=False):
    missingness: bool | None
    preset: Literal["nyc-ll144"] | None
    audit_date: date | str | None
    auditor: Value | None
    data_source: Value | None
    in_use_since: date | str | None
    small_category_justification: Value | None
    ll144: Settings | None


class _Metrics(TypedDict, total=False):
    metrics: Value | Sequence[Value] | None


class _UseSensitive(TypedDict, total=False):
    use_sensitive: bool | None


class _Strategy(TypedDict, total=False):
    strategy: Literal["target", "equal", "independent", "explicit", "reweigh", "diverse_subset", "latent"] | None
    cells: Settings | Sequence[Settings] | None
    form: Literal["rows", "weights"] | None
    balance_classes: bool | None


class _Generator(TypedDict, total=False):
    generator: str | Settings | None
    target: Settings | None
    constraints: Settings | Sequence[Settings] | None
    max_growth: float | None
    size: int | None
    smoothing: float | None
    rebalance: Settings | None


class _Output(TypedDict, total=False):
    output: PathName | None
    holdout_output: PathName | None


class _Remedies(TypedDict, total=False):
    remedies: Value | Sequence[Value] | None
    time_limit: float | None
    max_rows: int | None
    allow_attribute: bool | None
    save_model: PathName | None
    save_predictions: PathName | None
    compare: Settings | None


class _Diagnose(TypedDict, total=False):
    diagnose: bool | None


class _Rows(TypedDict, total=False):
    rows: int | Sequence[int] | None
    rows_output: PathName | None
    review_output: PathName | None
    review_size: int | None
    explain: Settings | None


class _Baseline(TypedDict, total=False):
    baseline: PathName | None
    tolerance: float | None
    waivers: Settings | Sequence[Settings] | None


class _SuppressBelow(TypedDict, total=False):
    suppress_below: int | None


class MeasureOptions(
    _Drop,
    _AllowPickle,
    _Path,
    _IncludeSynthetic,
    _Predictions,
    _Unprivileged,
    _Population,
    _GroupProbabilities,
    _Missingness,
    _Metrics,
    _SuppressBelow,
):
    """The keywords of `measure`."""


class EvaluateOptions(
    _Drop,
    _Folds,
    _HoldoutData,
    _Path,
    _Unprivileged,
    _Population,
    _Metrics,
    _UseSensitive,
    _SuppressBelow,
):
    """The keywords of `evaluate`."""


class RebalanceOptions(
    _Drop,
    _DryRun,
    _Folds,
    _HoldoutData,
    _Path,
    _Unprivileged,
    _Population,
    _UseSensitive,
    _Strategy,
    _Generator,
    _Output,
    _SuppressBelow,
):
    """The keywords of `rebalance`."""


class GateOptions(
    _MinDi,
    _Drop,
    _AllowPickle,
    _Folds,
    _HoldoutData,
    _Path,
    _Predictions,
    _Unprivileged,
    _Population,
    _GroupProbabilities,
    _UseSensitive,
    _Strategy,
    _Generator,
    _Baseline,
    _SuppressBelow,
):
    """The keywords of `gate`."""


class ProxiesOptions(
    _Drop,
    _HoldoutData,
    _Path,
    _Unprivileged,
    _SuppressBelow,
):
    """The keywords of `proxies`."""


class ExplainOptions(
    _Drop,
    _AllowPickle,
    _HoldoutData,
    _Path,
    _Predictions,
    _UseSensitive,
    _Rows,
    _SuppressBelow,
):
    """The keywords of `explain`."""


class CompareOptions(
    _MinDi,
    _Drop,
    _HoldoutData,
    _Path,
    _Unprivileged,
    _Population,
    _UseSensitive,
    _Generator,
    _Remedies,
    _SuppressBelow,
):
    """The keywords of `compare`."""


class RunOptions(
    _MinDi,
    _Drop,
    _AllowPickle,
    _Folds,
    _HoldoutData,
    _Path,
    _Predictions,
    _Unprivileged,
    _Population,
    _GroupProbabilities,
    _Missingness,
    _Metrics,
    _UseSensitive,
    _Strategy,
    _Generator,
    _Output,
    _Diagnose,
    _Rows,
    _Baseline,
    _SuppressBelow,
):
    """The keywords of `run`."""


class InitOptions(
    _Drop,
    _IncludeSynthetic,
    _Predictions,
    _Unprivileged,
    _Population,
    _GroupProbabilities,
    _Missingness,
    _Metrics,
):
    """The keywords of `init`."""


class ReportOptions(
    _SuppressBelow,
):
    """The keywords of `report`."""
