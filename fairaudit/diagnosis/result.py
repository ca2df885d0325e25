"""The results of `proxies` and `explain`. A `model` of None means the decisions in the file."""

from typing import Literal

from fairaudit.audit.result import GroupValues, MetricValue, Result


class ProxyColumn(Result, frozen=True, kw_only=True):
    """`importance` is the held-out AUC lost when the column is shuffled. `nmi` is the share of an entropy explained."""

    name: str
    importance: MetricValue
    nmi: float
    label_nmi: float | None
    is_proxy: bool


class DropStep(Result, frozen=True, kw_only=True):
    dropped: tuple[str, ...]
    sees_attribute: bool
    attribute_auc: MetricValue
    accuracy: MetricValue
    disparate_impact: MetricValue
    # In a run, whether this step's model is the very one that `evaluate` reports.
    is_evaluated_model: bool = False


class Proxies(Result, frozen=True, kw_only=True):
    """`group_sizes` counts each group among the held-out rows."""

    attribute: str
    auc: MetricValue
    is_predictable: bool
    columns: tuple[ProxyColumn, ...]
    steps: tuple[DropStep, ...]
    drop: tuple[str, ...]
    group_sizes: dict[str, int] = {}  # noqa: RUF012


class Condition(Result, frozen=True, kw_only=True, omit_defaults=True):
    """A category (`equals`, or all but it), an empty cell, or a range that includes `low` and excludes `high`."""

    column: str
    text: str
    equals: str | None = None
    is_missing: bool = False
    is_negated: bool = False
    low: float | None = None
    high: float | None = None


class Subgroup(Result, frozen=True, kw_only=True):
    """`n` and `share` are of all the rows searched. The rates and `p` are from the half that the search did not see."""

    model: str | None
    target: Literal["errors", "refusals"]
    conditions: tuple[Condition, ...]
    n: int
    share: float
    rate: MetricValue
    others_rate: MetricValue
    p: float


class ColumnShare(Result, frozen=True, kw_only=True):
    name: str
    contribution: MetricValue


class GapByColumn(Result, frozen=True, kw_only=True):
    """The contributions sum to `gap`: the group's mean score less the reference's."""

    model: str | None
    is_surrogate: bool
    values: GroupValues
    against: str
    gap: float
    columns: tuple[ColumnShare, ...]


class Effect(Result, frozen=True, kw_only=True):
    """`importance` is the mean size of the column's contribution to a score, overall and in each group."""

    model: str | None
    name: str
    importance: float
    by_group: dict[str, float]
    direction: str


class TreeRule(Result, frozen=True, kw_only=True):
    conditions: tuple[Condition, ...]
    n: int
    rate: MetricValue
    make_up: dict[str, float]
    sensitive: tuple[str, ...]
    proxies: tuple[str, ...]


class Surrogates(Result, frozen=True, kw_only=True):
    """A fidelity is how often the surrogate agrees with the decisions on held-out rows; `baseline` is a constant's."""

    model: str | None
    baseline: float
    tree_fidelity: MetricValue
    rules: tuple[TreeRule, ...]
    linear_fidelity: MetricValue
    coefficients: dict[str, float]


class Counterfactuals(Result, frozen=True, kw_only=True):
    """`worse` and `better` are the shares of the group whose decision is so, beside their nearest in the reference."""

    model: str | None
    values: GroupValues
    against: str
    flip_rate: MetricValue
    agreement: MetricValue
    worse: MetricValue
    better: MetricValue
