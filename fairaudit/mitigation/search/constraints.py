"""A target as arithmetic: sets of rows whose rates of selection must stay near each other, and how near."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairaudit.audit.group_index import Grouping, index_groups
from fairaudit.audit.group_key import subject_name
from fairaudit.audit.result import GroupValues
from fairaudit.config.entries import Target
from fairaudit.config.schema import Config
from fairaudit.models.experiment import EncodedRows
from fairaudit.stats.arrays import Bools, Floats, Ints, divide

# The chance of a miss on new rows that the margins allow, over all groups together.
MISS_CHANCE = 0.05
# A gap whose bound is fewer standard errors than this from parity is noisy, and weighs less in the search.
MIN_ERRORS_TO_BOUND = 1.5
# The gate fails a group below the minimum size only if its gap is at least this many standard errors past the bound.
GATE_ERRORS = 2.0
MAX_CONSTRAINED = 32
MIN_HELD_OUT = 10
# A refitted model's rates move by about this share of a holdout's error, and by at least this share of the bound.
REFIT_SHARE = 0.6
MIN_ERROR = 0.04
WIDEST_MARGIN = 0.85
ANY_LABEL = -1
LABELS_OF = {
    "disparate_impact": (ANY_LABEL,),
    "equal_opportunity_difference": (1,),
    "equalized_odds_difference": (1, 0),
}


class Slice(NamedTuple):
    """A group's rows, or those of them with one label."""

    grouping: int
    group: int
    label: int


class PairConstraint(NamedTuple):
    """Two slices whose gap must stay within `bound`: a log ratio for disparate impact, and otherwise a difference.

    The search measures how far a gap is past its `aim` in units of `scale`, which is wider for a noisy gap.
    """

    metric: str
    first: int
    second: int
    bound: float
    aim: float
    validation_error: float
    scale: float


@dataclass(frozen=True)
class Constraints:
    """`group_of_row` has a row for each family. `members` is slices by rows, and each slice's weights sum to 1."""

    groupings: list[Grouping]
    group_of_row: Ints
    slices: list[Slice]
    members: NDArray[np.float32]
    pairs: list[PairConstraint]
    too_small: list[str]

    def values(self, position: int) -> GroupValues:
        chosen = self.slices[position]
        return self.groupings[chosen.grouping].values[chosen.group]

    def constrained(self) -> dict[str, int]:
        """The name of each group that the search constrains, with its number of training rows."""
        return {
            subject_name(self.values(i)): int(np.count_nonzero(self.group_of_row[chosen.grouping] == chosen.group))
            for i, chosen in enumerate(self.slices)
        }

    def column(self, field: str) -> NDArray[Any]:
        return np.array([getattr(pair, field) for pair in self.pairs])

    def gaps(self, rates: Floats) -> Floats:
        first, second = rates[self.column("first")], rates[self.column("second")]
        tiny = 1e-4
        return np.where(self.is_ratio, np.log((first + tiny) / (second + tiny)), first - second)

    @property
    def is_ratio(self) -> Bools:
        return self.column("metric") == "disparate_impact"


