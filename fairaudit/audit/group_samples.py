"""Walks the rows of each unit, for the figures that counts alone do not give."""

from collections.abc import Iterator

import numpy as np

from fairaudit.audit.group_stats import GroupStats, row_weight_sums
from fairaudit.stats.arrays import Bools, Floats, Ints, pieces
from fairaudit.stats.distribution import Distribution
from fairaudit.stats.means import Moments, sample_moments

Masses = tuple[Floats | None, Floats | None]


def _rows_by_cell(stats: GroupStats) -> list[Ints]:
    group_index = stats.group_index
    order = np.argsort(group_index.cell_of_row.astype(np.min_scalar_type(group_index.cell_count)), kind="stable")
    return np.split(order.astype(np.int32), np.cumsum(np.bincount(group_index.cell_of_row))[:-1])


def unit_samples(stats: GroupStats, values: Floats, usable: Bools | None = None) -> Iterator[tuple[Floats, Masses]]:
    """For each unit in turn, a copy of its usable values, with their mass and squared mass."""
    usable = ~np.isnan(values) if usable is None else usable & ~np.isnan(values)
    masses = row_weight_sums(stats.observations)
    mass, squared = masses[1:] or [masses[0], None]
    rows = [cell[usable[cell]] for cell in stats.once(_rows_by_cell)]
    # Gathered once by cell, so that each unit only joins runs that lie together in memory.
    by_cell = [None if array is None else [array[cell] for cell in rows] for array in (values, mass, squared)]
    del rows
    for cells in stats.group_index.cells_of_units():
        joined = [
            None if parts is None else np.concatenate([values[:0], *(parts[c] for c in cells)]) for parts in by_cell
        ]
        assert joined[0] is not None
        yield joined[0], (joined[1], joined[2])


def distributions(stats: GroupStats, values: Floats, usable: Bools | None = None) -> Iterator[Distribution]:
    return (Distribution(sample, *masses) for sample, masses in unit_samples(stats, values, usable))


def moments(stats: GroupStats, values: Floats) -> Moments:
    """From each cell's sums, so that the rows are passed once however many units there are."""
    cells, count, masses = (
        stats.group_index.cell_of_row,
        stats.group_index.cell_count,
        row_weight_sums(stats.observations),
    )
    masses = masses[1:] or masses
    centre = float(np.nan_to_num(values[np.isnan(values).argmin()]))
    sums = np.zeros((len(masses), 3, count))
    for piece in pieces(len(values)):
        usable = ~np.isnan(values[piece])
        centred = np.where(usable, values[piece] - centre, 0)
        for of_mass, mass in zip(sums, masses, strict=True):
            term = usable * (1.0 if mass is None else mass[piece])
            for power in range(3):
                of_mass[power] += np.bincount(cells[piece], term, count)
                term *= centred
    table = stats.group_index.sum_cells(sums.reshape(-1, count).T)
    return sample_moments(table[:, :3].T, table[:, -3:].T, centre)
