"""The result of rebalancing."""

from fairaudit.audit.result import GroupValues, MetricValue, Result, group_name
from fairaudit.models.result import Evaluation


class Cell(Result, frozen=True, kw_only=True):
    """The training rows of one combination of groups and label, and what rebalancing did to them.

    `wanted` rows were planned; that is also how many real ones would have to be collected instead.
    """

    values: GroupValues
    label: str
    favorable: bool
    real: int
    synthetic: int
    wanted: int
    left_out: int = 0
    weight: float = 1.0

    @property
    def name(self) -> str:
        """The groups and the label, for display."""
        return f"{group_name(self.values.values())}, {self.label}"


class TargetCheck(Result, frozen=True, kw_only=True):
    """Whether one group meets the target against the pool of `against_groups`, which `against` displays."""

    metric: str
    values: GroupValues
    against: str
    against_groups: tuple[GroupValues, ...] | None = None
    figure: MetricValue
    met: bool


class Worsened(Result, frozen=True, kw_only=True):
    """A group's gap to the reference that rebalancing made wider."""

    metric: str
    values: GroupValues
    before: MetricValue
    after: MetricValue


class BeforeAfter(Result, frozen=True, kw_only=True):
    """One model on the holdout, trained before and after rebalancing. `change` has the paired differences."""

    name: str
    before: Evaluation
    after: Evaluation
    change: dict[str, MetricValue]
    worsened: tuple[Worsened, ...]
    target_met: bool | None
    target_checks: tuple[TargetCheck, ...]
    met_before: bool = False


class SearchStep(Result, frozen=True, kw_only=True):
    """One model in one round of the search, on validation rows. Round 0 is the data as it is."""

    round: int
    model: str
    growth: float
    accuracy: float
    selection_rate: float
    widest_gaps: dict[str, float]
    is_chosen: bool


class TargetResult(Result, frozen=True, kw_only=True):
    """The outcome of a target.

    `too_small_groups` have fewer than `min_group_size` held-out people. Where that is null, as in a dry run, they are
    the groups that the search could not constrain. `moves_share` says that the search found no way to meet
    the target while selecting as many people as before. `too_small` has their names, for display.
    """

    limits: dict[str, float]
    too_small: tuple[str, ...]
    too_small_groups: tuple[GroupValues, ...] | None = None
    why_missed: str | None
    path: tuple[SearchStep, ...]
    min_group_size: int | None = None
    moves_share: bool = False
