"""The score that a user's fitted classifier gives for the favorable classes."""

from typing import Any

import numpy as np

from fairaudit.errors import FairauditError
from fairaudit.stats.arrays import Bools, Floats

# A forest's threads add their votes in any order. Rounding keeps ties and reports the same in every run.
SCORE_DECIMALS = 12


def favorable_score(model: Any, inputs: Any, is_favorable: Bools, *, allows_margin: bool = True) -> Floats:
    """Each row's chance of a favorable class or, from a classifier without chances, its margin towards that class."""
    if hasattr(model, "predict_proba"):
        chances = np.round(np.asarray(model.predict_proba(inputs), float), SCORE_DECIMALS)
        return np.minimum(chances[:, is_favorable].sum(axis=1), 1)
    if not (allows_margin and hasattr(model, "decision_function") and len(is_favorable) == 2):
        raise FairauditError(
            "The model gives no probabilities, so there is no score to cut.",
            "Use a classifier with predict_proba. One with decision_function and two classes takes select.",
        )
    margin = np.asarray(model.decision_function(inputs), float)
    return margin if is_favorable[1] else -margin
