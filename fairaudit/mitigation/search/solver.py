"""Finds the boundary that meets the constraints at the least loss of accuracy, going by the forecast."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from fairaudit.mitigation.search import constants
from fairaudit.mitigation.search.boundary import Boundary
from fairaudit.mitigation.search.constraints import EVERYONE, Constraints
from fairaudit.mitigation.search.forecast import Forecast, ObservedRates
from fairaudit.stats.arrays import Floats
from fairaudit.threads import limited_blas


class Solution(NamedTuple):
    """A boundary, the selection rates that each model is expected to have at it, and whether the share may move."""

    boundary: Boundary
    expected_rates: Floats
    may_move_share: bool


def share_limits(share: float) -> tuple[float, float]:
    """The furthest that a share may move: at least half as many people are selected, and half as many refused."""
    return share / 2, 1 - (1 - share) / 2


@dataclass(frozen=True)
class Solver:
    """Chooses each boundary to try. If `is_share_fixed`, the user selects a given share, which cannot move."""

    constraints: Constraints
    forecast: Forecast
    is_share_fixed: bool

    def solve(self, observed: Sequence[ObservedRates]) -> Solution:
        """The boundary to try after these rounds, of which the first is of the data as it is.

        It holds the share selected, unless the constraints can be met only by moving it.
        """
        held = self._optimise(observed, may_move_share=False)
        # A gap within one standard error of its aim is still well inside its bound.
        if self.is_share_fixed or max(map(self.constraints.excess, held.expected_rates)) <= 1:
            return held
        moved = self._optimise(observed, may_move_share=True)
        return moved if all(map(self.constraints.are_met, moved.expected_rates)) else held

    def _optimise(self, observed: Sequence[ObservedRates], *, may_move_share: bool) -> Solution:
        forecast, scores = self.forecast, self.forecast.scores
        latest, latest_rates = observed[-1]
        latest_forecast, latest_shift = forecast.rates(latest), latest.shift(scores)[0]
        responses, original_shares = forecast.responses(observed), observed[0].rates[:, EVERYONE]
        step_penalty = constants.STEP_PENALTIES[min(len(observed) - 1, 1)] / len(latest_shift)
        # Selecting a row is worth its chance of the favorable label, less the cut-off. At a cut-off of one half, the
        # scale makes that 100 * (2 * chance - 1) / rows, which is the row's expected effect on accuracy, in points.
        worth = 50 * (expit(scores.log_odds) - expit(latest.cutoff)) / latest.unit * forecast.averaging[EVERYONE]

        def expected_rates(forecast_rates: Floats) -> Floats:
            """Each model starts from what it last did, and follows the forecast change by its responses."""
            return np.maximum(latest_rates + responses @ (forecast_rates - latest_forecast), 0)

        def cost(multipliers: Floats) -> tuple[float, Floats]:
            """The penalties less the worth of the selection; and, by the chain rule, the gradient of that."""
            shift, shift_slope = replace(latest, multipliers=multipliers).shift(scores)
            selected, step = forecast.selection(latest, shift), shift - latest_shift
            # Each `by_x` is the gradient of the total in x.
            total = step_penalty * float(step @ step) - float(worth @ selected)
            by_forecast = np.zeros(len(multipliers))
            for i, rates in enumerate(expected_rates(forecast.averaging @ selected)):
                gap_penalty, by_rate = self._gap_penalty(rates)
                share_penalty, by_share = _share_penalty(rates[EVERYONE], original_shares[i], may_move_share)
                total += gap_penalty + share_penalty
                by_forecast += by_rate @ responses[i] + by_share * responses[i, EVERYONE]
            by_selected = by_forecast @ forecast.averaging - worth
            by_shift = by_selected * selected * (1 - selected) / forecast.width + 2 * step_penalty * step
            return total, (by_shift * shift_slope) @ scores.chances

        with limited_blas(1):  # The optimiser's matrices are tiny, and waking more threads takes longer than its work.
            found = minimize(cost, latest.multipliers, jac=True, method="L-BFGS-B", options={"ftol": 1e-6})
        boundary = replace(latest, multipliers=found.x)
        return Solution(boundary, expected_rates(forecast.rates(boundary)), may_move_share)

    def _gap_penalty(self, rates: Floats) -> tuple[float, Floats]:
        """The penalty for gaps that are past their aims, and its gradient in the rates."""
        constraints = self.constraints
        gaps = constraints.gaps(rates)
        excess = (gaps - np.clip(gaps, -constraints.aims, constraints.aims)) / constraints.scales
        gradient = 2 * constants.GAP_PENALTY * (excess / constraints.scales) @ constraints.gap_gradients(rates)
        return constants.GAP_PENALTY * float(excess @ excess), gradient


def _share_penalty(share: float, original: float, may_move: bool) -> tuple[float, float]:
    """The penalty for a share selected that has moved, and its derivative."""
    lowest, highest = share_limits(original) if may_move else (original, original)
    beyond, moved = share - min(max(share, lowest), highest), share - original
    # A quarter of the share's tolerance weighs as much as a gap that is one standard error past its aim.
    strong = constants.GAP_PENALTY / (constants.MAX_SHARE_CHANGE / 4) ** 2
    weak = constants.MOVE_PENALTY / constants.MAX_SHARE_CHANGE**2
    return strong * beyond**2 + weak * moved**2, 2 * (strong * beyond + weak * moved)
