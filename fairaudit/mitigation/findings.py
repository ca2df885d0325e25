"""The findings of `rebalance`: whether the target is met, what was done, and the trade-off."""

from collections.abc import Iterator, Sequence
from typing import Literal

from fairaudit.audit.findings.result import Finding
from fairaudit.audit.result import GroupValues, MetricValue, Result, sizeable
from fairaudit.config.strategies import StrategyEntry
from fairaudit.mitigation.result import BeforeAfter, Cell, TargetCheck, TargetResult, Worsened
from fairaudit.mitigation.search.constants import MAX_SHARE_CHANGE

# Accuracy nets one kind of error against the other, so a change of this size in either is a finding too.
MIN_LARGE_CHANGE = 0.03
# The AUC of a coin toss, and the part of a model's distance above it that may be lost without a warning.
CHANCE_AUC = 0.5
MAX_RANKING_LOSS = 0.5
# So that a change of exactly MAX_SHARE_CHANGE is not over it by a rounding error.
ROUNDING = 1e-12

WhyShareMoved = Literal["needed", "chance", "not_held", "strategy", "ties"]

WhyNoRows = Literal[
    "same_size", "empty_cells", "in_proportion", "none_would_help", "no_gap", "no_better_round", "already_met"
]


class RateChange(Result, frozen=True, kw_only=True):
    """One of a model's rates, before and after rebalancing."""

    before: float
    after: float


class RankingLost(Finding, frozen=True, kw_only=True, tag="ranking_lost"):
    """Rebalancing costs a model more than half of its AUC's distance above 0.5, which is that of a coin toss."""

    auc: RateChange
    bad_among_selected: RateChange | None


class ShareMoved(Finding, frozen=True, kw_only=True, tag="share_moved"):
    """A model selects a clearly different share of the held-out people after rebalancing.

    The `reason` is that the search `needed` to move it; or that it held it, and the move is `chance` or is `not_held`
    by the final model; or that the `strategy` does not try to hold it; or that `ties` keep `select` from its share.
    """

    selected: RateChange
    bad_among_selected: RateChange | None
    reason: WhyShareMoved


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
    """These groups are too small to judge; or, without a `min_group_size`, too small to constrain.

    `names` displays the `groups`, which are None if a saved report does not tell them.
    """

    names: tuple[str, ...]
    groups: tuple[GroupValues, ...] | None = None
    min_group_size: int | None


class NoRowsAdded(Finding, frozen=True, kw_only=True, tag="no_rows_added"):
    """The strategy leaves the training rows as they are."""

    strategy: str
    real_rows: int
    reason: WhyNoRows


class RowsChanged(Finding, frozen=True, kw_only=True, tag="rows_changed"):
    """What the strategy did to the training rows."""

    strategy: str
    form: str = "rows"
    generator: str
    real_rows: int
    synthetic_rows: int
    left_out_rows: int
    diversity: dict[str, float] | None


class TradeOff(Finding, frozen=True, kw_only=True, tag="trade_off"):
    """What rebalancing costs one model. The two rates are given only if they changed much.

    `worsened` counts the gaps that grew, and `opportunity` is the widest of those in equal opportunity.
    `accuracy_change_at_same_share` leaves out the part that comes only from selecting more or fewer people.
    """

    accuracy_change: MetricValue
    auc_change: MetricValue
    false_positive_rate: RateChange | None
    recall: RateChange | None
    opportunity: Worsened | None
    worsened: int
    selected: RateChange | None = None
    bad_among_selected: RateChange | None = None
    accuracy_change_at_same_share: MetricValue | None = None


class ScoresShifted(Finding, frozen=True, kw_only=True, tag="scores_shifted"):
    """A model's scores are no longer probabilities. This group's mean chance of the favorable label moved most."""

    values: GroupValues
    mean_chance: RateChange
    real_rate: float


class AttributesUsed(Finding, frozen=True, kw_only=True, tag="attributes_used"):
    """Sensitive attributes were used to shape the training data."""


# These come before all else in a report.
LeadingFinding = RankingLost | ShareMoved

RebalanceFinding = (
    RankingLost
    | ShareMoved
    | ScoresShifted
    | TargetMet
    | TargetMissed
    | MissedChecks
    | GroupsTooSmall
    | NoRowsAdded
    | RowsChanged
    | TradeOff
    | AttributesUsed
)


def is_share_moved(change: float | None) -> bool:
    """Whether the share selected changed by too much to count as held."""
    return change is not None and abs(change) > MAX_SHARE_CHANGE + ROUNDING


