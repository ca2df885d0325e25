"""Decides which columns are drawn, and which follow from others, and so which constraints hold by construction."""

from collections.abc import Callable, Sequence

import numpy as np

from fairaudit.synthesis.constraints.dependencies import Dependency
from fairaudit.synthesis.constraints.equations import Equation, unit_of
from fairaudit.synthesis.constraints.evidence import MAX_EXCEPTIONS, Constraint, Values
from fairaudit.synthesis.constraints.orders import Order

# The columns that decide a row's cell share the donor of the first.
SOURCE = 0
TRIED_ROWS = 10_000


class Derivation:
    """How the columns of a new row follow from each other.

    Attributes:
        determinants: For a column that takes another's donor, that other column.
        equations: For a column that is computed, its equation.
    """

    def __init__(
        self, constraints: Sequence[Constraint], values: Values, fixed: int, is_writable: Callable[[int], bool]
    ) -> None:
        self.fixed, self.values = fixed, values
        self.determinants = dict.fromkeys(range(1, fixed), SOURCE)
        self.equations: dict[int, Equation] = {}
        self._used: list[Constraint] = []
        # The coarsest determinant is the most direct one: a town's state, and not a zip code's.
        for each in sorted((each for each in constraints if isinstance(each, Dependency)), key=lambda d: len(d.keys)):
            if self._is_free(each.dependent) and each.dependent not in self._ancestors(each.determinant):
                self.determinants[each.dependent] = each.determinant
                self._used.append(each)
        for equation in (each for each in constraints if isinstance(each, Equation)):
            if not self._share_donor(equation.columns):
                self._compute_one_column(equation, is_writable)

    def _compute_one_column(self, equation: Equation, is_writable: Callable[[int], bool]) -> None:
        """Its result if possible. Otherwise the term with the most values, whose new ones will look the most usual."""
        terms = sorted(equation.terms, key=lambda i: -len(np.unique(self.values(i)[:TRIED_ROWS])))
        for column in (equation.result, *terms):
            others = set(equation.columns) - {column}
            if self._is_free(column) and is_writable(column) and all(column not in self._ancestors(i) for i in others):
                is_result = column == equation.result
                solved = equation if is_result else equation.solved_for(column, unit_of(self.values(column)))
                if self._is_fine_enough(solved, equation):
                    self.equations[column] = solved
                    return

    def _is_fine_enough(self, solved: Equation, equation: Equation) -> bool:
        """Whether its rounded result keeps the equation for new terms. A round price cannot be loan plus deposit."""
        mixed = {i: np.roll(self.values(i)[:TRIED_ROWS], i) for i in solved.terms}
        mixed[solved.result] = solved.computed(mixed.__getitem__)
        return bool(equation.broken(mixed.__getitem__).mean() <= MAX_EXCEPTIONS)

    def _is_free(self, column: int) -> bool:
        return column >= self.fixed and column not in self.determinants and column not in self.equations

    def parents(self, column: int) -> tuple[int, ...]:
        """The columns that this one follows from directly."""
        if column in self.determinants:
            return (self.determinants[column],)
        return self.equations[column].terms if column in self.equations else ()

    def _ancestors(self, column: int) -> set[int]:
        return {column}.union(*map(self._ancestors, self.parents(column)))

    def in_order(self) -> list[int]:
        """The columns that follow from others, each after those."""
        return sorted([*self.determinants, *self.equations], key=lambda column: len(self._ancestors(column)))

    def lineage(self, columns: Sequence[int]) -> list[int]:
        """The columns whose donors settle these: the drawn ones behind them, and any computed ones on the way."""
        return sorted(set().union(*map(self._ancestors, columns)) - set(self.determinants))

    def _donor_of(self, column: int) -> int:
        return self._donor_of(self.determinants[column]) if column in self.determinants else column

    def _share_donor(self, columns: Sequence[int]) -> bool:
        return len(set(map(self._donor_of, columns))) == 1

    def is_implied(self, constraint: Constraint, constraints: Sequence[Constraint]) -> bool:
        """Whether a row keeps it anyway, if it keeps the other `constraints`."""
        if any(constraint is each for each in self._used):
            return False
        if self._share_donor(constraint.columns) and self._donor_of(constraint.columns[0]) not in self.equations:
            return True
        if not isinstance(constraint, Order):
            return False
        return self._is_part_of_total(constraint) or self._is_chained(constraint, constraints)

    def _is_part_of_total(self, order: Order) -> bool:
        """Whether the higher column is computed as the lower plus terms that are never negative."""
        total = self.equations.get(order.higher)
        if total is None or total.is_product or order.lower not in total.terms or order.gap or order.is_strict:
            return False
        terms = np.array([self.values(term) for term in total.terms])
        is_plain = total.constant == 0 and set(total.weights) == {1} and not (terms < 0).any()
        return is_plain and (total.is_empty_zero or not np.isnan(terms).any())

    def _is_chained(self, order: Order, constraints: Sequence[Constraint]) -> bool:
        """Whether two other orders give it, through a column that is never empty."""
        orders = [each for each in constraints if isinstance(each, Order)]
        above = {each.higher: each for each in orders if each.lower == order.lower}
        chains = ((above[each.lower], each) for each in orders if each.higher == order.higher and each.lower in above)
        return any(
            (first.gap + second.gap, first.is_strict or second.is_strict) >= (order.gap, order.is_strict)
            and not np.isnan(self.values(first.higher)).any()
            for first, second in chains
        )
