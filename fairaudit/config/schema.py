"""Every config key, with its type, limits and default.

A struct's `expand` turns its short spelling into the full one, and its `problems` checks keys against each other.
"""

import math
import re
from collections.abc import Iterator, Mapping
from datetime import date
from itertools import pairwise
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from fairaudit.config.urls import has_written_secret, is_url
from fairaudit.errors import quoted, suggestion

COLUMN = Meta(title="column")
COLUMN_OR_ALL = Meta(title="column, or all")
PATH = Meta(title="path")

Column = Annotated[str, COLUMN]
FilePath = Annotated[str, PATH]
Values = tuple[str, ...]
Count = Annotated[int, Meta(ge=1)]
Share = Annotated[float, Meta(gt=0, lt=1)]
Positive = Annotated[float, Meta(gt=0)]
NotNegative = Annotated[float, Meta(ge=0)]


class Section(Struct, frozen=True):
    @classmethod
    def expand(cls, written: Any) -> Any:
        return written

    def problems(self) -> Iterator[str]:
        yield from ()


class Spark(Section, frozen=True):
    master: str
    format: Literal["parquet", "csv", "json", "orc", "delta"] | None = None

    @classmethod
    def expand(cls, written: Any) -> Any:
        return {"master": written} if isinstance(written, str) else written

    def problems(self) -> Iterator[str]:
        if not re.fullmatch(r"local(\[(\*|\d+)(,\d+)?\])?|yarn|(spark|k8s)://.+", self.master):
            yield "the master is not one of Spark's. Give local, local[4], yarn, spark://host:7077 or k8s://host."


class Dataset(Section, frozen=True):
    path: FilePath | None = None
    url: str | None = None
    spark: Spark | None = None
    table: str | None = None
    query: str | None = None
    sample_rows: Annotated[int, Meta(ge=100, le=10_000_000)] | None = None
    missing: Values = ()
    columns: Values = ()
    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    categorical: tuple[Column, ...] = ()
    numeric: tuple[Column, ...] = ()
    identifiers: tuple[Column, ...] = ()
    include_synthetic: bool = False
    predictions: FilePath | None = None
    key: Values = ()

    @classmethod
    def expand(cls, written: Any) -> Any:
        return {"path": written} if isinstance(written, str) else written

    def problems(self) -> Iterator[str]:
        if self.predictions and not self.key:
            yield "a predictions file is joined on a key. Add --key COL (dataset.key)."
        if self.url and not is_url(self.url):
            yield "url is no URL. Write it like postgresql://host/name, or ${NAME} to take it from the environment."
        for first, second in (("url", "path"), ("url", "spark"), ("table", "query"), ("spark", "query")):
            if getattr(self, first) and getattr(self, second):
                yield f"{first} and {second} do not go together. Remove one of them."
        if self.spark and self.path and self.table:
            yield "Spark reads a path or a table. Remove one of them."
        if any(has_written_secret(url) for url in (self.url, self.path, self.spark and self.spark.master) if url):
            yield "the URL holds a password or token. Write ${NAME} in its place, and set that environment variable."


class KeepRows(Section, frozen=True):
    column: Column
    values: Annotated[Values, Meta(min_length=1)]


class Binarize(Section, frozen=True):
    column: Column
    keep: Annotated[Values, Meta(min_length=1)]
    other: str = "Other"


class Recode(Section, frozen=True):
    column: Column
    values: Annotated[dict[str, Values], Meta(min_length=1)]


class Discretize(Section, frozen=True):
    column: Column
    edges: tuple[float, ...]

    def problems(self) -> Iterator[str]:
        yield from edge_problems(self.edges)


def edge_problems(edges: tuple[float, ...]) -> Iterator[str]:
    if not edges or any(lower >= upper for lower, upper in pairwise(edges)):
        yield "give bin edges in rising order, such as 25, 45, 65."


