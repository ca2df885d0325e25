"""The remedies that give each group its own cut-off on the model's score. Equal people get equal decisions."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from fairaudit.comparison.context import FittedRemedy, RemedyContext
from fairaudit.comparison.judging import two_classes
from fairaudit.comparison.result import GroupCutoff
from fairaudit.data.columns import MISSING
from fairaudit.errors import FairauditError
from fairaudit.models.experiment import EncodedRows
from fairaudit.models.training import Predictions
from fairaudit.stats.arrays import Bools, Floats, Ints, divide
from fairaudit.stats.cutoffs import cut_for_share

CALIBRATION_SHARE = 1 / 3
LOWEST_RATES = np.linspace(0, 1, 1001)
# In log odds.
REJECT_BANDS = np.linspace(0, 5, 101)
# A chance of 0 or 1 has no log odds.
EDGE = 1e-9


class Calibration(NamedTuple):
    """A model of some of the fitting rows, and its log odds on the other `rows`: on its own it would be too sure."""

    fitted: FittedRemedy
    rows: EncodedRows
    log_odds: Floats
    groups: Ints


def _log_odds(fitted: FittedRemedy, rows: EncodedRows) -> Floats:
    predictions = fitted.predict(rows)
    if predictions.score is None or not predictions.is_probability:
        raise FairauditError("The model gives no probabilities.")
    return logit(np.clip(predictions.score, EDGE, 1 - EDGE))


def _calibrate(context: RemedyContext) -> Calibration:
    training = context.experiment.training
    sample = training.take(training.classes != MISSING)
    is_kept_back = np.random.default_rng(context.experiment.config.seed).random(len(sample)) < CALIBRATION_SHARE
    fitted = context.fit(sample.features[~is_kept_back], sample.label.take(~is_kept_back))
    rows = sample.take(is_kept_back)
    return Calibration(fitted, rows, _log_odds(fitted, rows), context.groups(rows))


def _compared_rows(context: RemedyContext, rows: EncodedRows) -> Bools:
    """Disparate impact compares everyone. The other targets are approached through the true positive rate."""
    is_ratio = context.tightened_limit()[0] == "disparate_impact"
    return np.ones(len(rows), bool) if is_ratio else rows.label.flags() == 1


def _with_cutoffs(context: RemedyContext, calibration: Calibration, raised: Mapping[int, float]) -> FittedRemedy:
    """The model whose cut-off is `raised` by so many log odds for each group.

    Its score is lowered by as much, so that one cut-off on that score stands for all the groups' own.
    """
    amounts = {group: raised.get(group, 0.0) for group in context.group_values()}

    def predict(rows: EncodedRows) -> Predictions:
        groups, of_row = np.unique(context.groups(rows), return_inverse=True)
        score = expit(_log_odds(calibration.fitted, rows) - np.array([amounts[each] for each in groups])[of_row])
        return Predictions(two_classes(rows.label, score > 0.5), score, True)

    def cutoffs(common: float) -> tuple[GroupCutoff, ...]:
        return tuple(
            GroupCutoff(values=values, cutoff=float(expit(logit(common) + amounts[group])))
            for group, values in context.group_values().items()
        )

    return FittedRemedy(predict, needs_attribute=True, group_cutoffs=cutoffs)


def group_thresholds(context: RemedyContext) -> Iterator[FittedRemedy]:
    """Move the cut-offs of the groups with the highest and lowest rates, just until all rates are near enough."""
    calibration = context.once(_calibrate)
    common = cut_for_share(calibration.log_odds, context.share).cutoff
    among = _compared_rows(context, calibration.rows)
    log_odds = calibration.log_odds[among]
    groups, of_row, sizes = np.unique(calibration.groups[among], return_inverse=True, return_counts=True)
    rates = np.bincount(of_row, log_odds >= common) / sizes
    metric, limit = context.tightened_limit()
    highest = LOWEST_RATES / limit if metric == "disparate_impact" else LOWEST_RATES + limit
    # Of the ranges of rates that meet the limit, the one that keeps the number of people selected.
    candidates = np.clip(rates, LOWEST_RATES[:, None], highest[:, None])
    wanted = candidates[np.argmin(np.round(np.abs((candidates - rates) @ sizes), 6))]
    raised = {
        int(group): cut_for_share(log_odds[of_row == i], wanted[i]).cutoff - common
        for i, group in enumerate(groups)
        if wanted[i] != rates[i]
    }
    yield _with_cutoffs(context, calibration, raised)


def reject_option(context: RemedyContext) -> Iterator[FittedRemedy]:
    """Near the boundary, groups that are selected less often get the good decision (Kamiran, Karim and Zhang, 2012)."""
    calibration = context.once(_calibrate)
    rows, log_odds, groups = calibration.rows, calibration.log_odds, calibration.groups
    was_selected = log_odds >= cut_for_share(log_odds, context.share).cutoff
    rates = divide(np.bincount(groups, was_selected), np.bincount(groups))
    behind = np.flatnonzero(rates < was_selected.mean())
    sides, among = np.where(np.isin(groups, behind), -1, 1), _compared_rows(context, rows)
    metric, limit = context.tightened_limit()
    is_ratio = metric == "disparate_impact"

    def widest_gap(band: float) -> float:
        moved = log_odds - band * sides
        chosen, gaps = moved >= cut_for_share(moved, context.share).cutoff, []
        for attribute in rows.attributes.values():
            sizes, hits = attribute.take(among).sizes(), attribute.take(among & chosen).sizes()
            is_large = sizes >= min(context.experiment.config.min_group_size, sizes.max())
            rates = (hits / np.maximum(sizes, 1))[is_large]
            gaps.append(1 - rates.min() / max(rates.max(), 1e-9) if is_ratio else np.ptp(rates))
        return float(max(gaps))

    # The narrowest band that closes the gap enough; or, if none does, the band that comes nearest.
    allowed_gap = 1 - limit if is_ratio else limit
    band = float(min(REJECT_BANDS, key=lambda band: max(widest_gap(band), allowed_gap)))
    raised = {group: -band if group in behind else band for group in context.group_values()}
    yield _with_cutoffs(context, calibration, raised)
