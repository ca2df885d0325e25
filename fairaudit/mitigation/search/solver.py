"""Finds the boundary that meets the constraints at the least loss of accuracy. It trains no model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from fairaudit.mitigation.search import constants
from fairaudit.mitigation.search.boundary import Boundary
from fairaudit.mitigation.search.constraints import Constraints
from fairaudit.mitigation.search.surrogate import SurrogateScores
from fairaudit.stats.arrays import Floats


class Observation(NamedTuple):
    """What one real model did on the validation rows: its selection `rates` at the latest boundary, and originally."""

    rates: Floats
    original_rates: Floats


class Solution(NamedTuple):
    """A boundary, the rates that each model is expected to have at it, and whether it moves the share selected."""

    boundary: Boundary
    expected_rates: list[Floats]
    moves_share: bool


def share_limits(share: float) -> tuple[float, float]:
    """The furthest that a share may move: at least half as many people are selected, and half as many refused."""
    return share / 2, 1 - (1 - share) / 2


@dataclass(frozen=True)
class Solver:
    """Forecasts selection rates from the surrogate's `scores` on the validation rows, and optimises the forecast.

    `averaging` turns decisions on those rows into each slice's rate. The last rate is the share selected.
    """

    constraints: Constraints
    scores: SurrogateScores
    averaging: NDArray[np.float32]
    is_share_fixed: bool

    def solve(self, latest: Boundary, observations: Sequence[Observation]) -> Solution:
        """The next boundary to try. It holds the share selected, unless only moving it can meet the constraints."""
        held = self._optimise(latest, observations, moves_share=False)
        if self.is_share_fixed or all(self.constraints.excess(rates) <= 1 for rates in held.expected_rates):
            return held
        moved = self._optimise(latest, observations, moves_share=True)
        return moved if all(map(self.constraints.are_met, moved.expected_rates)) else held

    def _selection(self, boundary: Boundary) -> tuple[Floats, Floats]:
        """Each row's chance of being selected, and its derivative in `scores.chances @ multipliers`."""
        shift, slope = boundary.shift(self.scores)
        selected = expit((self.scores.log_odds + shift - boundary.cutoff) / constants.BOUNDARY_WIDTH)
        return selected, selected * (1 - selected) / constants.BOUNDARY_WIDTH * slope

    def _forecast(self, boundary: Boundary) -> Floats:
        return self.averaging @ self._selection(boundary)[0]

    def _gain(self, latest: Boundary, observed: Observation) -> float:
        """The part of the forecast change in the gaps that a model has followed so far."""
        gaps, scales = self.constraints.gaps, self.constraints.scales
        original = replace(latest, multipliers=np.zeros_like(latest.multipliers))
        forecast = (gaps(self._forecast(latest)) - gaps(self._forecast(original))) / scales
        followed = (gaps(observed.rates) - gaps(observed.original_rates)) / scales
        # The ones keep the gain near 1 while the change is no larger than noise.
        gain = (forecast @ followed + 1) / (forecast @ forecast + 1)
        return float(np.clip(gain, constants.MIN_GAIN, constants.MAX_GAIN))

    def _optimise(self, latest: Boundary, observations: Sequence[Observation], *, moves_share: bool) -> Solution:
        latest_forecast = self._forecast(latest)
        gains = [self._gain(latest, observed) for observed in observations]
        # What selecting each row is worth. At a cut-off of one half, this is in points of accuracy.
        worth = 50 * (expit(self.scores.log_odds) - expit(latest.cutoff)) / latest.unit * self.averaging[-1]

        def expected_rates(forecast: Floats) -> list[Floats]:
            """Each model starts from what it really did, and follows its part of the forecast change."""
            change = forecast - latest_forecast
            return [np.maximum(o.rates + gain * change, 0) for o, gain in zip(observations, gains, strict=True)]

        def cost(multipliers: Floats) -> tuple[float, Floats]:
            selected, slope = self._selection(replace(latest, multipliers=multipliers))
            total, by_forecast = -float(worth @ selected), np.zeros(len(multipliers))
            for rates, observed, gain in zip(
                expected_rates(self.averaging @ selected), observations, gains, strict=True
            ):
                penalty, by_rate = self._penalty(rates, observed.original_rates[-1], moves_share)
                total += penalty
                by_forecast += gain * by_rate
            return total, ((by_forecast @ self.averaging - worth) * slope) @ self.scores.chances

        found = minimize(cost, latest.multipliers, jac=True, method="L-BFGS-B", options={"ftol": 1e-6})
        boundary = replace(latest, multipliers=found.x)
        return Solution(boundary, expected_rates(self._forecast(boundary)), moves_share)

    def _penalty(self, rates: Floats, original_share: float, moves_share: bool) -> tuple[float, Floats]:
        """The price of gaps that are past their aims and of a share that has moved, and its gradient in the rates."""
        constraints = self.constraints
        gaps = constraints.gaps(rates)
        excess = (gaps - np.clip(gaps, -constraints.aims, constraints.aims)) / constraints.scales
        lowest, highest = share_limits(original_share) if moves_share else (original_share, original_share)
        # A share that is a quarter of the way to its tolerance costs as much as a gap that is one error past its aim.
        beyond = 4 * (rates[-1] - np.clip(rates[-1], lowest, highest)) / constants.MAX_SHARE_CHANGE
        moved = (rates[-1] - original_share) / constants.MAX_SHARE_CHANGE
        penalty = constants.GAP_PENALTY * (excess @ excess + beyond**2) + constants.MOVE_PENALTY * moved**2
        gradient = 2 * constants.GAP_PENALTY * (excess / constraints.scales) @ constraints.gap_gradients(rates)
        gradient[-1] += (
            2 * (4 * constants.GAP_PENALTY * beyond + constants.MOVE_PENALTY * moved) / constants.MAX_SHARE_CHANGE
        )
        return float(penalty), gradient
