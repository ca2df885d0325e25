"""Fits the amount on each attribute's groups and the controls."""

from collections.abc import Iterator

import numpy as np

from fairaudit.audit.layout import Family
from fairaudit.audit.study import Study
from fairaudit.audit.tally import NO_REFERENCE
from fairaudit.data.columns import Categories
from fairaudit.stats.arrays import Floats, Ints
from fairaudit.stats.regression import Chunk, GroupEffects

VALUES_IN_CHUNK = 1_000_000


def adjusted_gaps(study: Study) -> Floats:
    """Each unit's gap, its variance and its degrees of freedom. The missing group is a group like any other here."""
    results = np.full((3, study.layout.size), np.nan)
    for family in study.layout.families:
        reference = int(study.reference[family.groups[0]])
        if reference == NO_REFERENCE:
            continue
        merged = (
            np.where(family.is_privileged, reference, family.groups)
            if reference == family.privileged_pool
            else family.groups
        )
        results[:, np.unique(merged)] = _gaps(study, family, merged, reference)
        others = family.is_compared & ~family.is_privileged
        if (pool := family.unprivileged_pool) is None or not family.is_privileged.any():
            continue
        if others.sum() == 1:
            results[:, pool] = results[:, family.groups[others][0]]
        elif others.any():
            pooled = np.where(others, pool, merged)
            results[:, pool] = _gaps(study, family, pooled, reference)[:, np.unique(pooled) == pool][:, 0]
    return results


def _gaps(study: Study, family: Family, unit_of_group: Ints, reference: int) -> Floats:
    units, codes = np.unique(unit_of_group, return_inverse=True)
    return np.array(_fit(study, codes[family.group_of_cell], len(units)).gaps(units.tolist().index(reference)))


def _fit(study: Study, group_of_cell: Ints, groups: int) -> GroupEffects:
    observations = study.observations
    assert observations.amount is not None
    amount, controls, complete = observations.amount, list(observations.controls.values()), observations.is_adjustable()
    width = sum(len(control.levels) - 1 if isinstance(control, Categories) else 1 for control in controls)
    step = max(VALUES_IN_CHUNK // (width + 1), 1000)

    def chunks() -> Iterator[Chunk]:
        for start in range(0, len(amount), step):
            rows = start + np.flatnonzero(complete[start : start + step])
            columns = [
                control.codes[rows, None] == np.arange(1, len(control.levels))
                if isinstance(control, Categories)
                else control[rows, None]
                for control in controls
            ]
            people, weight = (
                np.ones(len(rows)) if array is None else array[rows]
                for array in (observations.people, observations.weight)
            )
            yield Chunk(
                group_of_cell[study.layout.cell_of_row[rows]],
                np.hstack(columns, dtype=float),
                amount[rows],
                people,
                weight,
            )

    return GroupEffects(chunks, groups, width)