def rebalance_findings(
    change: RowsChanged,
    entry: StrategyEntry,
    cells: Sequence[Cell],
    models: Sequence[BeforeAfter],
    target: TargetResult | None,
    *,
    is_unchanged: bool,
    is_suppressed: bool,
) -> Iterator[RebalanceFinding]:
    """All that a rebalancing shows: first any large loss of AUC or move in the share selected, and then the target.

    `entry` is the strategy's, in its form. If the training rows are as they were, the change `is_unchanged`.
    """
    yield from filter(None, map(ranking_lost, models))
    for model in models:
        yield from _share_moved(model, entry, target)
    if target:
        yield from _target_findings(target, models, is_unchanged=is_unchanged)
    if is_unchanged:
        reason = _why_no_rows(entry, cells, target, is_suppressed=is_suppressed)
        yield NoRowsAdded(
            severity="info", is_key=True, strategy=change.strategy, real_rows=change.real_rows, reason=reason
        )
        return
    yield change
    for model in models:
        yield _trade_off(model, is_key=model is models[0])
    yield from sorted(filter(None, map(_scores_shifted, models)), key=lambda each: -_size(each.mean_chance))[:1]
    if entry.uses_attributes:
        yield AttributesUsed(severity="unsure")


def ranking_lost(model: BeforeAfter) -> RankingLost | None:
    """The warning for a model that has lost most of its power to rank people, if it has."""
    auc = _rate_change(model, "auc")
    if auc is None or auc.before <= CHANCE_AUC:
        return None
    if auc.before - auc.after <= MAX_RANKING_LOSS * (auc.before - CHANCE_AUC) + ROUNDING:
        return None
    return RankingLost(
        severity="bad", about=model.name, is_key=True, auc=auc, bad_among_selected=_bad_among_selected(model)
    )


def _size(change: RateChange) -> float:
    return abs(change.after - change.before)


def _share_moved(model: BeforeAfter, entry: StrategyEntry, target: TargetResult | None) -> Iterator[ShareMoved]:
    selected = _rate_change(model, "selection_rate")
    if selected is None or not is_share_moved(_size(selected)):
        return
    rule, change = model.after.audit.rule, model.change.get("selection_rate", MetricValue(None))
    reason: WhyShareMoved
    if rule and rule.share:
        reason = "ties"
    elif not entry.aims_at_target or target is None:
        reason = "strategy"
    elif target.moves_share:
        reason = "needed"
    elif change.low is None or change.high is None or max(change.low, -change.high) > MAX_SHARE_CHANGE:
        reason = "not_held"
    else:
        reason = "chance"
    yield ShareMoved(
        severity="unsure" if reason == "chance" else "bad",
        about=model.name,
        is_key=True,
        selected=selected,
        bad_among_selected=_bad_among_selected(model),
        reason=reason,
    )


def _scores_shifted(model: BeforeAfter) -> ScoresShifted | None:
    before, after = model.before.audit, model.after.audit
    if not before.has("calibration_gap") or not after.has("calibration_gap"):
        return None
    shifts = []
    for old, new in zip(before.singles, after.singles, strict=True):
        for group in sizeable(old.compared, before.min_group_size):
            was, real = (group.metrics[name].value for name in ("mean_score", "base_rate"))
            now = new.group(*group.values.values()).metrics["mean_score"].value
            if was is not None and now is not None and real is not None:
                chance = RateChange(before=was, after=now)
                shifts.append(
                    ScoresShifted(
                        severity="unsure", about=model.name, values=group.values, mean_chance=chance, real_rate=real
                    )
                )
    return max(shifts, key=lambda each: _size(each.mean_chance), default=None)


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
        yield GroupsTooSmall(
            severity="unsure",
            names=target.too_small,
            groups=target.too_small_groups,
            min_group_size=target.min_group_size,
        )


def _why_no_rows(
    entry: StrategyEntry, cells: Sequence[Cell], target: TargetResult | None, *, is_suppressed: bool
) -> WhyNoRows:
    if "size" in entry.options:
        return "same_size"
    if not entry.aims_at_target or not target:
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
        selected=_rate_change(model, "selection_rate"),
        bad_among_selected=_bad_among_selected(model),
        accuracy_change_at_same_share=model.change.get("accuracy_at_same_share"),
    )


def _bad_among_selected(model: BeforeAfter) -> RateChange | None:
    """The share of those selected whose label is bad."""
    precision = _rate_change(model, "precision")
    return precision and RateChange(before=1 - precision.before, after=1 - precision.after)


def _large_change(model: BeforeAfter, rate: str) -> RateChange | None:
    change = _rate_change(model, rate)
    return change if change and _size(change) >= MIN_LARGE_CHANGE else None


def _rate_change(model: BeforeAfter, rate: str) -> RateChange | None:
    before, after = (side.performance.get(rate, MetricValue(None)).value for side in (model.before, model.after))
    return None if before is None or after is None else RateChange(before=before, after=after)
