"""Walks the rows of each unit, for the figures that counts alone do not give."""

from collections.abc import Iterator

import numpy as np

from fairaudit.audit.group_stats import GroupStats, row_weight_sums
from fairaudit.audit.observations import Observations
from fairaudit.stats.arrays import Bools, Floats, Ints, pieces
from fairaudit.stats.distribution import Distribution
from fairaudit.stats.means import Moments, sample_moments

SampleWeights = tuple[Floats | None, Floats | None]


def row_weights(observations: Observations) -> Floats | None:
    """The total weight of each row's people, or None if every row is one person without a survey weight."""
    if observations.weight is None:
        return observations.people
    return row_weight_sums(observations)[1]


def _rows_by_cell(stats: GroupStats) -> list[Ints]:
    group_index = stats.group_index
    order = np.argsort(group_index.cell_of_row.astype(np.min_scalar_type(group_index.cell_count)), kind="stable")
    return np.split(order.astype(np.int32), np.cumsum(np.bincount(group_index.cell_of_row))[:-1])


def unit_samples(
    stats: GroupStats, values: Floats, usable: Bools | None = None
) -> Iterator[tuple[Floats, SampleWeights]]:
    """For each unit in turn, a copy of its usable values, with their weights and squared weights."""
    usable = ~np.isnan(values) if usable is None else usable & ~np.isnan(values)
    weight_sums = row_weight_sums(stats.observations)
    weights, squared = weight_sums[1:] or [weight_sums[0], None]
    rows = [cell[usable[cell]] for cell in stats.once(_rows_by_cell)]
    # Gathered once by cell, so that each unit only joins runs that lie together in memory.
    by_cell = [None if array is None else [array[cell] for cell in rows] for array in (values, weights, squared)]
    del rows
    for cells in stats.group_index.cells_of_units():
        joined = [
            None if parts is None else np.concatenate([values[:0], *(parts[c] for c in cells)]) for parts in by_cell
        ]
        assert joined[0] is not None
        yield joined[0], (joined[1], joined[2])


def distributions(stats: GroupStats, values: Floats, usable: Bools | None = None) -> Iterator[Distribution]:
    """For each unit in turn, the sorted sample of its usable values."""
    return (Distribution(sample, *weight_sums) for sample, weight_sums in unit_samples(stats, values, usable))


def moments(stats: GroupStats, values: Floats) -> Moments:
    """Each unit's mean of the values, with its variance and standard error.

    They come from each cell's sums, so that the rows are read once however many units there are.
    """
    cells, count, weight_sums = (
        stats.group_index.cell_of_row,
        stats.group_index.cell_count,
        row_weight_sums(stats.observations),
    )
    weight_sums = weight_sums[1:] or weight_sums
    centre = float(np.nan_to_num(values[np.isnan(values).argmin()]))
    sums = np.zeros((len(weight_sums), 3, count))
    for piece in pieces(len(values)):
        usable = ~np.isnan(values[piece])
        centred = np.where(usable, values[piece] - centre, 0)
        for powers, weights in zip(sums, weight_sums, strict=True):
            term = usable * (1.0 if weights is None else weights[piece])
            for power in range(3):
                powers[power] += np.bincount(cells[piece], term, count)
                term *= centred
    table = stats.group_index.sum_cells(sums.reshape(-1, count).T)
    return sample_moments(table[:, :3].T, table[:, -3:].T, centre)
