"""The result of comparing two models on the same rows. These structs are also its JSON."""

from fairaudit.audit.result import GroupValues, MetricValue, Result


class PairedFigure(Result, frozen=True, kw_only=True):
    """A metric under the `first` and the `second` model, and the `difference`: second less first.

    `better` names the model that is nearer to parity, or that performs better, if that is more than chance among all
    the comparisons. The interval is for this difference alone.
    """

    first: MetricValue
    second: MetricValue
    difference: MetricValue
    better: str | None = None


class PairedGroup(Result, frozen=True, kw_only=True):
    """A group's gaps under two models, against the same `reference` groups for both."""

    values: GroupValues
    reference: tuple[GroupValues, ...]
    metrics: dict[str, PairedFigure]


class ModelComparison(Result, frozen=True, kw_only=True):
    """Two models, on the people whom both decided or scored. `left_out` counts those whom only one of them did.

    `comparisons` counts those of every pair of models in the report. If nothing is compared, `reason` says why.
    """

    first: str
    second: str
    left_out: int = 0
    comparisons: int = 0
    overall: dict[str, PairedFigure] = {}  # noqa: RUF012
    groups: tuple[PairedGroup, ...] = ()
    reason: str | None = None
