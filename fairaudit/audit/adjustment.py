"""Fits the amount on each attribute's groups and the controls."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from fairaudit.audit.group_counts import NO_REFERENCE
from fairaudit.audit.group_index import Grouping
from fairaudit.audit.group_stats import GroupStats
from fairaudit.data.columns import Categories
from fairaudit.stats.arrays import Bools, Floats, Ints
from fairaudit.stats.regression import GroupEffects, RegressionChunk

VALUES_IN_CHUNK = 200_000
SAMPLE = 200_000


def adjusted_gaps(stats: GroupStats) -> Floats:
    """Each unit's gap to the reference once the controls are allowed for, its variance and its degrees of freedom."""
    return stats.once(_against_reference)[:3]


def control_overlap(stats: GroupStats) -> Floats:
    """The share of the information on each unit's gap that is left once the controls are in the fit."""
    return stats.once(_against_reference)[3]


def _against_reference(stats: GroupStats) -> Floats:
    """Gaps, variances, degrees of freedom and overlaps. The missing group is a group like any other here."""
    results = np.full((4, stats.group_index.size), np.nan)
    for grouping in stats.group_index.groupings:
        reference = int(stats.reference[grouping.groups[0]])
        if reference == NO_REFERENCE:
            continue
        merged = (
            np.where(grouping.is_privileged, reference, grouping.groups)
            if reference == grouping.privileged_unit
            else grouping.groups
        )
        results[:, np.unique(merged)] = _gaps(stats, grouping, merged, reference)
        others = grouping.is_compared & ~grouping.is_privileged
        if (unit := grouping.unprivileged_unit) is None or not grouping.is_privileged.any():
            continue
        if others.sum() == 1:
            results[:, unit] = results[:, grouping.groups[others][0]]
        elif others.any():
            pooled = np.where(others, unit, merged)
            results[:, unit] = _gaps(stats, grouping, pooled, reference)[:, np.unique(pooled) == unit][:, 0]
    return results


def _gaps(stats: GroupStats, grouping: Grouping, unit_of_group: Ints, reference: int) -> Floats:
    units, codes = np.unique(unit_of_group, return_inverse=True)
    fit, position = _fit(stats, codes[grouping.group_of_cell], len(units)), units.tolist().index(reference)
    return np.array([*fit.gaps(position), fit.overlap(position)])


class _RegressionRows(NamedTuple):
    """What the fits read. `scatter` is the variance of the amounts of the people whom a row stands for."""

    cells: Ints
    controls: list[Floats | Categories]
    amount: Floats
    is_complete: Bools
    people: Floats | None
    weight: Floats | None = None
    scatter: Floats | None = None


def _rows(stats: GroupStats) -> _RegressionRows:
    """People who agree in their cell and every control are merged, as millions often make a few thousand kinds."""
    seen = stats.observations
    assert seen.amount is not None
    rows = _RegressionRows(
        stats.group_index.cell_of_row,
        list(seen.controls.values()),
        seen.amount,
        seen.is_adjustable(),
        seen.people,
        seen.weight,
    )
    if rows.people is not None or rows.weight is not None:
        return rows
    keys = {str(i): each.codes if isinstance(each, Categories) else each for i, each in enumerate(rows.controls)}
    table = pl.DataFrame(keys | {"cell": rows.cells, "amount": rows.amount, "is_complete": rows.is_complete})
    if table.head(SAMPLE).n_unique([*keys, "cell"]) > SAMPLE // 2:
        return rows
    amount = pl.col("amount")
    kinds = table.lazy().filter("is_complete").group_by(*keys, "cell")
    merged = kinds.agg(amount.mean(), scatter=amount.var(0), people=pl.len().cast(pl.Float64))
    columns = {part.name: part.to_numpy() for part in merged.sort(*keys, "cell").collect(engine="streaming")}
    controls = [
        each._replace(codes=columns[key]) if isinstance(each, Categories) else columns[key]
        for key, each in zip(keys, rows.controls, strict=True)
    ]
    everyone = np.ones(len(columns["cell"]), bool)
    return _RegressionRows(
        columns["cell"], controls, columns["amount"], everyone, columns["people"], None, columns["scatter"]
    )


def _fit(stats: GroupStats, group_of_cell: Ints, groups: int) -> GroupEffects:
    given = stats.once(_rows)
    width = sum(len(control.levels) - 1 if isinstance(control, Categories) else 1 for control in given.controls)
    step = max(VALUES_IN_CHUNK // (width + 1), 1000)

    def chunks() -> Iterator[RegressionChunk]:
        for start in range(0, len(given.amount), step):
            rows = start + np.flatnonzero(given.is_complete[start : start + step])
            columns = [
                control.codes[rows, None] == np.arange(1, len(control.levels))
                if isinstance(control, Categories)
                else control[rows, None]
                for control in given.controls
            ]
            people, weight, scatter = (
                np.full(len(rows), default) if array is None else array[rows]
                for array, default in ((given.people, 1.0), (given.weight, 1.0), (given.scatter, 0.0))
            )
            controls = np.hstack(columns, dtype=float)
            yield RegressionChunk(
                group_of_cell[given.cells[rows]], controls, given.amount[rows], people, weight, scatter
            )

    return GroupEffects(chunks, groups, width)
