"""Turns a model's predictions into decisions."""

import numpy as np

from fairaudit.config.schema import Config
from fairaudit.models.training import Predictions
from fairaudit.stats.arrays import Bools


def is_selected(predictions: Predictions, good: tuple[int, ...], config: Config) -> Bools:
    """Whether each row gets the favorable decision. `good` holds the codes of the favorable classes."""
    return np.isin(predictions.classes, good)


def fixes_share(config: Config) -> bool:
    """Whether the share of people selected is given, and not the outcome of a cut-off."""
    return False
