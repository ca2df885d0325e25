"""A target as arithmetic: sets of rows whose selection rates must stay near each other, and how near."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairaudit.audit.group_index import Grouping, index_groups
from fairaudit.audit.result import GroupValues
from fairaudit.config.entries import Target
from fairaudit.config.schema import Config
from fairaudit.mitigation.search import constants
from fairaudit.models.experiment import EncodedRows
from fairaudit.stats.arrays import Bools, Floats, Ints, divide

RATIO = "disparate_impact"
ANY_LABEL = -1
# Selection rates come one for each slice, and then everyone's, which is the share selected.
EVERYONE = -1
# The labels within which each metric compares selection rates.
LABELS_OF = {RATIO: (ANY_LABEL,), "equal_opportunity_difference": (1,), "equalized_odds_difference": (1, 0)}

# It keeps the logarithm of a rate of zero finite.
TINY_RATE = 1e-3


class Slice(NamedTuple):
    """A group's rows, or those of them with one label. `grouping` and `group` are positions in the audit's lists."""

    grouping: int
    group: int
    label: int


class PairConstraint(NamedTuple):
    """Two slices whose gap must stay within `bound`. The gap is a log ratio for disparate impact, or else a difference.

    A ratio's bound is a logarithm too. `error` is the gap's standard error on a holdout, and `aim` is the bound less a
    margin for that error.
    """

    metric: str
    first: int
    second: int
    bound: float
    aim: float
    error: float


@dataclass(frozen=True)
class Constraints:
    """What the search has to achieve.

    `group_of_row` has each training row's group in each grouping, and `labels` is 1 where its label is favorable.
    `too_small` holds the groups that are left out.
    """

    groupings: list[Grouping]
    group_of_row: Ints
    labels: Ints
    weight: Floats
    slices: list[Slice]
    pairs: list[PairConstraint]
    too_small: list[GroupValues]

    def constrained(self) -> list[GroupValues]:
        """The groups that the search constrains."""
        groups = dict.fromkeys((chosen.grouping, chosen.group) for chosen in self.slices)
        return [self.groupings[grouping].values[group] for grouping, group in groups]

    def averaging(self, rows: Ints) -> NDArray[np.float32]:
        """The matrix that turns decisions on these rows into each slice's selection rate, and lastly everyone's."""
        members = [
            (self.group_of_row[grouping, rows] == group) & _has_label(self.labels[rows], label)
            for grouping, group, label in self.slices
        ]
        weighted = np.array([*members, np.ones(len(rows))]) * self.weight[rows]
        return np.nan_to_num(divide(weighted, weighted.sum(axis=1, keepdims=True))).astype(np.float32)

    @cached_property
    def bounds(self) -> Floats:
        """The widest that each gap may be."""
        return np.array([pair.bound for pair in self.pairs])

    @cached_property
    def aims(self) -> Floats:
        """The widest that the search lets each gap be."""
        return np.array([pair.aim for pair in self.pairs])

    @cached_property
    def errors(self) -> Floats:
        """Each gap's standard error on a holdout."""
        return np.array([pair.error for pair in self.pairs])

    @cached_property
    def scales(self) -> Floats:
        """The change in each gap that matters: its standard error, or for large groups a part of its bound."""
        return np.maximum(self.errors, constants.MIN_MARGIN * self.bounds)

    def excess(self, rates: Floats) -> float:
        """How far the worst gap is past its aim, in units of its scale."""
        return float(np.max((np.abs(self.gaps(rates)) - self.aims) / self.scales))

    def are_met(self, rates: Floats) -> bool:
        """Whether every gap is within its bound."""
        return bool((np.abs(self.gaps(rates)) <= self.bounds).all())

    def gaps(self, rates: Floats) -> Floats:
        """Each pair's gap, from the selection rates that `averaging` gives."""
        return self._signs @ np.where(self._is_ratio, np.log(rates + TINY_RATE), rates)

    def widest_gaps(self, rates: Floats) -> dict[str, float]:
        """Each metric's widest gap as a report shows it: the lowest ratio, or the largest difference."""
        widest: dict[str, float] = {}
        for pair, gap in zip(self.pairs, np.abs(self.gaps(rates)).tolist(), strict=True):
            widest[pair.metric] = max(gap, widest.get(pair.metric, 0))
        return {metric: math.exp(-gap) if metric == RATIO else gap for metric, gap in widest.items()}

    def gap_gradients(self, rates: Floats) -> Floats:
        """How each gap changes with each selection rate."""
        return self._signs * np.where(self._is_ratio, 1 / (rates + TINY_RATE), 1)

    @cached_property
    def _signs(self) -> Floats:
        unit = np.eye(len(self.slices) + 1)
        return np.array([unit[pair.first] - unit[pair.second] for pair in self.pairs])

    @cached_property
    def _is_ratio(self) -> Bools:
        return np.array([*(chosen.label == ANY_LABEL for chosen in self.slices), False])


