"""Least squares with an effect for each group, and HC3 variances for the gaps between those effects."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from fairaudit.stats.arrays import Bools, Floats, Ints, divide

TOLERANCE = 1e-9


class RegressionChunk(NamedTuple):
    """Some of the rows of a regression.

    Each row stands for `people` people, who each have this `weight`; `scatter` is their outcomes' variance.
    """

    groups: Ints
    controls: Floats
    outcome: Floats
    people: Floats
    weight: Floats
    scatter: Floats


class GroupEffects:
    """A weighted least squares fit of an outcome on the groups and the controls.

    The groups' means are absorbed, so a thousand groups cost no more than two. `chunks` is walked three times.
    """

    def __init__(self, chunks: Callable[[], Iterator[RegressionChunk]], groups: int, controls: int) -> None:
        self.groups = groups
        self.people, self.weighted_count, sums = np.zeros(groups), np.zeros(groups), np.zeros((groups, controls + 1))
        for chunk in chunks():
            row_weights = chunk.people * chunk.weight
            self.people += np.bincount(chunk.groups, chunk.people, groups)
            self.weighted_count += np.bincount(chunk.groups, row_weights, groups)
            sums += self._by_group(chunk, np.column_stack([chunk.controls, chunk.outcome]) * row_weights[:, None])
        self.means = np.nan_to_num(divide(sums, self.weighted_count[:, None]))
        moments = np.zeros((controls + 1, controls + 1))
        for chunk in chunks():
            centred = self._centred(chunk)
            moments += centred.T @ (centred * (chunk.people * chunk.weight)[:, None])
            moments[-1, -1] += (chunk.people * chunk.weight) @ chunk.scatter
        self._solve(moments)
        self.own, self.cross, self.meat = np.zeros(groups), np.zeros((groups, controls)), np.zeros((controls, controls))
        for chunk in chunks():
            self._add_residuals(chunk)

    def _by_group(self, chunk: RegressionChunk, values: Floats) -> Floats:
        from scipy.sparse import csc_array

        rows = len(values)
        return csc_array((np.ones(rows), chunk.groups, np.arange(rows + 1)), (self.groups, rows)) @ values

    def _centred(self, chunk: RegressionChunk) -> Floats:
        return np.column_stack([chunk.controls, chunk.outcome]) - self.means[chunk.groups]

    def _solve(self, moments: Floats) -> None:
        # Scaled first, so that a control in millions does not make one in tenths look like rounding error.
        self.scale = np.sqrt(np.diag(moments)[:-1] + TOLERANCE * self.weighted_count @ self.means[:, :-1] ** 2 + 1e-300)
        scaled = moments[:-1, :-1] / np.outer(self.scale, self.scale)
        values, vectors = np.linalg.eigh(scaled)
        kept = values > TOLERANCE
        self.unseen = vectors[:, ~kept]
        self.rank = int(kept.sum())
        self.inverse = (vectors[:, kept] / values[kept]) @ vectors[:, kept].T / np.outer(self.scale, self.scale)
        self.slopes = self.inverse @ moments[:-1, -1]
        self.spare = self.people.sum() - np.count_nonzero(self.people) - self.rank
        unexplained = max(moments[-1, -1] - self.slopes @ moments[:-1, -1], 0)
        self.typical_error = np.sqrt(
            divide(unexplained * self.people.sum(), self.weighted_count.sum() * max(self.spare, 0))
        )

    def _add_residuals(self, chunk: RegressionChunk) -> None:
        centred = self._centred(chunk)
        controls, share = centred[:, :-1], np.nan_to_num(divide(1, self.weighted_count))[chunk.groups]
        leverage = chunk.weight * (share + np.einsum("ij,ij->i", controls @ self.inverse, controls))
        residuals = divide(np.sqrt((centred[:, -1] - controls @ self.slopes) ** 2 + chunk.scatter), 1 - leverage)
        # A row that is fitted exactly shows no error of its own, yet a gap may rest on nothing but such rows.
        inflated = np.where(leverage < 1 - 1e-8, residuals, self.typical_error)
        squares = chunk.people * (chunk.weight * inflated) ** 2
        self.own += np.bincount(chunk.groups, squares * share**2, self.groups)
        self.cross += self._by_group(chunk, controls * (squares * share)[:, None])
        self.meat += controls.T @ (controls * squares[:, None])

    def gaps(self, reference: int) -> tuple[Floats, Floats, Floats]:
        """Each group's effect less the reference's, its variance and its degrees of freedom.

        The gap is NaN where the controls alone tell the group from the reference.
        """
        apart = self.means - self.means[reference]
        lever = apart[:, :-1] @ self.inverse
        own = self.own + self.own[reference]
        variance = own - 2 * (lever * (self.cross - self.cross[reference])).sum(1) + (lever @ self.meat * lever).sum(1)
        is_defined = self._is_separable(apart[:, :-1]) & self._has_enough(reference)
        parts = divide(self.own**2, np.maximum(self.people - 1, 0))
        degrees = np.minimum(divide(own**2, parts + parts[reference]), self.spare)
        gap = np.where(is_defined, apart[:, -1] - apart[:, :-1] @ self.slopes, np.nan)
        gap[np.abs(gap) < 1e-12 * np.abs(self.means[:, -1]).max()] = 0  # Rounding error is no finding.
        return gap, np.maximum(variance, 0), np.where(degrees > 0, degrees, np.nan)

    def overlap(self, reference: int) -> Floats:
        """The unscaled variance of each gap without the controls, over that with them.

        It is 0 where the controls alone tell the group from the reference.
        """
        apart = self.means[:, :-1] - self.means[reference, :-1]
        without = divide(1, self.weighted_count) + divide(1, self.weighted_count[reference])
        added = np.maximum((apart @ self.inverse * apart).sum(1), 0)
        share = np.where(self._is_separable(apart), without / (without + added), 0)
        return np.where(self._has_enough(reference), share, np.nan)

    def _is_separable(self, apart: Floats) -> Bools:
        """Whether a group's effect can be told from that of controls whose means are this far `apart`."""
        return np.abs(apart / self.scale @ self.unseen).sum(1) * np.sqrt(self.weighted_count.sum()) < 1e-4

    def _has_enough(self, reference: int) -> Bools:
        is_enough = (self.weighted_count > 0) & (self.people > 1)
        return is_enough & is_enough[reference]
