"""The result of testing a model on held-out rows."""

from fairaudit.audit.result import Audit, MetricValue, Result


class Evaluation(Result, frozen=True, kw_only=True):
    """A model's performance and audit on held-out rows.

    `mean_gaps` averages, over the attributes, each one's widest gap.
    """

    performance: dict[str, MetricValue]
    mean_gaps: dict[str, MetricValue]
    audit: Audit


class NamedEvaluation(Evaluation, frozen=True, kw_only=True):
    """An evaluation, with the name of its model."""

    name: str


class ModelInputs(Result, frozen=True, kw_only=True):
    """The columns that models saw, and the reason for each that they did not."""

    used: tuple[str, ...]
    left_out: dict[str, str]
