"""The result of comparing remedies."""

from fairaudit.audit.result import Audit, GroupValues, MetricValue, Result
from fairaudit.config.remedies import RemedyFamily
from fairaudit.gating.result import Verdict


class GroupCutoff(Result, frozen=True, kw_only=True):
    """A group is selected from this chance of the favorable label on."""

    values: GroupValues
    cutoff: float


class Remedy(Result, frozen=True, kw_only=True):
    """What one remedy did to one model.

    The figures are from the holdout, but for the two named `validation`. A remedy with an `error` has none.
    `gaps` holds the widest over the attributes, and `change` paired differences from the model as it is. It clearly
    raises the selection rate of `helped_groups`, and lowers that of `harmed_groups`; `helps` and `harms` display them.
    `validation_accuracy` is taken at the common share: the first model's as it is, or the one given by `select`.

    It selects from a score of `cutoff` on, or by `group_cutoffs`; with neither, it decides by itself. `is_share_off`
    says that it does not select the common share. Reports of version 0.1.0 have no `can_be_saved`.
    """

    name: str
    family: RemedyFamily
    model: str
    seconds: float
    error: str | None = None
    needs_attribute: bool = False
    is_randomised: bool = False
    can_be_saved: bool | None = None
    is_share_off: bool = False
    cutoff: float | None = None
    group_cutoffs: tuple[GroupCutoff, ...] = ()
    performance: dict[str, MetricValue] = {}  # noqa: RUF012
    gaps: dict[str, MetricValue] = {}  # noqa: RUF012
    change: dict[str, MetricValue] = {}  # noqa: RUF012
    helps: tuple[str, ...] = ()
    harms: tuple[str, ...] = ()
    helped_groups: tuple[GroupValues, ...] | None = None
    harmed_groups: tuple[GroupValues, ...] | None = None
    validation_accuracy: float | None = None
    validation_verdict: Verdict | None = None
    verdict: Verdict | None = None
    is_on_front: bool = False
    is_recommended: bool = False
    audit: Audit | None = None
