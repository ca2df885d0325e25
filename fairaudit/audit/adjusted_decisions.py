"""Fits the decision on each attribute's groups, the controls and any strata."""

from typing import NamedTuple

import numpy as np

from fairaudit.audit.adjustment import Adjusted, against_reference
from fairaudit.audit.group_stats import GroupStats
from fairaudit.data.columns import Categories
from fairaudit.stats.arrays import Floats, Ints
from fairaudit.stats.design import Design, Factor
from fairaudit.stats.logistic import LogisticFit

MAX_TERMS = 1_200
SAMPLE = 10_000


class DecisionGaps(NamedTuple):
    """Arrays over the units. `people` and `selected` count those in the fit, and are NaN where none was made."""

    log_odds_ratio: Floats
    log_odds_variance: Floats
    rate_difference: Floats
    rate_variance: Floats
    overlap: Floats
    people: Floats
    selected: Floats
    has_converged: Floats


def decision_gaps(stats: GroupStats) -> DecisionGaps:
    """Each unit's gaps to the reference once the controls are allowed for."""
    return DecisionGaps(*stats.once(_fits).figures)


def _fits(stats: GroupStats) -> Adjusted[LogisticFit]:
    seen = stats.observations
    assert seen.decision is not None
    rows = np.flatnonzero(seen.has_decision_and_controls())
    columns = [*seen.controls.values(), *([Categories(seen.strata.codes, ())] if seen.strata else [])]
    factors = [_factor(each.codes[rows]) for each in columns if isinstance(each, Categories)]
    numeric = [_centred(each[rows]) for each in columns if not isinstance(each, Categories)]
    numbers = np.array(numeric).reshape(len(numeric), len(rows))
    cells, is_favorable = stats.group_index.cell_of_row[rows], seen.decision.flags()[rows] == 1
    people = np.ones(len(rows)) if seen.people is None else seen.people[rows].astype(float)
    weight = None if seen.weight is None else seen.weight[rows]

    def fit(group_of_cell: Ints, groups: int) -> LogisticFit | None:
        if groups + sum(factor.levels for factor in factors) + len(numbers) > MAX_TERMS:
            return None
        design = Design([Factor(group_of_cell[cells], groups), *factors], numbers)
        return LogisticFit(design, is_favorable, people, weight)

    def read(found: LogisticFit, reference: int) -> Floats:
        gaps = *found.log_odds_ratios(reference), *found.marginal_effects(reference), found.overlap(reference)
        return np.array([*gaps, found.people, found.selected, np.full(found.groups, found.has_converged)])

    if not len(rows):
        return Adjusted(np.full((len(DecisionGaps._fields), stats.group_index.size), np.nan), {})
    # The fits hold arrays as long as the data, and nothing else reads them.
    return against_reference(stats, fit, read, len(DecisionGaps._fields))._replace(fits={})


def _factor(codes: Ints) -> Factor:
    """Only the levels that occur, which in one stratum's audit may be few."""
    is_present = np.bincount(codes) > 0
    return Factor((np.cumsum(is_present) - 1)[codes], int(is_present.sum()))


def _centred(values: Floats) -> Floats:
    """On a middle value, which keeps a year apart from the intercept and makes a constant exactly 0."""
    sample = np.sort(values[:: len(values) // SAMPLE + 1])
    return values - sample[len(sample) // 2] if len(sample) else values