class Step(Section, frozen=True, omit_defaults=True):
    drop: tuple[Column, ...] | None = None
    drop_missing: tuple[Annotated[str, COLUMN_OR_ALL], ...] | None = None
    keep_rows: KeepRows | None = None
    binarize: Binarize | None = None
    discretize: Discretize | None = None
    recode: Recode | None = None

    def problems(self) -> Iterator[str]:
        if sum(getattr(self, name) is not None for name in self.__struct_fields__) != 1:
            yield f"a step holds exactly one of {', '.join(self.__struct_fields__)}. Start each step with '- '."


class Holdout(Section, frozen=True):
    fraction: Share = 0.2
    path: FilePath | None = None
    entity: Column | None = None

    @classmethod
    def expand(cls, written: Any) -> Any:
        if isinstance(written, Mapping):
            return written
        return {"fraction": written, "path": None} if re.fullmatch(r"[\d.%]+", str(written)) else {"path": written}


MODEL_NAMES = ("gradient_boosting", "logistic_regression", "random_forest", "decision_tree", "mlp")


class Model(Section, frozen=True):
    name: str
    params: dict[str, Any] = {}
    class_weight: Literal["balanced"] | dict[str, Positive] | None = None
    estimator: Any = None

    @classmethod
    def expand(cls, written: Any) -> Any:
        if isinstance(written, str):
            return {"name": written}
        if hasattr(written, "fit"):
            return {"name": type(written).__name__, "estimator": written}
        return written

    def problems(self) -> Iterator[str]:
        if self.estimator is None and self.name not in MODEL_NAMES:
            yield f"there is no model {quoted(self.name)}. {suggestion(self.name, MODEL_NAMES)}"
        elif self.estimator is not None and not hasattr(self.estimator, "fit"):
            yield "estimator takes a scikit-learn classifier, through the Python API. In a file, use name and params."


class Generator(Section, frozen=True):
    name: Literal["trees", "copy", "ctgan", "tvae"] = "trees"
    params: dict[str, Any] = {}

    @classmethod
    def expand(cls, written: Any) -> Any:
        return {"name": written} if isinstance(written, str) else written


class Target(Section, frozen=True):
    disparate_impact: Share | None = None
    equal_opportunity_difference: Share | None = None
    equalized_odds_difference: Share | None = None
    intersections: bool = False
    against: Literal["reference", "highest"] = "highest"

    def limits(self) -> dict[str, float]:
        """Each bounded metric. With none named, disparate impact is held to 0.8."""
        named = {name: limit for name in self.__struct_fields__[:3] if (limit := getattr(self, name)) is not None}
        return named or {"disparate_impact": 0.8}

    def bounds(self) -> list[tuple[str, float]]:
        """The limits as widest gaps: a ratio's is a log ratio."""
        return [(name, -math.log(x) if name == "disparate_impact" else x) for name, x in self.limits().items()]


class CellGoal(Section, frozen=True):
    values: dict[Column, str] = {}
    label: str | None = None
    favorable: bool | None = None
    size: Annotated[int, Meta(ge=0)] | None = None
    favorable_rate: Share | None = None

    def problems(self) -> Iterator[str]:
        if (self.size is None) == (self.favorable_rate is None):
            yield "give either size or favorable_rate."
        elif self.favorable_rate is not None and (self.label is not None or self.favorable is not None):
            yield "favorable_rate is for a whole group. Remove label and favorable."


