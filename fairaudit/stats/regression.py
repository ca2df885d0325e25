"""Least squares with an effect for each group, and HC3 variances for the gaps between those effects."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from fairaudit.stats.arrays import Bools, Floats, Ints, divide
from fairaudit.stats.design import variances

TOLERANCE = 1e-9


class RegressionChunk(NamedTuple):
    """Some of the rows of a regression. The columns of `values` are the controls, and then the outcomes.

    Each row stands for `people` people, who each have this `weight`; `scatter` is their variance in each outcome.
    """

    groups: Ints
    values: Floats
    people: Floats
    weight: Floats
    scatter: Floats


class GroupEffects:
    """Weighted least squares fits of some outcomes, each on the groups and the controls.

    The groups' means are absorbed, so a thousand groups cost no more than two. `chunks` is walked three times.
    """

    def __init__(
        self, chunks: Callable[[], Iterator[RegressionChunk]], groups: int, controls: int, outcomes: int
    ) -> None:
        self.groups, self.controls, width = groups, controls, controls + outcomes
        self.people, self.weighted_count, sums = np.zeros(groups), np.zeros(groups), np.zeros((groups, width))
        for chunk in chunks():
            row_weights = chunk.people * chunk.weight
            self.people += np.bincount(chunk.groups, chunk.people, groups)
            self.weighted_count += np.bincount(chunk.groups, row_weights, groups)
            sums += self._by_group(chunk, chunk.values, row_weights)
        means = np.nan_to_num(divide(sums, self.weighted_count[:, None]))
        self.means, self.outcome_means = means[:, :controls], means[:, controls:]
        moments, scatter = np.zeros((width, width)), np.zeros(outcomes)
        for chunk in chunks():
            centred = chunk.values - means[chunk.groups]
            moments += centred.T @ (centred * (chunk.people * chunk.weight)[:, None])
            scatter += (chunk.people * chunk.weight) @ chunk.scatter
        self._solve(moments[:controls, :controls], moments[:controls, controls:], np.diag(moments)[controls:] + scatter)
        self.own, self.cross = np.zeros((outcomes, groups)), np.zeros((outcomes, groups, controls))
        self.meat = np.zeros((outcomes, controls, controls))
        for chunk in chunks():
            self._add_residuals(chunk, chunk.values - means[chunk.groups])

    def _by_group(self, chunk: RegressionChunk, values: Floats, weights: Floats) -> Floats:
        from scipy.sparse import csc_array

        rows = len(values)
        return csc_array((weights, chunk.groups, np.arange(rows + 1)), (self.groups, rows)) @ values

    def _solve(self, gram: Floats, products: Floats, squares: Floats) -> None:
        # Scaled first, so that a control in millions does not make one in tenths look like rounding error.
        self.scale = np.sqrt(np.diag(gram) + TOLERANCE * self.weighted_count @ self.means**2 + 1e-300)
        values, vectors = np.linalg.eigh(gram / np.outer(self.scale, self.scale))
        kept = values > TOLERANCE
        self.unseen = vectors[:, ~kept]
        self.rank = int(kept.sum())
        self.inverse = (vectors[:, kept] / values[kept]) @ vectors[:, kept].T / np.outer(self.scale, self.scale)
        # A control that is 0 for everyone has a tiny scale, which would blow up the vectors' rounding error.
        self.inverse *= np.outer(np.diag(gram) > 0, np.diag(gram) > 0)
        self.slopes = self.inverse @ products
        self.spare = self.people.sum() - np.count_nonzero(self.people) - self.rank
        unexplained = np.maximum(squares - (self.slopes * products).sum(0), 0)
        self.typical_error = np.sqrt(
            divide(unexplained * self.people.sum(), self.weighted_count.sum() * max(self.spare, 0))
        )

    def _add_residuals(self, chunk: RegressionChunk, centred: Floats) -> None:
        controls = np.ascontiguousarray(centred[:, : self.controls])
        share = np.nan_to_num(divide(1, self.weighted_count))[chunk.groups]
        leverage = chunk.weight * (share + np.einsum("ij,ij->i", controls @ self.inverse, controls))
        errors = np.sqrt((centred[:, self.controls :] - controls @ self.slopes) ** 2 + chunk.scatter)
        for outcome, error in enumerate(errors.T):
            # A row that is fitted exactly shows no error of its own, yet a gap may rest on nothing but such rows.
            inflated = np.where(leverage < 1 - 1e-8, divide(error, 1 - leverage), self.typical_error[outcome])
            squares = chunk.people * (chunk.weight * inflated) ** 2
            self.own[outcome] += np.bincount(chunk.groups, squares * share**2, self.groups)
            self.cross[outcome] += self._by_group(chunk, controls, squares * share)
            self.meat[outcome] += controls.T @ (controls * squares[:, None])

    def gaps(self, reference: int, outcome: int) -> tuple[Floats, Floats, Floats]:
        """Each group's effect less the reference's, its variance and its degrees of freedom.

        The gap is NaN where the controls alone tell the group from the reference.
        """
        apart, means = self.means - self.means[reference], self.outcome_means[:, outcome]
        own, cross, meat = self.own[outcome], self.cross[outcome], self.meat[outcome]
        lever, both = apart @ self.inverse, own + own[reference]
        variance = both - 2 * (lever * (cross - cross[reference])).sum(1) + (lever @ meat * lever).sum(1)
        is_defined = self._is_separable(apart) & self._has_enough(reference)
        parts = divide(own**2, np.maximum(self.people - 1, 0))
        degrees = np.minimum(divide(both**2, parts + parts[reference]), self.spare)
        gap = np.where(is_defined, means - means[reference] - apart @ self.slopes[:, outcome], np.nan)
        gap[np.abs(gap) < 1e-12 * np.abs(means).max()] = 0  # Rounding error is no finding.
        return gap, np.maximum(variance, 0), np.where(degrees > 0, degrees, np.nan)

    def slope_estimates(self, contrasts: Floats, outcome: int) -> tuple[Floats, Floats]:
        """These combinations of the controls' slopes, with NaN where controls are collinear, and their errors."""
        scaled = contrasts / self.scale
        is_estimable = np.abs(scaled @ self.unseen).sum(1) < 1e-5 * np.abs(scaled).sum(1)
        error = np.sqrt(variances(contrasts @ self.inverse, self.meat[outcome]))
        return np.where(is_estimable, contrasts @ self.slopes[:, outcome], np.nan), error

    def overlap(self, reference: int) -> Floats:
        """The unscaled variance of each gap without the controls, over that with them.

        It is 0 where the controls alone tell the group from the reference.
        """
        apart = self.means - self.means[reference]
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
