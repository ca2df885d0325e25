"""The result of testing a model on held-out rows."""

from fairaudit.audit.result import Audit, MetricValue, OtherReading, Result


class CutoffCurve(Result, frozen=True, kw_only=True):
    """What a model's scores would decide at each of many `cutoffs`.

    Each selects one of the `shares` of people, which is as near to its aim as tied scores allow. `ratios` has, for each
    attribute, the lowest group's selection rate over the highest's.
    """

    aimed_shares: tuple[float, ...]
    shares: tuple[float, ...]
    cutoffs: tuple[float, ...]
    ratios: dict[str, tuple[float | None, ...]]


class Evaluation(Result, frozen=True, kw_only=True):
    """A model's figures on held-out rows. `mean_gaps` averages, over the attributes, each one's widest gap.

    In a run, `audit` is against the references of the data's audit. If the model's decisions would pick others,
    `audit_for_rules` is against those, so that a gate or a target judges the model as it would outside a run.
    `other_readings` are its audits if a tie at the cut were broken in other ways.
    """

    performance: dict[str, MetricValue]
    mean_gaps: dict[str, MetricValue]
    audit: Audit
    audit_for_rules: Audit | None = None
    cutoff_curve: CutoffCurve | None = None
    other_readings: tuple[OtherReading, ...] = ()

    @property
    def judged_audit(self) -> Audit:
        """The audit that a gate or a target judges."""
        return self.audit_for_rules or self.audit


class NamedEvaluation(Evaluation, frozen=True, kw_only=True):
    """An evaluation, with the name of its model."""

    name: str


class ModelInputs(Result, frozen=True, kw_only=True):
    """The columns that models saw, and the reason for each that they did not."""

    used: tuple[str, ...]
    left_out: dict[str, str]
