"""Decides which rows would move a model to the goal at the least cost in accuracy.

The most accurate classifier that meets such a goal selects where the log odds of the good label, plus a shift, are
above zero; the shift is a weighted sum of the chances that the row is in each slice. A guide estimates both from the
features alone. Rows of one label, added in the right proportion, move the training data's odds by that shift.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares, minimize
from scipy.special import expit, logit

from fairaudit.config.entries import ModelSettings
from fairaudit.config.schema import Config
from fairaudit.data.columns import MISSING, Categories
from fairaudit.data.outcome import Outcome
from fairaudit.mitigation.search.constraints import ANY_LABEL, Constraints
from fairaudit.models.features import Features, Matrix
from fairaudit.models.training import TrainedModel, train
from fairaudit.stats.arrays import Bools, Floats, Ints

LARGEST_SHIFT = 4.0
# Past this many log odds on either side of the new boundary, a decision is safe, and more rows would be wasted.
SAFE_ODDS = 1.5
KEPT_SLOPE = 0.6
# How sharply a trained model follows the guide's boundary, in log odds.
BLUR = 0.3
PENALTY = 30.0
ROW_COST = 0.0003
SMALL_SAMPLE = 10_000


class SurrogateScores(NamedTuple):
    """For each row, the log odds of the good label, and its chance of being in each slice."""

    odds: Floats
    chances: Floats

    def shift(self, multipliers: Floats) -> Floats:
        return LARGEST_SHIFT * np.tanh(self.chances @ multipliers / LARGEST_SHIFT)

    def additions(self, multipliers: Floats, is_favorable: Bools) -> Floats:
        """How many rows like each of these to add for every real one."""
        sign = np.where(is_favorable, 1.0, -1.0)
        odds, shift = sign * self.odds, np.maximum(sign * self.shift(multipliers), 0)
        moved = odds + shift
        spared = (1 - KEPT_SLOPE) * np.maximum(moved - SAFE_ODDS, 0) + np.maximum(-SAFE_ODDS - moved, 0)
        return np.expm1(np.maximum(shift - spared, 0))


class Surrogate:
    def __init__(
        self, constraints: Constraints, features: Features, matrix: Matrix, flags: Ints, rows: Ints, config: Config
    ) -> None:
        """Fitted on these `rows` of the training data."""
        self.constraints = constraints
        depth = 3 if len(rows) < SMALL_SAMPLE else 5
        params = {
            "max_iter": 50,
            "learning_rate": 0.1 if depth == 3 else 0.2,
            "max_depth": depth,
            "early_stopping": False,
        }
        model = ModelSettings("gradient_boosting", params=params | {"l2_regularization": 5.0})
        # A linear model cannot follow a curved boundary, so it is better led along a straight one.
        if all(listed.name == "logistic_regression" for listed in config.model_list):
            model = ModelSettings("logistic_regression")

        def fit(codes: Ints) -> TrainedModel:
            return train(model, features, matrix[rows], Outcome("", Categories(codes, ()), (1,)), config.seed)

        self.label = fit(flags[rows])
        self.groups: dict[int, TrainedModel] = {}
        for grouping in dict.fromkeys(chosen.grouping for chosen in constraints.slices):
            steered = [chosen.group for chosen in constraints.slices if chosen.grouping == grouping]
            groups = constraints.group_of_row[grouping, rows]
            self.groups[grouping] = fit(np.where(np.isin(groups, steered), groups + 1, MISSING + 1))

    def read(self, matrix: Matrix) -> SurrogateScores:
        good = np.clip(self.label.chances(matrix)[:, -1], 1e-4, 1 - 1e-4)
        by_grouping = {grouping: trained.chances(matrix) for grouping, trained in self.groups.items()}
        chances = np.zeros((len(matrix), len(self.constraints.slices)))
        for position, (grouping, group, label) in enumerate(self.constraints.slices):
            in_group = by_grouping[grouping][:, self.groups[grouping].estimator.classes_ == group + 1].sum(1)
            chances[:, position] = in_group * (1 if label == ANY_LABEL else 2 * good if label else 2 - 2 * good)
        return SurrogateScores(logit(good), chances)


class ModelResponse(NamedTuple):
    """What a real model did at some realised strengths, and how strongly it follows a forecast change."""

    multipliers: Floats
    gaps: Floats
    selection_rate: float
    selection_limits: tuple[float, float]
    gain: float
    importance: float


@dataclass(frozen=True)
class Forecast:
    """What the guide expects of any strengths, on the validation rows. `members` is slices by rows."""

    constraints: Constraints
    scores: SurrogateScores
    members: Floats

    def selection(self, multipliers: Floats) -> Floats:
        return expit((self.scores.odds + self.scores.shift(multipliers)) / BLUR)

    def gaps(self, multipliers: Floats) -> Floats:
        return self.constraints.gaps(self.members @ self.selection(multipliers))

    def realised(self, multipliers: Floats, change: Floats) -> Floats:
        """The strengths at which the guide would expect this change in the slices' rates.

        A model follows some additions more readily than others, so these are not the strengths that were tried.
        """
        wanted = self.members @ self.selection(np.zeros_like(multipliers)) + change

        def misfit(trial: Floats) -> Floats:
            return np.append(self.members @ self.selection(trial) - wanted, 0.003 * (trial - multipliers))

        return least_squares(misfit, multipliers, max_nfev=10).x

    def best_multipliers(self, responses: list[ModelResponse], reach: float) -> Floats:
        """The least loss of accuracy that brings every model within its aims, at most `reach` from the last try."""
        constraints, start = self.constraints, responses[0].multipliers
        first, second, aims, scales = (constraints.column(field) for field in ("first", "second", "aim", "scale"))
        is_ratio = constraints.is_ratio
        anchors = [(self.gaps(r.multipliers), float(self.selection(r.multipliers).mean())) for r in responses]
        worth = (2 * expit(self.scores.odds) - 1) / len(self.scores.odds)

        def cost(multipliers: Floats) -> tuple[float, Floats]:
            shift = self.scores.shift(multipliers)
            selected = expit((self.scores.odds + shift) / BLUR)
            rates = self.members @ selected
            gaps, overall = constraints.gaps(rates), float(selected.mean())
            total = -float(worth @ selected) + ROW_COST * float(np.mean(shift**2))
            by_gap, by_overall = np.zeros(len(gaps)), 0.0
            for response, (anchor, anchor_overall) in zip(responses, anchors, strict=True):
                expected = response.gaps + response.gain * (gaps - anchor)
                excess = (expected - np.clip(expected, -aims, aims)) * 0.2 / scales
                rate = response.selection_rate + response.gain * (overall - anchor_overall)
                low, high = response.selection_limits
                beyond = (rate - min(max(rate, low), high)) / max(high - low, 1e-3)
                total += PENALTY * response.importance * (float(excess @ excess) + 10 * beyond**2)
                by_gap += 2 * PENALTY * response.importance * response.gain * excess * 0.2 / scales
                by_overall += 20 * PENALTY * response.importance * response.gain * beyond / max(high - low, 1e-3)
            by_rate = np.zeros(len(rates))
            np.add.at(by_rate, first, by_gap / np.where(is_ratio, rates[first] + 1e-4, 1))
            np.add.at(by_rate, second, -by_gap / np.where(is_ratio, rates[second] + 1e-4, 1))
            by_selected = by_rate @ self.members - worth + by_overall / len(selected)
            by_shift = by_selected * selected * (1 - selected) / BLUR + 2 * ROW_COST * shift / len(shift)
            return 100 * total, 100 * (by_shift * (1 - (shift / LARGEST_SHIFT) ** 2)) @ self.scores.chances

        limits = list(zip(start - reach, start + reach, strict=True))
        return minimize(cost, start, jac=True, method="L-BFGS-B", bounds=limits, options={"maxiter": 150}).x