def build_constraints(
    training: EncodedRows, target: Target, config: Config, selected: Floats, validated: int
) -> Constraints:
    """`selected` is the first model's decision on each training row, or NaN; `validated` rows will check each plan.

    The holdout's size is taken from the config alone, so that nothing in it can reach the synthetic rows.
    """
    group_index = index_groups(training.attributes, config, intersections=target.intersections)
    groupings = group_index.groupings
    group_of_row = np.array([grouping.group_of_cell[group_index.cell_of_row] for grouping in groupings])
    weight = np.ones(len(training)) if training.weight is None else training.weight
    sizes = _Sizes(training.label.flags(), weight, selected, config, validated / len(training))
    slices: dict[Slice, int] = {}
    drafts: list[tuple[str, int, int, float, float, bool]] = []
    too_small: dict[str, None] = {}
    for metric, bound in target.bounds():
        for i, grouping in enumerate(groupings):
            errors = [sizes.errors(group_of_row[i], len(grouping.groups), label, metric) for label in LABELS_OF[metric]]
            people = np.bincount(group_of_row[i], minlength=len(grouping.groups))
            constrained = _constrained(grouping, np.max(errors, axis=0), sizes.can_constrain(people))
            # The two largest groups are held to the bound at any size: otherwise the attribute would not count at all.
            is_judged = sizes.may_be_judged(people)
            is_judged[constrained[:2]] = True
            for group in np.flatnonzero(grouping.is_compared).tolist():
                if group not in constrained and grouping.is_compared.sum() > 1:
                    too_small[subject_name(grouping.values[group])] = None
            for first, second in _pairs(
                grouping, constrained, by_reference=metric != "disparate_impact" or target.against == "reference"
            ):
                for label, spread in zip(LABELS_OF[metric], errors, strict=True):
                    ends = [slices.setdefault(Slice(i, group, label), len(slices)) for group in (first, second)]
                    error = float(np.hypot(spread[first], spread[second]))
                    drafts.append(
                        (metric, ends[0], ends[1], bound, error, bool(is_judged[first] and is_judged[second]))
                    )
    members = np.zeros((len(slices), len(training)), np.float32)
    for (i, group, label), position in slices.items():
        mass = weight * ((group_of_row[i] == group) & sizes.has_label(label))
        members[position] = mass / mass.sum()
    # Large groups cost the most accuracy to move, so they take most of the risk, and small ones get wide margins.
    precision = sum(error**-2 for *_, error, _ in drafts)
    pairs = []
    for metric, first, second, bound, error, are_judged in drafts:
        # A lone gap can cross its bound on either side.
        z = NormalDist().inv_cdf(1 - MISS_CHANCE * (error**-2 / precision if len(drafts) > 1 else 0.5))
        validation_error = error * sizes.validation_scale
        margin = min(
            z * math.hypot(error, validation_error, REFIT_SHARE * error, MIN_ERROR * bound), WIDEST_MARGIN * bound
        )
        limit, aim = bound, bound - margin
        if not are_judged:
            limit, aim = bound + GATE_ERRORS * error, bound + validation_error
        pairs.append(
            PairConstraint(metric, first, second, limit, aim, validation_error, max(limit, MIN_ERRORS_TO_BOUND * error))
        )
    return Constraints(groupings, group_of_row, list(slices), members, pairs, list(too_small))


class _Sizes:
    def __init__(self, flags: Ints, weight: Floats, selected: Floats, config: Config, validated_share: float) -> None:
        self.flags, self.weight, self.selected, self.config = flags, weight, selected, config
        self.holdout_share = config.holdout.fraction / (1 - config.holdout.fraction)
        self.validation_scale = (self.holdout_share / validated_share) ** 0.5

    def has_label(self, label: int) -> Bools:
        return np.ones(len(self.flags), bool) if label == ANY_LABEL else self.flags == label

    def can_constrain(self, people: Ints) -> Bools:
        minimum = self.config.min_group_size
        return (people >= minimum) & (people * self.holdout_share >= min(MIN_HELD_OUT, minimum))

    def may_be_judged(self, people: Ints) -> Bools:
        """Whether a holdout could well have `min_group_size` people of each group: within two standard errors."""
        expected = people * self.holdout_share
        return expected + 2 * np.sqrt(expected) >= self.config.min_group_size

    def errors(self, groups: Ints, count: int, label: int, metric: str) -> Floats:
        """Each group's standard error on a holdout, once its rate is everyone's."""
        rows = self.has_label(label)
        mass, squares = (np.bincount(groups[rows], self.weight[rows] ** power, count) for power in (1, 2))
        rate = float(np.clip(np.nanmean(np.append(self.selected[rows], 0.5)), 0.02, 0.98))
        variance = (1 - rate) / rate if metric == "disparate_impact" else rate * (1 - rate)
        return np.nan_to_num(np.sqrt(divide(variance * squares, mass**2 * self.holdout_share)), nan=np.inf)


def _constrained(grouping: Grouping, errors: Floats, can_constrain: Bools) -> list[int]:
    """The groups that the search constrains, the most precisely measured first."""
    candidates = np.flatnonzero(grouping.is_compared & can_constrain & np.isfinite(errors)).tolist()
    return sorted(candidates, key=errors.__getitem__)[:MAX_CONSTRAINED] if len(candidates) > 1 else []


def _pairs(grouping: Grouping, constrained: list[int], *, by_reference: bool) -> Iterator[tuple[int, int]]:
    """A privileged group is always the second of its pair."""
    privileged = [group for group in constrained if grouping.is_fully_named and grouping.is_privileged[group]]
    for first, second in combinations(sorted(constrained, key=lambda group: group in privileged), 2):
        if not by_reference or not privileged or (second in privileged and first not in privileged):
            yield first, second
