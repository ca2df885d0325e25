"""Makes the rows of any generator keep the constraints of the training rows."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from fairaudit.stats.arrays import Bools, Floats, Ints
from fairaudit.synthesis.constraints.dependencies import Dependency
from fairaudit.synthesis.constraints.derivation import SOURCE, Derivation
from fairaudit.synthesis.constraints.discovery import Found
from fairaudit.synthesis.constraints.equations import Equation
from fairaudit.synthesis.constraints.evidence import Constraint, Values
from fairaudit.synthesis.protocol import Buckets, Donors, Generator, GeneratorInput

# Rounds in which the columns of each broken constraint get one donor, before all the columns linked to it do.
LOCAL_REPAIRS = 3
MAX_REDRAWS = 3


class RowConstraints:
    """The constraints of some training rows, whose exact `values` are given.

    Attributes:
        listed: The constraints to report: all but those that follow from the others.
        kept: Those of them that are not turned off.
    """

    def __init__(
        self,
        found: Sequence[Found],
        generator_input: GeneratorInput,
        values: Values,
        is_writable: Callable[[int], bool],
    ) -> None:
        self.generator_input, self.real = generator_input, values
        enabled = [each.constraint for each in found if each.is_enabled]
        self.derivation = Derivation(enabled, values, generator_input.fixed, is_writable)
        self.listed = [
            each
            for each in found
            if each.is_added or each.exceptions or not self.derivation.is_implied(each.constraint, enabled)
        ]
        self.kept = [each.constraint for each in self.listed if each.is_enabled]

    def values_of(self, donors: Donors) -> Values:
        """The values of the new rows. A computed column keeps its donor's value if that is empty or of like terms."""

        @cache
        def values(column: int) -> Floats:
            drawn, equation = self.real(column)[donors[:, column]], self.derivation.equations.get(column)
            if equation is None:
                return drawn
            computed, own_terms = equation.computed(values), lambda i: self.real(i)[donors[:, column]]
            is_own = (equation.unrounded(own_terms) == equation.unrounded(values)) & ~self._is_exception[column][
                donors[:, column]
            ]
            return np.where(is_own | np.isnan(drawn + computed), drawn, computed)

        return values

    def computed(self, donors: Donors) -> dict[int, Floats]:
        """For each computed column, the values of the new rows that are not their donors', and NaN for the others."""
        values = self.values_of(donors)
        return {
            column: np.where(values(column) != self.real(column)[donors[:, column]], values(column), np.nan)
            for column in self.derivation.equations
        }

    def count_broken(self, values: Values, rows: int, *, kept_only: bool) -> Ints:
        """How many constraints each of so many rows breaks."""
        constraints = self.kept if kept_only else [each.constraint for each in self.listed]
        return sum((each.broken(values).astype(int) for each in constraints), np.zeros(rows, int))

    def repair(self, donors: Donors, rng: np.random.Generator) -> None:
        """Change the donors until every row keeps every constraint."""
        self._derive(donors)
        rows = np.flatnonzero(self._any_broken(donors))
        for attempt in range(LOCAL_REPAIRS + 1):
            if not len(rows):
                break
            part = donors[rows]
            if attempt < LOCAL_REPAIRS:
                self._repair_each(part)
            else:
                self._repair_linked(part, rng)
            donors[rows] = part
            rows = rows[self._any_broken(part)]

    def _derive(self, donors: Donors) -> None:
        """Give a dependent column its determinant's donor, and a computed one the donor with the nearest value."""
        for column in self.derivation.in_order():
            if column in self.derivation.determinants:
                donors[:, column] = donors[:, self.derivation.determinants[column]]
                continue
            wanted, (distinct, first_rows) = self.values_of(donors)(column), self._distinct[column]
            is_new = ~np.isnan(wanted) & (wanted != self.real(column)[donors[:, column]])
            donors[is_new, column] = first_rows[np.searchsorted((distinct[1:] + distinct[:-1]) / 2, wanted[is_new])]

    @cached_property
    def _is_exception(self) -> dict[int, Bools]:
        """For each computed column, the real rows that break an equation which it is in."""
        equations = [each for each in self.kept if isinstance(each, Equation)]
        return {
            column: np.any([each.broken(self.real) for each in equations if column in each.columns], axis=0)
            for column in self.derivation.equations
        }

    @cached_property
    def _distinct(self) -> dict[int, tuple[Floats, Ints]]:
        """Each computed column's sorted values, with a row that has each."""
        found = {column: np.unique(self.real(column), return_index=True) for column in self.derivation.equations}
        return {column: (each[~np.isnan(each)], rows[~np.isnan(each)]) for column, (each, rows) in found.items()}

    def _broken(self, constraint: Constraint, values: Values) -> Bools:
        """Which rows break it, or have a computed value in it that cannot be trusted."""
        is_broken = constraint.broken(values)
        for column in self._distinct.keys() & set(constraint.columns):
            distinct = self._distinct[column][0]
            is_broken |= (values(column) < distinct[0]) | (values(column) > distinct[-1])
        if isinstance(constraint, Dependency) and constraint.determinant in self._distinct:
            is_broken |= constraint.is_unsure(values)
        return is_broken

    def _any_broken(self, donors: Donors) -> Bools:
        values, is_broken = self.values_of(donors), np.zeros(len(donors), bool)
        for constraint in self.kept:
            is_broken |= self._broken(constraint, values)
        return is_broken

    def _repair_each(self, donors: Donors) -> None:
        """Give the columns of each broken constraint the donor of the first of them. A real row keeps them all."""
        values = self.values_of(donors.copy())
        for constraint in self.kept:
            rows = np.flatnonzero(self._broken(constraint, values))
            columns = self.derivation.lineage(constraint.columns)
            first = next(column for column in columns if column not in self.derivation.equations)
            donors[rows[:, None], columns] = donors[rows, first, None]
        self._derive(donors)

    def _repair_linked(self, donors: Donors, rng: np.random.Generator) -> None:
        """Take all the columns that constraints link to a broken one from one real row of the cell that breaks none."""
        linked = DisjointSet(range(donors.shape[1]))
        lineages = [self.derivation.lineage(constraint.columns) for constraint in self.kept]
        for columns in lineages:
            for column in columns:
                linked.merge(columns[0], column)
        values, cells = self.values_of(donors.copy()), self.generator_input.cells[donors[:, SOURCE]]
        real_rows = self._faultless_rows.draw(cells, rng)
        for constraint, columns in zip(self.kept, lineages, strict=True):
            rows = np.flatnonzero(self._broken(constraint, values))
            donors[np.ix_(rows, sorted(linked.subset(columns[0])))] = real_rows[rows, None]
        self._derive(donors)

    @cached_property
    def _faultless_rows(self) -> Buckets:
        """The real rows that keep every constraint, by cell. A cell that has none has all its rows."""
        cells = self.generator_input.cells
        is_faultless = self.count_broken(self.real, len(cells), kept_only=True) == 0
        rows = np.flatnonzero(is_faultless | ~np.isin(cells, cells[is_faultless]))
        return Buckets(cells[rows], rows)


class ConstrainedGenerator:
    """Another generator, whose rows are repaired so that they keep the constraints."""

    def __init__(self, generator: Generator, constraints: RowConstraints) -> None:
        self.generator, self.constraints = generator, constraints

    def draw(self, cells: Ints, rng: np.random.Generator) -> Donors:
        """The donors of one new row for each of these cells. A row that its repair has made a copy is drawn again."""
        donors, rows = self._draw_repaired(cells, rng)
        for _ in range(MAX_REDRAWS):
            if not len(rows):
                break
            donors[rows], copies = self._draw_repaired(cells[rows], rng)
            rows = rows[copies]
        return donors

    def _draw_repaired(self, cells: Ints, rng: np.random.Generator) -> tuple[Donors, Ints]:
        """The repaired rows, and the positions of those that the repair has made equal to a single person's."""
        drawn = self.generator.draw(cells, rng)
        if not self.constraints.kept:
            return drawn, np.empty(0, int)
        donors = drawn.copy(order="K")
        self.constraints.repair(donors, rng)
        changed = np.flatnonzero((donors != drawn).any(axis=1))
        return donors, changed[self.constraints.generator_input.copies_one_row(donors[changed])]
