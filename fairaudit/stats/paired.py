"""The change in a figure between two models that were tested on the same rows."""

import numpy as np

from fairaudit.stats.arrays import Bools, Floats
from fairaudit.stats.distribution import Distribution


def accuracy_change(was_right: Bools, is_right: Bools, weight: Floats, z: float) -> tuple[float, float, float]:
    """The change in accuracy, with its lower and upper limit.

    The interval adds half a row to each cell of the paired table (Agresti and Min, 2005).
    """
    change = is_right.astype(float) - was_right
    unit = float(weight @ weight / weight.sum())
    total = weight.sum() + 2 * unit
    centre = weight @ change / total
    spread = z * float(np.sqrt(weight**2 @ (change - centre) ** 2 + unit**2 * (1 + 2 * centre**2)) / total)
    value = float(np.average(change, weights=weight))
    return value, max(min(float(centre) - spread, value), -1), min(max(float(centre) + spread, value), 1)


def auc_change(before: Floats, after: Floats, is_good: Bools, weight: Floats, z: float) -> tuple[float, float, float]:
    """The change in AUC with its limits, by DeLong, DeLong and Clarke-Pearson (1988). Both labels must occur."""

    def placements(score: Floats, rows: Bools) -> Floats:
        others = Distribution(score[~rows], weight[~rows])
        return others.weighted_midrank(score[rows]) / others.total

    (value, of_good), (_, of_bad) = (
        _mean_and_variance(placements(after, rows) - placements(before, rows), weight[rows])
        for rows in (is_good, ~is_good)
    )
    spread = z * (of_good + of_bad) ** 0.5
    return value, max(value - spread, -1), min(value + spread, 1)


def _mean_and_variance(values: Floats, weight: Floats) -> tuple[float, float]:
    mean = float(np.average(values, weights=weight))
    small_sample = len(values) / max(len(values) - 1, 1)
    return mean, float(weight**2 @ (values - mean) ** 2 / weight.sum() ** 2) * small_sample
