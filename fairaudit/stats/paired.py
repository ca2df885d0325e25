"""The change in a figure between two models that were tested on the same rows."""

from typing import NamedTuple

import numpy as np

from fairaudit.stats.arrays import Bools, Floats, Ints, divide
from fairaudit.stats.distribution import Distribution

# Whether the first and the second model score a hit, in each cell of a paired table.
HITS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])


class PairedEstimates(NamedTuple):
    """For each set of people, a figure under two models. Intervals lie around `centres`, which are smoothed values."""

    values: Floats
    centres: Floats
    covariance: Floats

    def _limits(self, contrast: tuple[int, int], z: float) -> tuple[Floats, Floats]:
        centre, spread = self.centres @ contrast, z * np.sqrt(np.maximum(self.covariance @ contrast @ contrast, 0))
        return centre - spread, centre + spread

    def difference(self, z: float) -> tuple[Floats, Floats, Floats]:
        """The second model's figure less the first's, with its lower and upper limit."""
        value, (low, high) = self.values[:, 1] - self.values[:, 0], self._limits((-1, 1), z)
        return value, np.minimum(low, value), np.maximum(high, value)

    def sign(self, contrast: tuple[int, int], z: float) -> Ints:
        """The sign of a combination of the two figures, or 0 if chance could explain it."""
        low, high = self._limits(contrast, z)
        return (low > 0).astype(int) - (high < 0)


def paired_rates(weights: Floats, squared: Floats) -> PairedEstimates:
    """Two rates from each 2 by 2 table of the first model's hits by the second's, given sums of weights and squares.

    Half a person is added to each cell (Agresti and Min, 2005), so that models that agree still have an interval.
    """
    weights, squared = weights.reshape(-1, 4), squared.reshape(-1, 4)
    size = weights.sum(1, keepdims=True)
    person = divide(squared.sum(1, keepdims=True), size)
    total = size + 2 * person
    centres = (weights @ HITS + person) / total
    deviations = HITS - centres[:, None]
    covariance = np.einsum("uc,uci,ucj->uij", (squared + person**2 / 2) / total**2, deviations, deviations)
    return PairedEstimates(divide(weights @ HITS, size), centres, covariance)


def paired_gaps(
    own: PairedEstimates, reference: PairedEstimates, z: float, *, as_ratio: bool
) -> tuple[PairedEstimates, Ints]:
    """Each model's gap between two independent sets of people, and which model is nearer to parity beyond chance.

    That is 1 for the second, -1 for the first and 0 for neither. The second gap is the smaller in size just when the
    two gaps' sum and difference have opposite signs, so both signs must be sure. Ratios are judged by their logarithms.
    """
    if as_ratio:
        relative = own.covariance / _outer(own.centres) + reference.covariance / _outer(reference.centres)
        values, centres = divide(own.values, reference.values), own.centres / reference.centres
        gaps = PairedEstimates(values, centres, relative * _outer(centres))
        signed = PairedEstimates(divide(values - 1, values + 1), np.log(centres), relative)
    else:
        gaps = signed = PairedEstimates(
            own.values - reference.values, own.centres - reference.centres, own.covariance + reference.covariance
        )
    nearer = -signed.sign((-1, 1), z) * signed.sign((1, 1), z)
    # Smoothing must not name a model that the figures themselves do not favor.
    return gaps, np.where(nearer == np.sign(np.abs(signed.values) @ (1, -1)), nearer, 0)


def _outer(pairs: Floats) -> Floats:
    return pairs[:, :, None] * pairs[:, None, :]


def accuracy_change(was_right: Bools, is_right: Bools, weight: Floats, z: float) -> tuple[float, float, float]:
    """The change in accuracy, with its lower and upper limit."""
    cells = 2 * was_right.astype(int) + is_right
    weights, squared = (np.bincount(cells, each, 4).astype(float) for each in (weight, weight**2))
    value, low, high = (float(each[0]) for each in paired_rates(weights, squared).difference(z))
    return value, max(low, -1), min(high, 1)


def auc_change(
    before: Floats, after: Floats, is_good: Bools, weight: Floats, z: float, people: Floats | None = None
) -> tuple[float, float, float]:
    """The change in AUC with its limits, by DeLong, DeLong and Clarke-Pearson (1988). Both labels must occur.

    A row stands for one person, or for so many `people`, each with the row's `weight`.
    """
    counts = np.ones(len(weight)) if people is None else people

    def placements(score: Floats, rows: Bools) -> Floats:
        others = Distribution(score[~rows], (weight * counts)[~rows])
        return others.weighted_midrank(score[rows]) / others.total

    (value, of_good), (_, of_bad) = (
        _mean_and_variance(placements(after, rows) - placements(before, rows), weight[rows], counts[rows])
        for rows in (is_good, ~is_good)
    )
    spread = z * (of_good + of_bad) ** 0.5
    return value, max(value - spread, -1), min(value + spread, 1)


def _mean_and_variance(values: Floats, weight: Floats, people: Floats) -> tuple[float, float]:
    mass = weight * people
    mean = float(np.average(values, weights=mass))
    small_sample = float(people.sum() / max(people.sum() - 1, 1))
    return mean, float((mass * weight) @ (values - mean) ** 2 / mass.sum() ** 2) * small_sample
