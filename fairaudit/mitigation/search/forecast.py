"""Forecasts the selection rates that the listed models would have at a boundary, without training them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from fairaudit.mitigation.search import constants
from fairaudit.mitigation.search.boundary import Boundary
from fairaudit.mitigation.search.surrogate import SurrogateScores
from fairaudit.stats.arrays import Bools, Floats


class ObservedRates(NamedTuple):
    """The selection rates that the real models had at a boundary, with a row for each model."""

    boundary: Boundary
    rates: Floats


@dataclass(frozen=True)
class Forecast:
    """What the surrogate expects of a boundary, on the validation rows.

    Attributes:
        scores: The surrogate's scores on those rows.
        averaging: Turns decisions on those rows into each slice's selection rate. The last is the share selected.
        width: How far from the boundary, in log odds, a real model's decisions still differ from the surrogate's.
    """

    scores: SurrogateScores
    averaging: NDArray[np.float32]
    width: float

    def selection(self, boundary: Boundary, shift: Floats) -> Floats:
        """Each row's chance of being selected, once its log odds have the boundary's shift."""
        return expit((self.scores.log_odds + shift - boundary.cutoff) / self.width)

    def rates(self, boundary: Boundary) -> Floats:
        """Each slice's selection rate."""
        return self.averaging @ self.selection(boundary, boundary.shift(self.scores)[0])

    def responses(self, observed: Sequence[ObservedRates]) -> Floats:
        """For each model, the matrix that turns a forecast change in the rates into the change that it really makes.

        It is a ridge regression on the last three rounds, which stays at the usual response unless they clearly show
        another.
        """
        forecasts = np.array([self.rates(each.boundary) for each in observed[-3:]])
        rates = np.array([each.rates for each in observed[-3:]])
        forecast_changes, observed_changes = forecasts - forecasts[-1], rates - rates[-1]
        sampling_variance = (self.averaging**2).sum(axis=1) * forecasts[-1] * (1 - forecasts[-1])
        ridge = np.diag(sampling_variance + constants.MAX_SHARE_CHANGE**2)
        products = np.einsum("oms,ot->mst", observed_changes, forecast_changes) + constants.USUAL_RESPONSE * ridge
        return products @ np.linalg.inv(forecast_changes.T @ forecast_changes + ridge)


def boundary_width(distances: Floats, selected: Bools) -> float:
    """The width of the logistic curve that would disagree with the surrogate as often as a real model does.

    `distances` are the rows' log odds above the surrogate's cut-off, and `selected` are the model's decisions.
    """
    widths = np.geomspace(*constants.BOUNDARY_WIDTHS, 20)
    disagreements = [np.mean(expit(-np.abs(distances) / width)) for width in widths]
    return float(np.interp(np.mean((distances > 0) != selected), disagreements, widths))
