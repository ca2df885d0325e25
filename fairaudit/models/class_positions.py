"""Finds an estimator's decisions among its classes."""

from typing import Any

import numpy as np
import pandas as pd

from fairaudit.stats.arrays import Ints


def class_positions(estimator: Any, decided: Any) -> Ints:
    """The position of each decision in the estimator's `classes_`."""
    rows, values = pd.factorize(np.asarray(decided).ravel(), use_na_sentinel=False)
    position_of = {value: position for position, value in enumerate(estimator.classes_)}
    # CatBoost may answer in text, whatever it was fitted on.
    position_of |= {str(value): position for value, position in position_of.items()}
    return np.array([position_of[value] for value in values], int)[rows]