class Rebalance(Section, frozen=True):
    strategy: Literal["target", "equal", "independent", "explicit", "reweigh", "diverse_subset", "latent"] | None = None
    generator: Generator = Generator()
    target: Target | None = None
    cells: tuple[CellGoal, ...] = ()
    max_growth: Annotated[float, Meta(gt=1, le=100)] = 5.0
    balance_classes: bool = False
    size: Annotated[int, Meta(ge=2)] | None = None
    smoothing: Positive = 0.01
    output: FilePath | None = None
    holdout_output: FilePath | None = None

    @property
    def chosen_strategy(self) -> str:
        return self.strategy or ("explicit" if self.cells else "target")

    @property
    def chosen_target(self) -> Target | None:
        return self.target or (Target() if self.chosen_strategy == "target" else None)

    def problems(self) -> Iterator[str]:
        if self.strategy == "explicit" and not self.cells:
            yield "the strategy explicit needs cells, each with a size or a favorable_rate."
        elif self.cells and self.chosen_strategy != "explicit":
            yield "cells go with `strategy: explicit`. Change the strategy, or remove them."


class Compare(Section, frozen=True):
    remedies: Values = ()
    time_limit: Positive = 300.0
    max_rows: Annotated[int, Meta(ge=100)] | None = None
    allow_attribute: bool = False
    save_model: FilePath | None = None
    save_predictions: FilePath | None = None

    def outputs(self) -> list[str]:
        return [path for path in (self.save_model, self.save_predictions) if path]


class Explain(Section, frozen=True):
    rows: tuple[Count, ...] = ()
    rows_output: FilePath | None = None
    review_output: FilePath | None = None
    review_size: Count = 50

    def outputs(self) -> list[str]:
        return [path for path in (self.rows_output, self.review_output) if path]

    def problems(self) -> Iterator[str]:
        if bool(self.rows) != bool(self.rows_output):
            yield "rows' contributions go to a file, and never into a report. Give both --row and --rows-output."


class Rule(Section, frozen=True):
    metric: str
    min: float | None = None
    max: float | None = None
    against: Literal["reference", "highest"] = "highest"
    attributes: Values = ()
    groups: dict[str, Values] = {}
    intersections: bool = False
    scope: Literal["overall", "groups"] | None = None
    tolerance: NotNegative | None = None

    def problems(self) -> Iterator[str]:
        if self.min is None and self.max is None:
            yield "a rule needs a bound. Add min or max."
        elif self.min is not None and self.max is not None and self.min > self.max:
            yield "min is above max, so nothing could pass. Swap them."


class Waiver(Section, frozen=True):
    metric: str
    reason: Annotated[str, Meta(min_length=1)]
    expires: date
    values: dict[str, str] = {}
    model: str | None = None
    baseline: bool = False


class Policy(Section, frozen=True):
    judge: Literal["evidence", "point", "interval"] = "evidence"
    inconclusive: Literal["block", "allow"] = "block"


class LocalLaw144(Section, frozen=True):
    audit_date: date | None = None
    auditor: str | None = None
    data_source: str | None = None
    in_use_since: date | None = None
    small_category_justification: str | None = None


