"""A moved decision boundary, and the weights that teach it to a model.

The most accurate rule that meets a target selects a person where

    P(favorable label | features) > cutoff - sum over slices of multiplier * P(in the slice | features).

So each person has a cut-off of their own, which depends on their features alone. A model that decides at the plain
cut-off learns that rule if the odds of the favorable label in its training rows are shifted, row by row, from the
row's own cut-off to the plain one. Giving more weight to the rows of one label makes that shift.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from fairaudit.mitigation.search import constants
from fairaudit.mitigation.search.surrogate import SurrogateScores
from fairaudit.stats.arrays import Bools, Floats


@dataclass(frozen=True)
class Boundary:
    """A decision boundary on the surrogate's scores.

    Attributes:
        cutoff: The log odds above which the surrogate selects as many people as the original model.
        trained_cutoff: The log odds at which the boundary should lie once a model is trained on the weights. It
            is the same as `cutoff`, unless the user selects a share, when the model may decide at any score.
        multipliers: One for each slice. The last is everyone's, and moves the share selected.
        is_linear: Whether the multipliers move the log odds, and not the probability. That rule is a little less
            accurate, but a linear model can follow it.
    """

    cutoff: float
    trained_cutoff: float
    multipliers: Floats
    is_linear: bool

    @classmethod
    def original(cls, scores: SurrogateScores, share: float, *, is_share_fixed: bool, is_linear: bool) -> "Boundary":
        """The boundary that selects this share of the rows, with no regard to groups."""
        cutoff = trained_cutoff = float(np.quantile(scores.log_odds, 1 - share))
        if is_share_fixed:
            # Only the order of the scores matters then. Odds near even take far fewer rows to shift than extreme ones.
            trained_cutoff = float(np.clip(cutoff, -constants.MAX_CUTOFF, constants.MAX_CUTOFF))
        return cls(cutoff, trained_cutoff, np.zeros(scores.chances.shape[1]), is_linear)

    @property
    def unit(self) -> float:
        """The change of probability that one unit of log odds makes at the cut-off. Multipliers are in this unit."""
        return float(expit(self.cutoff) * expit(-self.cutoff))

    def shift(self, scores: SurrogateScores) -> tuple[Floats, Floats]:
        """How far each row's log odds must move; and the derivative of that in `scores.chances @ multipliers`."""
        shift, slope = scores.chances @ self.multipliers, np.ones(len(scores.chances))
        if not self.is_linear:
            # The row's own cut-off is a probability, so it must stay clear of 0 and 1.
            limits = expit(self.cutoff + 2 * constants.MAX_SHIFT * np.array([-1, 1]))
            wanted = expit(self.cutoff) - self.unit * shift
            own_cutoff = np.clip(wanted, *limits)
            shift = self.cutoff - logit(own_cutoff)
            slope = np.where(own_cutoff == wanted, self.unit / (own_cutoff * (1 - own_cutoff)), 0)
        # The largest shift is approached smoothly, so that the solver always has a gradient to follow.
        bounded = np.tanh(shift / constants.MAX_SHIFT)
        return constants.MAX_SHIFT * bounded, (1 - bounded**2) * slope

    def is_near(self, other: "Boundary", scores: SurrogateScores) -> bool:
        """Whether the other boundary shifts these rows by nearly the same amounts."""
        shift = self.shift(scores)[0]
        change = other.shift(scores)[0] - shift
        return bool(np.abs(change).mean() <= constants.MAX_UNVALIDATED_CHANGE * np.abs(shift).mean())

    def extra_weights(self, scores: SurrogateScores, is_favorable: Bools) -> Floats:
        """The weight to add to each row's own weight of 1. Only rows of the label that the shift favors get any."""
        toward_label = np.where(is_favorable, 1.0, -1.0)
        shift = self.shift(scores)[0]
        distance = toward_label * (scores.log_odds + shift - self.cutoff)
        # Far from the boundary the shift decides nothing, so some is left out, which keeps the added rows few. A row
        # that is safely on its label's side keeps half, so that the scores stay in order.
        needless = np.maximum(np.abs(distance) - constants.SAFE_DISTANCE, 0) * np.where(distance > 0, 0.5, 1)
        # A weight of exp(s) on one label shifts the log odds by s toward it, and the row already has a weight of 1.
        return np.expm1(np.maximum(toward_label * (shift + self.trained_cutoff - self.cutoff) - needless, 0))
