"""Bins numbers ahead of weighted fits of the built-in gradient boosting, which is slow to do so itself.

With weights, scikit-learn sorts a column once for each edge of its bins, which can take longer than the trees. A column
with no more values than bins skips that. Its edges then lie halfway between those values, so the fitted model takes
the original numbers as they are.
"""

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from fairaudit.config.entries import ModelSettings
from fairaudit.models.estimators import unfitted
from fairaudit.models.features import Features, Matrix


def binned_for(model: ModelSettings, features: Features, matrix: Matrix) -> Matrix:
    """The training rows, with each number at the nearest of its column's quantiles if the model would bin it anyway."""
    if model.is_own or not isinstance(estimator := unfitted(model), HistGradientBoostingClassifier):
        return matrix
    binned = matrix.copy()
    for i in np.flatnonzero(~features.is_category):
        is_filled = ~np.isnan(matrix[:, i])
        values = matrix[is_filled, i]
        if len(np.unique(values)) > estimator.max_bins:
            middles = (np.arange(estimator.max_bins) + 0.5) / estimator.max_bins
            kept = np.unique(np.sort(values)[(middles * len(values)).astype(int)])
            binned[is_filled, i] = kept[np.searchsorted((kept[:-1].astype(float) + kept[1:]) / 2, values)]
    return binned
