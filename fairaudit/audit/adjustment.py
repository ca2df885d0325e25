"""What the regressions of amounts and of decisions share: which groups are fitted together, and against which."""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from fairaudit.audit.group_counts import NO_REFERENCE
from fairaudit.audit.group_index import Grouping
from fairaudit.audit.group_stats import GroupStats
from fairaudit.stats.arrays import Floats, Ints
from fairaudit.threads import limited_blas

Fit = TypeVar("Fit")


class Adjusted(NamedTuple, Generic[Fit]):
    """Some `figures` (down) for each unit (across), and the fit of each attribute that is no intersection."""

    figures: Floats
    fits: dict[tuple[str, ...], Fit]


def against_reference(
    stats: GroupStats, fit: Callable[[Ints, int], Fit | None], read: Callable[[Fit, int], Floats], count: int
) -> Adjusted[Fit]:
    """Fit each attribute, and `read` so many figures for each group. The missing group is a group like any other here.

    `fit` takes each cell's group and the number of groups; `read` takes the fit and the reference's position.
    """
    import scipy.linalg  # noqa: F401  The thread pools are listed once, so SciPy's must be loaded by then.

    results = np.full((count, stats.group_index.size), np.nan)
    fits: dict[tuple[str, ...], Fit] = {}

    def figures(grouping: Grouping, unit_of_group: Ints, reference: int) -> tuple[Fit | None, Floats]:
        units, codes = np.unique(unit_of_group, return_inverse=True)
        # The products are many and small, so threads would spend longer waiting for each other than working.
        with limited_blas(1):
            found, by_unit = fit(codes[grouping.group_of_cell], len(units)), np.full_like(results, np.nan)
            if found is not None:
                by_unit[:, units] = read(found, units.tolist().index(reference))
        return found, by_unit

    for grouping in stats.group_index.groupings:
        reference = int(stats.reference[grouping.groups[0]])
        if reference == NO_REFERENCE:
            continue
        merged = (
            np.where(grouping.is_privileged, reference, grouping.groups)
            if reference == grouping.privileged_unit
            else grouping.groups
        )
        found, by_unit = figures(grouping, merged, reference)
        results[:, merged] = by_unit[:, merged]
        if found is not None and len(grouping.columns) == 1:
            fits[grouping.columns] = found
        others = grouping.is_compared & ~grouping.is_privileged
        if (unit := grouping.unprivileged_unit) is None or not grouping.is_privileged.any():
            continue
        if others.sum() == 1:
            results[:, unit] = results[:, grouping.groups[others][0]]
        elif others.any():
            results[:, unit] = figures(grouping, np.where(others, unit, merged), reference)[1][:, unit]
    return Adjusted(results, fits)
