"""The result of comparing remedies."""

from fairaudit.audit.result import Audit, GroupValues, MetricValue, Result
from fairaudit.config.remedies import RemedyFamily
from fairaudit.gating.result import Verdict


class Remedy(Result, frozen=True, kw_only=True):
    """What one remedy did to one model.

    The figures are from the holdout, but for the two named `validation`. A remedy with an `error` has none.
    `gaps` holds the widest over the attributes, and `change` paired differences from the model as it is. It clearly
    raises the selection rate of `helped_groups`, and lowers that of `harmed_groups`; `helps` and `harms` display them.
    Under `threshold` or `select`, `validation_accuracy` is taken at the share that the first model selects as it is.
    """

    name: str
    family: RemedyFamily
    model: str
    seconds: float
    error: str | None = None
    needs_attribute: bool = False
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