class Config(Section, frozen=True):
    dataset: Dataset = Dataset()
    label: Column | None = None
    favorable: Values = ()
    sensitive: tuple[Column, ...] = ()
    privileged: dict[Column, Values] = {}
    unprivileged: dict[Column, Values] = {}
    population: dict[Column, dict[str, NotNegative]] = {}
    bins: dict[Column, tuple[float, ...]] = {}
    intersections: bool = True
    group_probabilities: dict[str, dict[str, Column]] = {}
    prediction: tuple[Column, ...] = ()
    prediction_favorable: Values = ()
    model_file: FilePath | None = None
    score: Column | None = None
    threshold: float | None = None
    higher_is_better: bool | None = None
    numeric_outcome: Column | None = None
    control: tuple[Column, ...] = ()
    strata: tuple[Column, ...] = ()
    stages: tuple[Column, ...] = ()
    missingness: bool = False
    metrics: Values = ()
    preset: Literal["nyc-ll144"] | None = None
    ll144: LocalLaw144 = LocalLaw144()
    count: Column | None = None
    weight: Column | None = None
    min_group_size: Count = 30
    confidence: Annotated[float, Meta(ge=0.5, lt=1)] = 0.95
    preprocessing: tuple[Step, ...] = ()
    holdout: Holdout = Holdout()
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    use_sensitive: bool = False
    models: Annotated[tuple[Model, ...], Meta(min_length=1)] | None = None
    rebalance: Rebalance | None = None
    compare: Compare = Compare()
    diagnose: bool = True
    explain: Explain = Explain()
    gate: tuple[Rule, ...] = ()
    policy: Policy = Policy()
    accept: Values = ()
    baseline: FilePath | None = None
    tolerance: NotNegative = 0.02
    waivers: tuple[Waiver, ...] = ()
    suppress_below: Annotated[int, Meta(ge=2)] | None = None
    owner: str | None = None
    rationale: str | dict[str, str] | None = None

    @property
    def attributes(self) -> tuple[str, ...]:
        """The sensitive attributes, with those that other keys imply."""
        return tuple(dict.fromkeys([*self.sensitive, *self.privileged, *self.group_probabilities]))

    @property
    def observed_attributes(self) -> tuple[str, ...]:
        return tuple(name for name in self.attributes if name not in self.group_probabilities)

    @property
    def model_list(self) -> tuple[Model, ...]:
        return self.models or (Model("gradient_boosting"),)

    @property
    def trains(self) -> bool:
        """Whether the config describes models, and not only data."""
        return bool(self.models or self.rebalance)

    @property
    def is_regression(self) -> bool:
        """Whether the predictions are amounts."""
        return bool(self.numeric_outcome and not self.label and not self.prediction_favorable and not self.favorable)

    @property
    def has_outcome(self) -> bool:
        return any((self.label, self.prediction, self.model_file, self.score, self.numeric_outcome, self.stages))

    def input_paths(self, data: object = None) -> list[object]:
        """Every file that the experiment reads."""
        of_dataset = (self.dataset.path, self.dataset.url, self.dataset.predictions)
        return [data, *of_dataset, self.holdout.path, self.baseline, self.model_file]

    def outcome_columns(self) -> Iterator[tuple[str, str]]:
        """Each role, other than the label, that makes a column no description of a person; and its column."""
        yield from (("prediction", column) for column in self.prediction)
        yield from (("stage", column) for column in self.stages)
        for role in ("score", "count", "weight"):
            if column := getattr(self, role):
                yield role, column

    def problems(self) -> Iterator[str]:
        if self.rebalance and self.rebalance.target and self.rebalance.target.intersections > self.intersections:
            yield "the target asks for intersections, but intersections is false. Remove one of the two."
        for key in ("unprivileged", "population"):
            for column in getattr(self, key):
                if self.attributes and column.casefold() not in {name.casefold() for name in self.attributes}:
                    yield f"{key} names {column!r}, which is not a sensitive attribute. Add it to sensitive."
        for column, edges in self.bins.items():
            yield from (f"bins.{column}: {problem}" for problem in edge_problems(edges))
        yield from self._role_problems()

    def _role_problems(self) -> Iterator[str]:
        if self.label in (*self.prediction, self.score or ""):
            yield "the label is also the prediction, so no error could show. Name that column only once."
        for column in (self.label, *self.prediction, self.score, self.numeric_outcome, *self.stages, *self.strata):
            if column in self.attributes:
                yield f"{column!r} is both a sensitive attribute and an outcome or stratum. Choose one role for it."
        if self.threshold is not None and (not self.score or self.prediction):
            yield "threshold turns a score into decisions. Give it with score, and without prediction."
        if self.control and (not self.numeric_outcome or self.numeric_outcome in self.control):
            yield "control adjusts the gap in another column's amounts. Add numeric_outcome; for decisions, use strata."
        if self.stages and (self.label or self.prediction or self.score):
            yield "stages are a funnel's decisions. Give them without label, prediction and score."
        if any(len(groups) < 2 for groups in self.group_probabilities.values()):
            yield "group_probabilities needs a column for each group, and at least two."
