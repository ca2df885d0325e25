"""The findings of `proxies` and `explain`."""

from collections.abc import Iterator, Sequence

from fairaudit.audit.findings.result import Finding
from fairaudit.audit.result import GroupValues, MetricValue
from fairaudit.diagnosis.result import ColumnShare, GapByColumn, Proxies, Quantity, Subgroup

MAX_NAMED_COLUMNS = 3
MIN_NOTABLE_MOVE = 0.05
MIN_NAMED_SHARE = 0.05


class ProxyFound(Finding, frozen=True, kw_only=True, tag="proxy"):
    """Other columns give an attribute away. The ratios are a model's lowest, with the attribute and without it."""

    attribute: str
    auc: MetricValue
    proxies: tuple[str, ...]
    ratio_with: float | None
    ratio_without: float | None
    barely_moves: bool


class NoProxy(Finding, frozen=True, kw_only=True, tag="no_proxy"):
    """An attribute cannot be predicted from the other columns."""

    attribute: str
    auc: MetricValue


class LabelLeak(Finding, frozen=True, kw_only=True, tag="label_leak"):
    """These columns all but equal the label."""

    columns: tuple[str, ...]


class SurrogateUsed(Finding, frozen=True, kw_only=True, tag="surrogate_used"):
    """A stand-in model divides the gaps. Only in older reports are the gaps not the real ones, but its own."""

    has_real_gaps: bool = False


class ScoreGap(Finding, frozen=True, kw_only=True, tag="score_gap"):
    """A group's mean score less the reference's, and the columns that contribute most in that direction.

    The reference is made of `against_groups`, which `against` displays.
    """

    values: GroupValues
    against: str
    against_groups: tuple[GroupValues, ...] | None = None
    gap: float
    contributions: tuple[ColumnShare, ...]
    quantity: Quantity = "mean_score"
    # The part of the gap that the columns clearly cannot explain, if there is one.
    remainder: float | None = None


class SubgroupFound(Finding, frozen=True, kw_only=True, tag="subgroup"):
    """The subgroup in which errors, or refusals, are most unusually common."""

    subgroup: Subgroup


class NoSubgroup(Finding, frozen=True, kw_only=True, tag="no_subgroup"):
    """No subgroup with unusually many errors or refusals was confirmed."""


ProxiesFinding = ProxyFound | NoProxy | LabelLeak
ExplainFinding = SurrogateUsed | ScoreGap | SubgroupFound | NoSubgroup


def proxies_findings(proxies: Sequence[Proxies], leaks: tuple[str, ...]) -> Iterator[ProxiesFinding]:
    """A finding for each attribute, and one for any columns that leak the label."""
    for found in proxies:
        if not found.is_predictable:
            yield NoProxy(severity="info", attribute=found.attribute, auc=found.auc)
            continue
        seeing, blind = (step.disparate_impact.value for step in found.steps[:2])
        yield ProxyFound(
            severity="bad",
            attribute=found.attribute,
            auc=found.auc,
            proxies=tuple(column.name for column in found.columns if column.is_proxy)[:MAX_NAMED_COLUMNS],
            ratio_with=seeing,
            ratio_without=blind,
            barely_moves=seeing is not None and blind is not None and abs(blind - seeing) < MIN_NOTABLE_MOVE,
        )
    if leaks:
        yield LabelLeak(severity="bad", columns=leaks)


def explain_findings(gaps: Sequence[GapByColumn], subgroups: Sequence[Subgroup]) -> Iterator[ExplainFinding]:
    """A finding for each gap in mean score, and for the first subgroup of each kind."""
    if any(gap.is_surrogate for gap in gaps):
        yield SurrogateUsed(severity="unsure", has_real_gaps=all(gap.unexplained is not None for gap in gaps))
    for gap in gaps:
        least = MIN_NAMED_SHARE * gap.gap**2
        along = tuple(share for share in gap.columns if (share.contribution.value or 0) * gap.gap > least)
        yield ScoreGap(
            severity="info",
            about=gap.model,
            values=gap.values,
            against=gap.against,
            against_groups=gap.against_groups,
            gap=gap.gap,
            contributions=along[:MAX_NAMED_COLUMNS],
            quantity=gap.quantity,
            remainder=gap.unexplained if gap.has_remainder else None,
        )
    for target in ("errors", "refusals"):
        if worst := next((subgroup for subgroup in subgroups if subgroup.target == target), None):
            yield SubgroupFound(severity="bad" if target == "errors" else "unsure", about=worst.model, subgroup=worst)
    if not subgroups:
        yield NoSubgroup(severity="info")
