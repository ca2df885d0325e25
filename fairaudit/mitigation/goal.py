"""A target as arithmetic: sets of rows whose rates of selection must stay near each other, and how near."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairaudit.audit.layout import Family, lay_out
from fairaudit.audit.result import Values, group_name
from fairaudit.config.entries import Target
from fairaudit.config.schema import Config
from fairaudit.models.experiment import Sample
from fairaudit.stats.arrays import Bools, Floats, Ints, divide

# The chance of a miss on new rows that the margins allow, over all groups together.
MISS_CHANCE = 0.05
# A group is too small to steer if, even at parity, it would be fewer standard errors than this from the bound.
STEERABLE_ERRORS = 1.5
MOST_STEERED = 16
FEWEST_HELD_OUT = 10
# A refitted model's rates move by about this share of a holdout's error, and by at least this share of the bound.
REFIT_SHARE = 0.6
LEAST_ERROR = 0.04
WIDEST_MARGIN = 0.85
ANY_LABEL = -1
LABELS_OF = {
    "disparate_impact": (ANY_LABEL,),
    "equal_opportunity_difference": (1,),
    "equalized_odds_difference": (1, 0),
}


class Slice(NamedTuple):
    """A group's rows, or those of them with one label."""

    family: int
    group: int
    label: int


class Pair(NamedTuple):
    """Two slices whose gap must stay within `bound`: a log ratio for disparate impact, and otherwise a difference."""

    metric: str
    first: int
    second: int
    bound: float
    aim: float
    validation_error: float


@dataclass(frozen=True)
class Goal:
    """`group_of_row` has a row for each family. `members` is slices by rows, and each slice's weights sum to 1."""

    families: list[Family]
    group_of_row: Ints
    slices: list[Slice]
    members: NDArray[np.float32]
    pairs: list[Pair]
    too_small: list[str]

    def values(self, position: int) -> Values:
        chosen = self.slices[position]
        return self.families[chosen.family].values[chosen.group]

    def column(self, field: str) -> NDArray[Any]:
        return np.array([getattr(pair, field) for pair in self.pairs])

    def gaps(self, rates: Floats) -> Floats:
        first, second = rates[self.column("first")], rates[self.column("second")]
        tiny = 1e-4
        return np.where(self.is_ratio, np.log((first + tiny) / (second + tiny)), first - second)

    @property
    def is_ratio(self) -> Bools:
        return self.column("metric") == "disparate_impact"


def set_goal(training: Sample, target: Target, config: Config, selected: Floats, validated: int) -> Goal:
    """`selected` is the first model's decision on each training row, or NaN; `validated` rows will check each plan.

    The holdout's size is taken from the config alone, so that nothing in it can reach the synthetic rows.
    """
    layout = lay_out(training.attributes, config, intersections=target.intersections)
    families = layout.families
    group_of_row = np.array([family.group_of_cell[layout.cell_of_row] for family in families])
    weight = np.ones(len(training)) if training.weight is None else training.weight
    sizes = _Sizes(training.label.flags(), weight, selected, config, validated / len(training))
    slices: dict[Slice, int] = {}
    drafts: list[tuple[str, int, int, float, float]] = []
    too_small: dict[str, None] = {}
    for metric, bound in target.bounds():
        for at, family in enumerate(families):
            errors = [sizes.errors(group_of_row[at], len(family.groups), label, metric) for label in LABELS_OF[metric]]
            steered = _steered(
                family, np.max(errors, axis=0), sizes.can_steer(group_of_row[at], len(family.groups)), bound
            )
            for group in np.flatnonzero(family.is_compared).tolist():
                if group not in steered and family.is_compared.sum() > 1:
                    too_small[f"{' & '.join(family.columns)} = {group_name(family.values[group].values())}"] = None
            for first, second in _pairs(
                family, steered, by_reference=metric != "disparate_impact" or target.against == "reference"
            ):
                for label, spread in zip(LABELS_OF[metric], errors, strict=True):
                    ends = [slices.setdefault(Slice(at, group, label), len(slices)) for group in (first, second)]
                    drafts.append((metric, ends[0], ends[1], bound, float(np.hypot(spread[first], spread[second]))))
    members = np.zeros((len(slices), len(training)), np.float32)
    for (at, group, label), position in slices.items():
        mass = weight * ((group_of_row[at] == group) & sizes.has_label(label))
        members[position] = mass / mass.sum()
    # Large groups cost the most accuracy to move, so they take most of the risk, and small ones get wide margins.
    precision = sum(error**-2 for *_, error in drafts)
    pairs = []
    for metric, first, second, bound, error in drafts:
        # A lone gap can cross its bound on either side.
        z = NormalDist().inv_cdf(1 - MISS_CHANCE * (error**-2 / precision if len(drafts) > 1 else 0.5))
        validation_error = error * sizes.validation_scale
        margin = min(
            z * math.hypot(error, validation_error, REFIT_SHARE * error, LEAST_ERROR * bound), WIDEST_MARGIN * bound
        )
        pairs.append(Pair(metric, first, second, bound, bound - margin, validation_error))
    return Goal(families, group_of_row, list(slices), members, pairs, list(too_small))


class _Sizes:
    def __init__(self, flags: Ints, weight: Floats, selected: Floats, config: Config, validated_share: float) -> None:
        self.flags, self.weight, self.selected, self.config = flags, weight, selected, config
        self.holdout_share = config.holdout.fraction / (1 - config.holdout.fraction)
        self.validation_scale = (self.holdout_share / validated_share) ** 0.5

    def has_label(self, label: int) -> Bools:
        return np.ones(len(self.flags), bool) if label == ANY_LABEL else self.flags == label

    def can_steer(self, groups: Ints, count: int) -> Bools:
        people = np.bincount(groups, minlength=count)
        return (people >= self.config.min_group_size) & (people * self.holdout_share >= FEWEST_HELD_OUT)

    def errors(self, groups: Ints, count: int, label: int, metric: str) -> Floats:
        """Each group's standard error on a holdout, once its rate is everyone's."""
        rows = self.has_label(label)
        mass, squares = (np.bincount(groups[rows], self.weight[rows] ** power, count) for power in (1, 2))
        rate = float(np.clip(np.nanmean(np.append(self.selected[rows], 0.5)), 0.02, 0.98))
        variance = (1 - rate) / rate if metric == "disparate_impact" else rate * (1 - rate)
        return np.nan_to_num(np.sqrt(divide(variance * squares, mass**2 * self.holdout_share)), nan=np.inf)


def _steered(family: Family, errors: Floats, can_steer: Bools, bound: float) -> list[int]:
    """The two largest groups are always steered if they can be: otherwise the attribute would not count at all."""
    candidates = sorted(
        np.flatnonzero(family.is_compared & can_steer & np.isfinite(errors)).tolist(), key=errors.__getitem__
    )
    steered = [
        g
        for rank, g in enumerate(candidates)
        if rank < 2 or STEERABLE_ERRORS * np.hypot(errors[g], errors[candidates[0]]) <= bound
    ]
    return steered[:MOST_STEERED] if len(steered) > 1 else []


def _pairs(family: Family, steered: list[int], *, by_reference: bool) -> Iterator[tuple[int, int]]:
    """A privileged group is always the second of its pair."""
    privileged = [group for group in steered if family.is_fully_named and family.is_privileged[group]]
    for first, second in combinations(sorted(steered, key=lambda group: group in privileged), 2):
        if not by_reference or not privileged or (second in privileged and first not in privileged):
            yield first, second
