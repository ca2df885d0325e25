"""The results of `proxies` and `explain`. A `model` of None means the decisions in the file.

A field that names groups in text is for display. The typed field beside it says which groups they are, and is None
only in an older saved report whose text could not be resolved.
"""

from typing import Literal

from fairaudit.audit.group_key import GroupFigure, GroupSize
from fairaudit.audit.result import GroupValues, MetricValue, Result

# What a gap is in: the mean score, or the share of favorable decisions or of favorable labels.
Quantity = Literal["mean_score", "selection_rate", "base_rate"]


class ProxyColumn(Result, frozen=True, kw_only=True):
    """How much one column reveals of a sensitive attribute.

    `importance` is the held-out AUC that is lost when the column is shuffled. `nmi` is the share of the attribute's
    entropy that the column explains, and `label_nmi` that of the label's.
    """

    name: str
    importance: MetricValue
    nmi: float
    label_nmi: float | None
    is_proxy: bool


class DropStep(Result, frozen=True, kw_only=True):
    """What happens once some columns are `dropped`: how well the rest predict the attribute, and how the model does.

    With columns dropped, the model selects the same share of people as it does with all of them. `ratio_gain` is the
    rise in its disparate impact since then.
    """

    dropped: tuple[str, ...]
    sees_attribute: bool
    attribute_auc: MetricValue
    accuracy: MetricValue
    disparate_impact: MetricValue
    # In a run, whether this step's model is the very one that `evaluate` reports.
    is_evaluated_model: bool = False
    ratio_gain: MetricValue | None = None


class Proxies(Result, frozen=True, kw_only=True):
    """How well the other columns predict one sensitive attribute, and which of them are worth a `drop`.

    `drop` is empty unless dropping raises the model's disparate impact by more than chance.
    `groups` counts each group among the held-out rows, and `group_sizes` displays the same.
    """

    attribute: str
    auc: MetricValue
    is_predictable: bool
    columns: tuple[ProxyColumn, ...]
    steps: tuple[DropStep, ...]
    drop: tuple[str, ...]
    group_sizes: dict[str, int] = {}  # noqa: RUF012
    groups: tuple[GroupSize, ...] | None = None


class Condition(Result, frozen=True, kw_only=True, omit_defaults=True):
    """A test of one column: a category (`equals`), an empty cell, or a range from `low` to just below `high`."""

    column: str
    text: str
    equals: str | None = None
    is_missing: bool = False
    is_negated: bool = False
    low: float | None = None
    high: float | None = None


class Subgroup(Result, frozen=True, kw_only=True):
    """The people who meet all the `conditions`, among whom errors or refusals are unusually common.

    `n` and `share` are of all the rows searched. The rates and `p` are from the half that the search did not see.
    """

    model: str | None
    target: Literal["errors", "refusals"]
    conditions: tuple[Condition, ...]
    n: int
    share: float
    rate: MetricValue
    others_rate: MetricValue
    p: float


class ColumnShare(Result, frozen=True, kw_only=True):
    """One column's part of the gap between two groups' mean scores."""

    name: str
    contribution: MetricValue


class GapByColumn(Result, frozen=True, kw_only=True):
    """The gap between a group's mean score and its reference's, divided among the columns.

    The contributions and `unexplained` sum to `gap`. The reference is the pool of `against_groups`, which `against`
    displays. If a stand-in divides the gap (`is_surrogate`), the gap is still the real one, and `unexplained` is what
    the stand-in misses of it. `has_remainder` says that this is clearly more than chance and the stand-in's errors
    account for. Older reports have the stand-in's own gap, and no `unexplained`.
    """

    model: str | None
    is_surrogate: bool
    values: GroupValues
    against: str
    against_groups: tuple[GroupValues, ...] | None = None
    gap: float
    columns: tuple[ColumnShare, ...]
    quantity: Quantity = "mean_score"
    unexplained: float | None = None
    has_remainder: bool = False


class Effect(Result, frozen=True, kw_only=True):
    """How far one column moves a model's score, and in which direction.

    `importance` is the mean size of the column's contribution. `group_importances` has it for each group, and
    `by_group` displays the same.
    """

    model: str | None
    name: str
    importance: float
    by_group: dict[str, float]
    group_importances: tuple[GroupFigure, ...] | None = None
    direction: str


class TreeRule(Result, frozen=True, kw_only=True):
    """One leaf of the surrogate tree: the people who meet its `conditions`, and the `rate` at which they are selected.

    `group_shares` has each group's share of them, and `make_up` displays the same. `sensitive` and `proxies` name the
    columns of either kind that the conditions use.
    """

    conditions: tuple[Condition, ...]
    n: int
    rate: MetricValue
    make_up: dict[str, float]
    group_shares: tuple[GroupFigure, ...] | None = None
    sensitive: tuple[str, ...]
    proxies: tuple[str, ...]


class LinearTerm(Result, frozen=True, kw_only=True):
    """One term of the linear surrogate: the log odds of meeting a `condition`, or else of one standard deviation."""

    column: str
    text: str
    condition: Condition | None
    coefficient: float


class Surrogates(Result, frozen=True, kw_only=True):
    """A small tree and a linear model that imitate the decisions.

    A fidelity is how often the surrogate agrees with the decisions on held-out rows; `baseline` is that of always
    giving the commoner decision. `coefficients` displays the linear model's `terms`.
    """

    model: str | None
    baseline: float
    tree_fidelity: MetricValue
    rules: tuple[TreeRule, ...]
    linear_fidelity: MetricValue
    coefficients: dict[str, float]
    terms: tuple[LinearTerm, ...] | None = None


class Counterfactuals(Result, frozen=True, kw_only=True):
    """How a group's decisions compare with those that similar people in the reference get.

    `flip_rate` is the share whose decision changes with the attribute alone, which is undefined for decisions in a
    file. `agreement`, `worse` and `better` compare each person with their nearest neighbour in `against_groups`, which
    `against` displays.
    """

    model: str | None
    values: GroupValues
    against: str
    against_groups: tuple[GroupValues, ...] | None = None
    flip_rate: MetricValue
    agreement: MetricValue
    worse: MetricValue
    better: MetricValue
