"""Disparate impact across all the cut-offs that could be put on a model's scores."""

import numpy as np

from fairaudit.data.columns import MISSING, Categories
from fairaudit.models.experiment import EncodedRows
from fairaudit.models.result import CutoffCurve
from fairaudit.stats.arrays import Floats, Ints
from fairaudit.stats.cutoffs import cuts_for_shares, fold_rows

SHARES = np.arange(1, 20) / 20


def cutoff_curve(
    sample: EncodedRows, score: Floats, min_group_size: int, fold: Ints | None = None
) -> CutoffCurve | None:
    """The curve at the cut-offs that select 5%, 10%, ... 95% of these rows. There is none if they weigh nothing.

    Given each row's `fold`, the shares are taken within each, and the curve lists no cut-offs.
    """
    mass = np.ones(len(score)) if sample.weight is None else sample.weight
    if not mass.any():
        return None
    first, shares = np.zeros(len(score), np.int64), np.zeros(len(SHARES))
    for rows in fold_rows(fold, mass):
        cuts = cuts_for_shares(score[rows], SHARES, None if sample.weight is None else mass[rows])
        cutoffs = np.array([cut.cutoff for cut in cuts])
        # The cut-offs fall, so this is the position of the first one that selects each row.
        first[rows] = np.searchsorted(-cutoffs, -score[rows])
        shares += np.array([cut.share for cut in cuts]) * (mass[rows].sum() / mass.sum())
    return CutoffCurve(
        aimed_shares=tuple(SHARES.tolist()),
        shares=tuple(shares.tolist()),
        cutoffs=tuple(cutoffs.tolist()) if fold is None else (),
        ratios={
            column: _lowest_ratios(groups, first, sample.weight, min_group_size)
            for column, groups in sample.attributes.items()
        },
    )


def _lowest_ratios(groups: Categories, first: Ints, weight: Floats | None, minimum: int) -> tuple[float | None, ...]:
    """Small groups count only where no two large ones can be compared."""
    known, width = groups.codes != MISSING, len(SHARES) + 1
    cells = groups.codes[known].astype(np.int64) * width + first[known]
    sums = np.bincount(cells, None if weight is None else weight[known], len(groups.levels) * width)
    reached = sums.reshape(-1, width).cumsum(1)
    has_rate = reached[:, -1] > 0
    is_large = has_rate & (groups.sizes() >= minimum)
    reached = reached[is_large if is_large.sum() > 1 else has_rate]
    if len(reached) < 2:
        return (None,) * len(SHARES)
    rates = reached[:, :-1] / reached[:, -1:]
    return tuple(float(low / high) if high else None for low, high in zip(rates.min(0), rates.max(0), strict=True))
