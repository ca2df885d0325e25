"""Every set of people that an audit describes (its units), as sets of cells.

A cell is one combination of all the sensitive values. Unit 0 is everyone; then, for each attribute or intersection,
come its groups, and its privileged and unprivileged groups pooled. An index of strata repeats those units for
each stratum.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from fairaudit.audit.result import GroupValues
from fairaudit.config.schema import Config
from fairaudit.data.columns import MISSING, Categories, find_level, require_levels
from fairaudit.errors import FairauditError, listing, quoted
from fairaudit.stats.arrays import Bools, Floats, Ints, combine_codes, pieces

EVERYONE = 0
MAX_ATTRIBUTES = 12
MAX_UNITS = 50_000
MAX_UNITS_IN_STRATA = 500_000
ALL_SUBSETS_UP_TO = 4


@dataclass
class Grouping:
    """The units of one attribute or intersection. Its arrays have one entry for each of its `groups`."""

    columns: tuple[str, ...]
    groups: Ints
    values: list[GroupValues]
    group_of_cell: Ints
    is_known: Bools
    is_privileged: Bools
    is_compared: Bools
    is_fully_named: bool
    expected_share: Floats
    possible_groups: int
    privileged_unit: int | None = None
    unprivileged_unit: int | None = None

    def shifted(self, offset: int) -> "Grouping":
        """The same groups, as the units that come `offset` later."""
        privileged, unprivileged = (unit and unit + offset for unit in (self.privileged_unit, self.unprivileged_unit))
        return replace(self, groups=self.groups + offset, privileged_unit=privileged, unprivileged_unit=unprivileged)

    @property
    def known(self) -> Ints:
        """The units of the groups in which no value is missing."""
        return self.groups[self.is_known]

    @property
    def units(self) -> list[int]:
        """All its units: the groups, then the pooled privileged and unprivileged ones if it has them."""
        combined = (self.privileged_unit, self.unprivileged_unit)
        return [*self.groups.tolist(), *(unit for unit in combined if unit is not None)]


@dataclass
class GroupIndex:
    """Which cell each row is in, and which cells each unit has. It adds rows up by unit."""

    cell_of_row: Ints
    cell_count: int
    groupings: list[Grouping] = field(default_factory=list)
    size: int = 0
    strata: int = 1
    _units: list[Ints] = field(default_factory=list)
    _cells: list[Ints] = field(default_factory=list)

    @property
    def everyone(self) -> Ints:
        """For each unit, the unit of all the people in its stratum."""
        width = self.size // self.strata
        return np.arange(self.size) // width * width

    def in_strata(self, stratum_of_row: Ints, strata: int) -> "GroupIndex":
        """The same units and groupings once for each stratum, one stratum after another."""
        if strata * self.size > MAX_UNITS_IN_STRATA:
            raise FairauditError(
                f"{strata:,} strata for {self.size:,} groups is past the limit of {MAX_UNITS_IN_STRATA:,} in all.",
                "Choose a coarser --strata, or name fewer attributes.",
            )
        cell_of_row, examples = combine_codes([stratum_of_row, self.cell_of_row], [strata, self.cell_count])
        pooled_cell, first_unit = self.cell_of_row[examples], stratum_of_row[examples].astype(np.int64) * self.size
        stacked = GroupIndex(cell_of_row, len(examples), size=strata * self.size, strata=strata)
        for units, cells in zip(self._units, self._cells, strict=True):
            unit_of_cell = np.full(self.cell_count, MISSING)
            unit_of_cell[cells] = units
            members = np.flatnonzero(unit_of_cell[pooled_cell] != MISSING)
            stacked._units.append(unit_of_cell[pooled_cell[members]] + first_unit[members])
            stacked._cells.append(members)
        groupings = [replace(each, group_of_cell=each.group_of_cell[pooled_cell]) for each in self.groupings]
        stacked.groupings = [each.shifted(start) for start in range(0, stacked.size, self.size) for each in groupings]
        return stacked

    def add_units(self, unit_of_cell: Ints, count: int) -> Ints:
        """Add `count` units. Cells that are MISSING belong to none of them."""
        cells = np.flatnonzero(unit_of_cell != MISSING)
        self._units.append(unit_of_cell[cells] + self.size)
        self._cells.append(cells)
        self.size += count
        if self.size > MAX_UNITS:
            raise FairauditError(
                f"The sensitive attributes and their intersections make over {MAX_UNITS:,} groups.",
                "Name fewer attributes, group their values, or add --no-intersections.",
            )
        return np.arange(self.size - count, self.size)

    def add_pooled_unit(self, has_cell: Bools) -> int:
        """Add one unit that pools these cells, and return its number."""
        return int(self.add_units(np.where(has_cell, 0, MISSING), 1)[0])

    def sum_cells(self, per_cell: Floats) -> Floats:
        """Add up values for each cell into totals for each unit."""
        totals = np.zeros((self.size, *per_cell.shape[1:]))
        for units, cells in zip(self._units, self._cells, strict=True):
            np.add.at(totals, units, per_cell[cells])
        return totals

    def sum_rows(self, codes: Ints, levels: int, amounts: Floats | None) -> Floats:
        """Count each unit's rows by their code, or add up their `amounts`.

        The result has a row for each unit. Its first column is for MISSING, and one for each level follows.
        """
        per_cell = np.zeros(self.cell_count * (levels + 1))
        for piece in pieces(len(codes)):
            position = self.cell_of_row[piece] * np.int64(levels + 1) + codes[piece] + 1
            per_cell += np.bincount(position, None if amounts is None else amounts[piece], len(per_cell))
        return self.sum_cells(per_cell.reshape(self.cell_count, levels + 1))

    def cells_of_units(self) -> list[Ints]:
        """The cells of each unit."""
        units, cells = np.concatenate(self._units), np.concatenate(self._cells)
        return np.split(
            cells[np.argsort(units, kind="stable")], np.cumsum(np.bincount(units, minlength=self.size))[:-1]
        )


def index_groups(attributes: dict[str, Categories], config: Config, *, intersections: bool) -> GroupIndex:
    """Find the groups of each attribute, and of their intersections if those are wanted."""
    if len(attributes) > MAX_ATTRIBUTES:
        raise FairauditError(f"An audit takes at most {MAX_ATTRIBUTES} sensitive attributes.", "Run it in parts.")
    cell_of_row, examples = combine_codes(
        [groups.codes for groups in attributes.values()], [len(groups.levels) for groups in attributes.values()]
    )
    group_index = GroupIndex(cell_of_row, len(examples))
    group_index.add_pooled_unit(np.ones(len(examples), bool))
    described = {column: _describe(column, groups.take(examples), config) for column, groups in attributes.items()}
    for columns in column_sets(list(attributes), intersections=intersections):
        group_index.groupings.append(_grouping(group_index, {column: described[column] for column in columns}))
    return group_index


def column_sets(columns: Sequence[str], *, intersections: bool) -> list[tuple[str, ...]]:
    """Each attribute, then the intersections: all of them, or with many attributes the pairs and the whole."""
    count = len(columns)
    sizes = range(1, count + 1) if count <= ALL_SUBSETS_UP_TO else (1, 2, count)
    return [chosen for size in (sizes if intersections else [1]) for chosen in combinations(columns, size)]


@dataclass
class _AttributeGroups:
    """`groups` has a code for each cell. The arrays are indexed by code, so their last entry is for MISSING."""

    groups: Categories
    privileged: Bools | None
    allowed: Bools
    expected: Floats


def _describe(column: str, groups: Categories, config: Config) -> _AttributeGroups:
    expected, groups = _expected_shares(column, groups, config.population.get(column))

    def chosen(values: Sequence[str], setting: str) -> Bools:
        is_chosen = np.zeros(len(groups.levels) + 1, bool)
        is_chosen[require_levels(groups.levels, values, column, setting)] = True
        return is_chosen

    privileged = chosen(config.privileged[column], "--privileged") if config.privileged.get(column) else None
    allowed = np.arange(len(groups.levels) + 1) < len(groups.levels)
    if narrowed := config.unprivileged.get(column):
        allowed = chosen(narrowed, "unprivileged")
        if privileged is None or (allowed & privileged).any():
            raise FairauditError(
                f"unprivileged narrows {quoted(column)}, so privileged must name other values of it.",
                "Give each side its own values.",
            )
        allowed |= privileged
    return _AttributeGroups(groups, privileged, allowed, np.append(expected, np.nan))


def _expected_shares(column: str, groups: Categories, population: dict[str, float] | None) -> tuple[Floats, Categories]:
    """Also returns the groups, with those of the population that the data lacks altogether."""
    if not population:
        return np.full(len(groups.levels), 1 / len(groups.levels)), groups
    levels = list(groups.levels)
    sizes: dict[int, float] = {}
    for name, size in population.items():
        if (code := find_level(levels, name)) is None:
            code = len(levels)
            levels.append(name)
        sizes[code] = size
    if unlisted := [level for code, level in enumerate(levels) if code not in sizes]:
        raise FairauditError(
            f"population gives no share for {listing(unlisted)} in {quoted(column)}.", "Give one for every group."
        )
    total = sum(sizes.values())
    # Shares, percentages and head counts are all welcome, but shares that miss 1 are a typing mistake.
    if total < 2 and abs(total - 1) > 0.02:
        raise FairauditError(
            f"The population shares of {quoted(column)} add up to {total:g}.", "Make them add up to 1."
        )
    return np.array([sizes[code] / total for code in range(len(levels))]), groups._replace(levels=tuple(levels))


def _grouping(group_index: GroupIndex, columns: dict[str, _AttributeGroups]) -> Grouping:
    parts = list(columns.values())
    # The missing group sorts last.
    ranks = [np.where(part.groups.codes == MISSING, len(part.groups.levels), part.groups.codes) for part in parts]
    if len(parts) == 1:
        ranks = [np.concatenate([ranks[0], np.arange(len(parts[0].groups.levels))])]  # Absent groups are shown too.
    group_of_cell, examples = combine_codes(ranks, [len(part.groups.levels) + 1 for part in parts])
    group_of_cell = group_of_cell[: group_index.cell_count]
    codes = [
        np.where(rank[examples] == len(part.groups.levels), MISSING, rank[examples])
        for part, rank in zip(parts, ranks, strict=True)
    ]
    by_part = list(zip(parts, codes, strict=True))
    is_known = np.all([code != MISSING for code in codes], axis=0)
    named = [part.privileged[code] for part, code in by_part if part.privileged is not None]
    grouping = Grouping(
        columns=tuple(columns),
        groups=group_index.add_units(group_of_cell, len(examples)),
        values=[
            {column: part.groups.name(code[i]) for column, (part, code) in zip(columns, by_part, strict=True)}
            for i in range(len(examples))
        ],
        group_of_cell=group_of_cell,
        is_known=is_known,
        is_privileged=np.all([is_known, *named], axis=0) & bool(named),
        is_compared=np.all([part.allowed[code] for part, code in by_part], axis=0),
        is_fully_named=len(named) == len(parts),
        expected_share=np.prod([part.expected[code] for part, code in by_part], axis=0),
        possible_groups=math.prod(len(part.groups.levels) for part in parts),
    )
    if grouping.is_fully_named:
        grouping.unprivileged_unit = group_index.add_pooled_unit(
            (grouping.is_compared & ~grouping.is_privileged)[group_of_cell]
        )
        if grouping.is_privileged.sum() > 1:
            grouping.privileged_unit = group_index.add_pooled_unit(grouping.is_privileged[group_of_cell])
    return grouping
