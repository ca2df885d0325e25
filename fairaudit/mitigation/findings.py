"""The findings of `rebalance`: whether the target is met, what was done, and the trade-off."""

from collections.abc import Iterator, Sequence
from typing import Literal

from fairaudit.audit.findings.result import Finding
from fairaudit.audit.result import MetricValue, Result
from fairaudit.mitigation.result import BeforeAfter, Cell, TargetCheck, TargetResult, Worsened

# Accuracy nets one kind of error against the other, so a change of this size in either is a finding too.
MIN_LARGE_CHANGE = 0.03

WhyNoRows = Literal[
    "same_size", "empty_cells", "in_proportion", "none_would_help", "no_gap", "no_better_round", "already_met"
]


class TargetMet(Finding, frozen=True, kw_only=True, tag="target_met"):
    """These models meet the target on held-out rows. If they `met_before`, those rows show no need for the change."""

    limits: dict[str, float]
    models: tuple[str, ...]
    met_before: bool


class TargetMissed(Finding, frozen=True, kw_only=True, tag="target_missed"):
    """The target is missed. A dry run names no model."""

    limits: dict[str, float]
    reason: str
    missed_by: tuple[str, ...]
    met_by: tuple[str, ...]


class MissedChecks(Finding, frozen=True, kw_only=True, tag="missed_checks"):
    """The comparisons in which one model misses the target."""

    checks: tuple[TargetCheck, ...]


class GroupsTooSmall(Finding, frozen=True, kw_only=True, tag="groups_too_small"):
    """These groups are too small to judge; or, without a `min_group_size`, too small to constrain."""

    names: tuple[str, ...]
    min_group_size: int | None


class NoRowsAdded(Finding, frozen=True, kw_only=True, tag="no_rows_added"):
    """The strategy leaves the training rows as they are."""

    strategy: str
    real_rows: int
    reason: WhyNoRows


class RowsChanged(Finding, frozen=True, kw_only=True, tag="rows_changed"):
    """What the strategy did to the training rows."""

    strategy: str
    generator: str
    real_rows: int
    synthetic_rows: int
    left_out_rows: int
    diversity: dict[str, float] | None


class RateChange(Result, frozen=True, kw_only=True):
    """One of a model's rates, before and after rebalancing."""

    before: float
    after: float


class TradeOff(Finding, frozen=True, kw_only=True, tag="trade_off"):
    """What rebalancing costs one model. The two rates are given only if they changed much.

    `worsened` counts the gaps that grew, and `opportunity` is the widest of those in equal opportunity.
    """

    accuracy_change: MetricValue
    auc_change: MetricValue
    false_positive_rate: RateChange | None
    recall: RateChange | None
    opportunity: Worsened | None
    worsened: int


class AttributesUsed(Finding, frozen=True, kw_only=True, tag="attributes_used"):
    """Sensitive attributes were used to shape the training data."""


RebalanceFinding = (
    TargetMet | TargetMissed | MissedChecks | GroupsTooSmall | NoRowsAdded | RowsChanged | TradeOff | AttributesUsed
)


def changes_nothing(strategy: str, synthetic_rows: int) -> bool:
    """Whether the models before and after rebalancing are trained on the same rows."""
    return not synthetic_rows and strategy not in ("reweigh", "diverse_subset")


def rebalance_findings(
    change: RowsChanged,
    cells: Sequence[Cell],
    models: Sequence[BeforeAfter],
    target: TargetResult | None,
    *,
    is_suppressed: bool,
) -> Iterator[RebalanceFinding]:
    """All that a rebalancing shows, the target first."""
    is_unchanged = changes_nothing(change.strategy, change.synthetic_rows)
    if target:
        yield from _target_findings(target, models, is_unchanged=is_unchanged)
    if is_unchanged:
        reason = _why_no_rows(change.strategy, cells, target, is_suppressed=is_suppressed)
        yield NoRowsAdded(
            severity="info", is_key=True, strategy=change.strategy, real_rows=change.real_rows, reason=reason
        )
        return
    yield change
    for model in models:
        yield _trade_off(model, is_key=model is models[0])
    if change.strategy != "latent":
        yield AttributesUsed(severity="unsure")


def _target_findings(
    target: TargetResult, models: Sequence[BeforeAfter], *, is_unchanged: bool
) -> Iterator[RebalanceFinding]:
    met = tuple(model.name for model in models if model.target_met)
    if target.why_missed:
        missed = tuple(model.name for model in models if not model.target_met)
        yield TargetMissed(
            severity="bad", is_key=True, limits=target.limits, reason=target.why_missed, missed_by=missed, met_by=met
        )
    else:
        already = tuple(model.name for model in models if model.target_met and model.met_before and not is_unchanged)
        if gained := tuple(name for name in met if name not in already):
            yield TargetMet(severity="good", is_key=True, limits=target.limits, models=gained, met_before=False)
        if already:
            yield TargetMet(severity="unsure", is_key=True, limits=target.limits, models=already, met_before=True)
    for model in models:
        if misses := tuple(check for check in model.target_checks if not check.met):
            yield MissedChecks(severity="bad", about=model.name, checks=misses)
    if target.too_small:
        yield GroupsTooSmall(severity="unsure", names=target.too_small, min_group_size=target.min_group_size)


def _why_no_rows(
    strategy: str, cells: Sequence[Cell], target: TargetResult | None, *, is_suppressed: bool
) -> WhyNoRows:
    if strategy == "latent":
        return "same_size"
    if strategy != "target" or not target:
        return "empty_cells" if any(cell.wanted and not cell.real for cell in cells) else "in_proportion"
    if not target.path:
        return "none_would_help" if is_suppressed else "no_gap"
    return "no_better_round" if any(step.round for step in target.path) else "already_met"


def _trade_off(model: BeforeAfter, *, is_key: bool) -> TradeOff:
    false_positives, recall = _large_change(model, "false_alarm_rate"), _large_change(model, "recall")
    has_more_false_positives = false_positives is not None and false_positives.after > false_positives.before
    has_less_recall = recall is not None and recall.after < recall.before
    opportunity = [entry for entry in model.worsened if entry.metric == "equal_opportunity_difference"]
    return TradeOff(
        severity="unsure" if has_more_false_positives or has_less_recall else "info",
        about=model.name,
        is_key=is_key,
        accuracy_change=model.change["accuracy"],
        auc_change=model.change["auc"],
        false_positive_rate=false_positives,
        recall=recall,
        opportunity=max(opportunity, key=lambda entry: abs(entry.after.value or 0), default=None),
        worsened=len(model.worsened),
    )


def _large_change(model: BeforeAfter, rate: str) -> RateChange | None:
    before, after = (side.performance[rate].value for side in (model.before, model.after))
    if before is None or after is None or abs(after - before) < MIN_LARGE_CHANGE:
        return None
    return RateChange(before=before, after=after)
