"""Logistic regression by Newton's method, with odds ratios and average marginal effects between groups."""

import numpy as np

from fairaudit.stats.arrays import Bools, Floats, divide
from fairaudit.stats.design import Design, Information, variances

MAX_STEPS = 200
MAX_HALVINGS = 60
CONVERGED = 1e-7
# A row whose other outcome is less likely than this tells nothing more, and gets no weight in the next step.
CERTAIN = 1e-9
NEARLY_CERTAIN = 1e-4


def _expit(logits: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-logits))


class LogisticFit:
    """A fit of a yes-or-no outcome. The design's first factor holds the groups.

    Each row stands for `people` people, who each have this survey `weight`. With weights, the covariance is the
    sandwich estimate. Rows that the terms predict without error (separation) end up with no weight, which is the limit
    of the likelihood; what only those rows could determine is then not estimable, and the rest is unharmed.
    """

    def __init__(self, design: Design, is_favorable: Bools, people: Floats, weight: Floats | None) -> None:
        self.design, self.sign = design, np.where(is_favorable, 1.0, -1.0)
        self.groups = design.factors[0].levels
        if weight is not None:
            weight = weight * np.nan_to_num(divide(people.sum(), people @ weight))
        self.mass = people if weight is None else people * weight
        self.people, self.selected = (design.sums(each)[: self.groups] for each in (people, people * is_favorable))
        self.fitted_mass = self._without_uniform_levels(is_favorable)
        self.coefficients = np.zeros(design.terms)
        self.has_converged = self._maximize()
        self.covariance = self.information.inverse
        if weight is not None:
            meat = design.gram(self.fitted_mass * weight * self.miss**2)
            self.covariance = self.covariance @ meat @ self.covariance

    def _without_uniform_levels(self, is_favorable: Bools) -> Floats:
        """Levels with one outcome are the common kind of separation. To find them by counting saves many steps."""
        mass, design = self.mass, self.design
        while True:
            is_uniform = (design.sums(mass * is_favorable) > 0) != (design.sums(mass * ~is_favorable) > 0)
            is_uniform[design.starts[-1] :] = False
            if not is_uniform.any():
                return mass
            mass = np.where(design.times(is_uniform.astype(float)) > 0, 0, mass)

    def _maximize(self) -> bool:
        """`margin` is each row's log odds of its own outcome, and `miss` its chance of the other."""
        design, mass = self.design, self.fitted_mass
        margin = np.zeros(len(mass))
        loss = self._loss(margin)
        for _ in range(MAX_STEPS):
            self.miss = _expit(-margin)
            pull = np.where(self.miss > CERTAIN, mass * self.miss, 0)
            self.information = Information(design.gram(pull * (1 - self.miss)))
            step = self.information.inverse @ design.sums(pull * self.sign)
            change = design.times(step) * self.sign
            if np.abs(change).max(where=pull > 0, initial=0) < CONVERGED:
                self.coefficients += step
                return True
            for _ in range(MAX_HALVINGS):
                if (new_loss := self._loss(margin + change)) <= loss + 1e-12 * (loss + 1):
                    break
                step, change = step / 2, change / 2
            else:
                return False
            self.coefficients, margin, loss = self.coefficients + step, margin + change, new_loss
        return False

    def _loss(self, margin: Floats) -> float:
        return float(self.fitted_mass @ (np.log1p(np.exp(-np.abs(margin))) - np.minimum(margin, 0)))

    def estimates(self, contrasts: Floats) -> tuple[Floats, Floats]:
        """These combinations of the coefficients, with NaN for those that are not estimable, and their variances."""
        is_defined = self.information.is_estimable(contrasts) & self.has_converged
        values = contrasts @ self.coefficients
        values[np.abs(values) < 1e-12] = 0  # Rounding error is no finding.
        return np.where(is_defined, values, np.nan), variances(contrasts, self.covariance)

    def _against(self, reference: int) -> Floats:
        contrasts = np.eye(self.groups, self.design.terms)
        contrasts[:, reference] -= 1
        return contrasts

    def log_odds_ratios(self, reference: int) -> tuple[Floats, Floats]:
        """Each group's coefficient less the reference's, and its variance."""
        values, variance = self.estimates(self._against(reference))
        is_mixed = (self.selected > 0) & (self.selected < self.people)
        return np.where(is_mixed & is_mixed[reference], values, np.nan), variance

    def marginal_effects(self, reference: int) -> tuple[Floats, Floats]:
        """The mean chance if everyone were in each group, less that if in the reference; with the delta variance.

        Someone whose controls settle the outcome adds a difference of 0. Someone whose controls tell nothing of
        their chance as a member of the reference is left out of the mean.
        """
        design, shifts = self.design, self.log_odds_ratios(reference)[0]

        def as_reference(coefficients: Floats) -> Floats:
            return design.times(np.where(np.arange(design.terms) < self.groups, coefficients[reference], coefficients))

        is_known = np.abs(as_reference(self.information.unseen_direction())) < 1e-6
        is_settled = (self.fitted_mass == 0) | (self.miss < NEARLY_CERTAIN)
        shares = np.nan_to_num(divide(self.mass * is_known, self.mass @ (is_known | is_settled)))
        logits = as_reference(self.coefficients)
        rates, gradients = np.full(self.groups, np.nan), np.zeros((self.groups, design.terms))
        for group in np.flatnonzero(~np.isnan(shifts)):
            chance = _expit(logits + shifts[group])
            slopes = shares * chance * (1 - chance)
            rates[group] = shares @ chance
            gradients[group, self.groups :] = design.sums(slopes)[self.groups :]
            gradients[group, group] = slopes.sum()
        return rates - rates[reference], variances(gradients - gradients[reference], self.covariance)

    def overlap(self, reference: int) -> Floats:
        """The unscaled least squares variance of each gap without the controls, over that with them."""
        gram, contrasts = self.design.gram(self.mass), self._against(reference)
        information, sizes = Information(gram), np.diag(gram)[: self.groups]
        without = divide(1, sizes) + divide(1, sizes[reference])
        share = np.minimum(divide(without, variances(contrasts, information.inverse)), 1)
        share[reference] = 1
        return np.where(np.isnan(without), np.nan, np.where(information.is_estimable(contrasts), share, 0))
