"""Walks the rows of each unit, for the figures that counts alone do not give."""

from collections.abc import Iterator

import numpy as np

from fairaudit.audit.study import Study, row_masses
from fairaudit.stats.arrays import Bools, Floats, Ints
from fairaudit.stats.distribution import Distribution

# Up to this many units, a mask for each costs less than sorting the rows by cell.
FEW_UNITS = 64

Selection = Ints | Bools


def rows_of_units(study: Study, usable: Bools) -> Iterator[Selection]:
    """For each unit in turn, its rows among the usable ones."""
    layout = study.layout
    if layout.size <= FEW_UNITS:
        cell_of_row = layout.cell_of_row.astype(np.min_scalar_type(layout.cell_count))
        for cells in layout.cells_of_units():
            yield np.isin(np.arange(layout.cell_count), cells)[cell_of_row] & usable
        return
    rows = np.flatnonzero(usable)
    cell_of_row = layout.cell_of_row[rows].astype(np.min_scalar_type(layout.cell_count))
    ends = np.cumsum(np.bincount(cell_of_row, minlength=layout.cell_count))
    by_cell = np.split(rows[np.argsort(cell_of_row, kind="stable")], ends[:-1])
    for cells in layout.cells_of_units():
        yield np.concatenate([rows[:0], *(by_cell[cell] for cell in cells)])


def distributions(study: Study, values: Floats, usable: Bools) -> Iterator[Distribution]:
    """For each unit in turn, the distribution of its usable values."""
    masses = row_masses(study.observations)
    weights = masses[1:] or masses
    for rows in rows_of_units(study, usable & ~np.isnan(values)):
        yield Distribution(values[rows], *(None if mass is None else mass[rows] for mass in weights))
