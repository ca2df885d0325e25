"""Sums and products among columns, which hold up to rounding."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np

from fairaudit.config.entries import ConstraintKind
from fairaudit.stats.arrays import Bools, Floats
from fairaudit.synthesis.constraints.evidence import MAX_EXCEPTIONS, Values, is_beyond_chance

MAX_DECIMALS = 6
# Arithmetic, and the 15 digits that a spreadsheet keeps, leave an error of this share of a value. A column with no
# decimal unit may come from single precision.
EXACT_ERROR, SINGLE_ERROR = 1e-12, 1e-6
# Coefficients are read as the nearest fractions with these denominators, the simplest first.
DENOMINATORS = (1, 12, 100, 1500, 10_000)
MAX_EXPONENT = 2
# A result is rounded to the nearest unit, down, or up. The last stops short, so that a whole unit stays as it is.
ROUNDINGS = (0.0, -0.5, 0.5 - 1e-8)


class Equation(NamedTuple):
    """The column `result` is a sum of `terms` with these `weights` plus the `constant`, or a product of them.

    In a product the weights are exponents, and the constant is a factor.

    Attributes:
        unit: What the result is rounded to, or 0 if it is not.
        rounding: The part of a unit that is added before rounding to the nearest.
        tolerance: How far the result may be from that.
        is_empty_zero: Whether an empty term counts as 0. Otherwise a row that has one breaks nothing.
    """

    result: int
    terms: tuple[int, ...]
    weights: tuple[float, ...]
    constant: float
    is_product: bool
    unit: float = 0
    rounding: float = 0
    tolerance: float = 0
    is_empty_zero: bool = False

    @property
    def kind(self) -> ConstraintKind:
        """Its kind, as a config and a report name it."""
        return "product" if self.is_product else "sum"

    @property
    def columns(self) -> tuple[int, ...]:
        """The result, and then the terms."""
        return self.result, *self.terms

    def unrounded(self, values: Values) -> Floats:
        """What the terms come to in each row. It is NaN where a term is empty or a divisor is 0."""
        terms = [np.nan_to_num(values(i)) if self.is_empty_zero else values(i) for i in self.terms]
        total = np.full(len(terms[0]), self.constant, float)
        with np.errstate(all="ignore"):
            for term, weight in zip(terms, self.weights, strict=True):
                total = total * term**weight if self.is_product else total + weight * term
        return np.where(np.isfinite(total), total, np.nan)

    def computed(self, values: Values) -> Floats:
        """The result that each row should have."""
        exact = self.unrounded(values)
        if not self.unit:
            return exact
        return np.round(np.floor(exact / self.unit + 0.5 + self.rounding + 1e-9) * self.unit, MAX_DECIMALS) + 0.0

    def broken(self, values: Values) -> Bools:
        """Which rows have another result than their terms give."""
        result = values(self.result)
        size = np.abs(result)
        for i, weight in () if self.is_product else zip(self.terms, self.weights, strict=True):
            size = np.fmax(size, np.abs(weight * values(i)))
        allowed = self.tolerance + size * (EXACT_ERROR if self.unit else SINGLE_ERROR)
        return np.abs(result - self.unrounded(values) - self.rounding * self.unit) > allowed

    def solved_for(self, column: int, unit: float) -> "Equation":
        """The same equation with one of its terms as the result, which is rounded to the nearest `unit`."""
        weight_of = dict(zip(self.terms, self.weights, strict=True)) | {self.result: -1.0}
        own = weight_of.pop(column)
        constant = self.constant ** (-1 / own) if self.is_product else -self.constant / own
        weights = tuple(-weight / own for weight in weight_of.values())
        return Equation(
            column, tuple(weight_of), weights, constant, self.is_product, unit, is_empty_zero=self.is_empty_zero
        )


def unit_of(values: Floats) -> float:
    """The largest step, such as 0.01 or 500, of which all the values are multiples; or 0 if they have none."""
    known = values[~np.isnan(values)]
    for decimals in range(MAX_DECIMALS + 1):
        scaled = known * 10**decimals
        if np.abs(scaled).max(initial=0) > 2**50:
            break
        if (np.abs(scaled - np.round(scaled)) <= 1e-6 + 1e-14 * np.abs(scaled)).all():
            return int(np.gcd.reduce(np.round(scaled).astype(np.int64), initial=0)) / 10**decimals
    return 0


def exact_equation(weight_of: dict[int, float], values: Values, tests: float, *, is_product: bool) -> Equation | None:
    """The equation behind a fitted relation, if there is one that the rows keep up to rounding.

    The relation says that these columns, or in a product their logarithms, add up to a constant with these weights.
    """
    units = {column: unit_of(values(column)) for column in weight_of}

    def preference(column: int) -> tuple[bool, float]:
        """A total stands alone on its side. Otherwise the finest column is first, as its rounding binds the most."""
        is_alone = sum(weight * weight_of[column] > 0 for weight in weight_of.values()) == 1
        scale = np.nanmean(np.abs(values(column))) if is_product else 1 / abs(weight_of[column])
        return not is_alone, units[column] / scale

    for allows_rounded_terms in (False, True):
        for result in sorted(weight_of, key=preference):
            terms = tuple(column for column in weight_of if column != result)
            fitted = [-weight_of[column] / weight_of[result] for column in terms]
            for form in _simplified(Equation(result, terms, tuple(fitted), 0, is_product, units[result]), values):
                slack = sum(units[i] for i in terms) / 2 if allows_rounded_terms else 0
                if slack and (is_product or any(abs(weight) != 1 for weight in form.weights)):
                    continue
                if (found := with_rounding(form, values, slack)) and _is_informative(found, values, tests):
                    return found
    return None


def _simplified(fitted: Equation, values: Values) -> Iterator[Equation]:
    """The equation with ever less simple numbers in place of the fitted ones."""
    if fitted.is_product:
        exponents = tuple(float(round(weight)) for weight in fitted.weights)
        if all(0 < abs(exponent) <= MAX_EXPONENT for exponent in exponents):
            plain = fitted._replace(weights=exponents, constant=1)
            results, products = values(plain.result), plain.unrounded(values)
            if (is_usable := (results > 0) & (products > 0)).any():
                unrounded = (results[is_usable] - rounding * plain.unit for rounding in ROUNDINGS)
                factors = [_fractions([float(np.median(each / products[is_usable]))]) for each in unrounded]
                simplest_first = dict.fromkeys(filter(None, chain(*zip_longest(*factors))))
                yield from (plain._replace(constant=factor) for (factor,) in simplest_first)
        return
    for weights in _fractions(fitted.weights):
        plain = fitted._replace(weights=weights)
        differences = values(plain.result) - plain._replace(is_empty_zero=True).unrounded(values)
        complete = values(plain.result) - plain.unrounded(values)
        constant = float(np.nanmedian(differences if np.isnan(complete).all() else complete))
        if abs(constant) <= plain.unit or not plain.unit:
            yield plain
        if rounded := round(constant / plain.unit) * plain.unit if plain.unit else 0:
            yield plain._replace(constant=round(rounded, MAX_DECIMALS))
        if constant:
            yield plain._replace(constant=round(constant, MAX_DECIMALS))


def _fractions(numbers: Sequence[float]) -> Iterator[tuple[float, ...]]:
    """The numbers as ever finer fractions, and at last as they are. A small one is the reciprocal of a fraction."""

    def nearest(number: float, denominator: int) -> float:
        simple = Fraction(number).limit_denominator(denominator)
        if abs(number) < 0.1 and abs(simple - number) > 1e-4 * abs(number):
            return float(1 / Fraction(1 / number).limit_denominator(denominator))
        return float(simple)

    simpler = [tuple(nearest(number, denominator) for number in numbers) for denominator in DENOMINATORS]
    return (each for each in dict.fromkeys([*simpler, tuple(numbers)]) if np.allclose(each, numbers, rtol=0.05, atol=0))


def with_rounding(equation: Equation, values: Values, slack: float = 0) -> Equation | None:
    """The equation with the rounding under which the rows keep it, if any. `slack` is for terms that are rounded."""
    half_unit = equation.unit * (0.5 + 1e-7)
    # An equation that is exact must stay so, however round its result happens to be.
    tightest_first = [(0.0, 0.0), *((rounding, half_unit) for rounding in ROUNDINGS if equation.unit)]
    for rounding, tolerance in [(0.0, half_unit + slack)] if slack else tightest_first:
        rounded = equation._replace(rounding=rounding, tolerance=tolerance)
        forms = [rounded] if rounded.is_product else [rounded._replace(is_empty_zero=True), rounded]
        for form in forms:
            judged = np.count_nonzero(~np.isnan(values(form.result) + form.unrounded(values)))
            if judged and form.broken(values).sum() <= MAX_EXCEPTIONS * judged:
                return form
    return None


def _is_informative(equation: Equation, values: Values, tests: float) -> bool:
    """Whether the rows break the equation once its result is shuffled, and at least some once any term is."""

    def broken_without(column: int) -> int:
        shuffled, is_filled = values(column).copy(), ~np.isnan(values(column))
        shuffled[is_filled] = np.roll(shuffled[is_filled], 1)
        return int(equation.broken(lambda i: shuffled if i == column else values(i)).sum())

    exceptions, rows = int(equation.broken(values).sum()), len(values(equation.result))
    # Each fitted number could make one more row fit.
    expected = broken_without(equation.result) - len(equation.columns)
    is_rule = bool(is_beyond_chance(expected, exceptions, rows, tests)) if expected > 0 else False
    return is_rule and all(broken_without(term) > exceptions for term in equation.terms)