def build_constraints(
    training: EncodedRows, target: Target, config: Config, rows: Ints, selected: Bools
) -> Constraints:
    """Turn a target into pairs of slices. The first model's decisions on some `rows` tell how noisy the gaps are.

    The holdout's size is taken from the config alone, so that nothing in it can reach the synthetic rows.
    """
    group_index = index_groups(training.attributes, config, intersections=target.intersections)
    groupings = group_index.groupings
    group_of_row = np.array([grouping.group_of_cell[group_index.cell_of_row] for grouping in groupings])
    flags = training.label.flags()
    weight = np.ones(len(training)) if training.weight is None else training.weight
    slices: dict[Slice, int] = {}
    pairs, too_small = [], []
    for i, grouping in enumerate(groupings):
        groups, is_judged = _choose_groups(grouping, group_of_row[i], config)
        if grouping.is_compared.sum() > 1:
            too_small += [grouping.values[g] for g in np.flatnonzero(grouping.is_compared).tolist() if g not in groups]
        for metric, bound in target.bounds():
            by_reference = metric != RATIO or target.against == "reference"
            for label in LABELS_OF[metric]:
                has_label = _has_label(flags, label)
                sizes = _effective_sizes(group_of_row[i], weight * has_label) * held_out_per_row(config)
                variance = _variance(metric, selected[has_label[rows]])
                for pair in _pairs(grouping, [group for group in groups if sizes[group] > 0], by_reference):
                    first, second = (slices.setdefault(Slice(i, group, label), len(slices)) for group in pair)
                    error = math.sqrt(variance * float(np.sum(1 / sizes[pair])))
                    limits = _bound_and_aim(bound, error, is_judged=bool(is_judged[pair].all()))
                    pairs.append(PairConstraint(metric, first, second, *limits, error))
    return Constraints(groupings, group_of_row, flags, weight, list(slices), pairs, too_small)


def held_out_per_row(config: Config) -> float:
    """How many rows the result will be judged on, for each training row."""
    if folds := config.holdout.folds:
        return folds / (folds - 1)  # The verdict pools all rows, and a fold trains on all but its own.
    return config.holdout.fraction / (1 - config.holdout.fraction)


def _choose_groups(grouping: Grouping, group_of_row: Ints, config: Config) -> tuple[list[int], Bools]:
    """The groups to constrain, the largest first; and whether each group is likely to be judged by its figure."""
    people = np.bincount(group_of_row, minlength=len(grouping.groups))
    held_out = people * held_out_per_row(config)
    is_large = (people >= config.min_group_size) & (held_out >= min(constants.MIN_HELD_OUT, config.min_group_size))
    largest_first = np.argsort(-people, kind="stable").tolist()
    groups = [group for group in largest_first if grouping.is_compared[group] and is_large[group]]
    is_judged = held_out + 2 * np.sqrt(held_out) >= config.min_group_size
    # The two largest groups are held to the bound at any size. Otherwise the attribute would not count at all.
    is_judged[groups[:2]] = True
    return groups[: constants.MAX_CONSTRAINED] if len(groups) > 1 else [], is_judged


def _variance(metric: str, selected: Bools) -> float:
    """One person's contribution to the variance of a gap, once every group is selected at the same rate."""
    rate = (int(selected.sum()) + 1) / (len(selected) + 2)
    return (1 - rate) / rate if metric == RATIO else rate * (1 - rate)


def _has_label(flags: Ints, label: int) -> Bools:
    return np.ones(len(flags), bool) if label == ANY_LABEL else flags == label


def _effective_sizes(groups: Ints, weight: Floats) -> Floats:
    """The number of equally weighted rows that would measure each group's rate as precisely."""
    return np.nan_to_num(divide(np.bincount(groups, weight) ** 2, np.bincount(groups, weight**2)))


def _bound_and_aim(bound: float, error: float, *, is_judged: bool) -> tuple[float, float]:
    """A pair with a group that is too small to judge only has to stay clear of what the gate would fail."""
    if not is_judged:
        bound += constants.GATE_ERRORS * error
    margin = math.hypot(constants.MARGIN_ERRORS * error, constants.MIN_MARGIN * bound)
    return bound, max(bound - margin, constants.MIN_MARGIN * bound)


def _pairs(grouping: Grouping, groups: list[int], by_reference: bool) -> Iterator[list[int]]:
    """The pairs of these groups that a target compares."""
    privileged = [group for group in groups if grouping.is_fully_named and grouping.is_privileged[group]]
    for first, second in combinations(groups, 2):
        if not by_reference or not privileged or (first in privileged) != (second in privileged):
            yield [first, second]
