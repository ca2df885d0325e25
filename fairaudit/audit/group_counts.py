"""The counts from which nearly every figure comes, as arrays with one entry for each set of people."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from fairaudit.audit.result import GroupSummary
from fairaudit.stats.arrays import Bools, Floats, Ints, divide
from fairaudit.stats.proportions import critical_value

TP, FP, FN, TN = "true_positives", "false_positives", "false_negatives", "true_negatives"
NO_REFERENCE = -1

Sums = dict[str, Floats]


class Rate(NamedTuple):
    """The definition of a rate: the counts in `hits` as a share of those in `among`, whom `whom` describes."""

    hits: tuple[str, ...]
    among: tuple[str, ...]
    whom: str


class Proportion(NamedTuple):
    """A rate's numerator and denominator, for each unit.

    `hits` and `size` give the value. The effective pair gives its precision, and differs only with weights.
    """

    hits: Floats
    size: Floats
    effective_hits: Floats
    effective_size: Floats

    @property
    def value(self) -> Floats:
        """The rate, which is NaN where the denominator is 0."""
        return divide(self.hits, self.size)

    def at(self, units: Ints) -> "Proportion":
        """The entries of these units, with zeros for NO_REFERENCE."""
        return Proportion(*(np.where(units == NO_REFERENCE, 0, array[units]) for array in self))


@dataclass(frozen=True)
class GroupCounts:
    """Named counts, such as `selected`, with one entry for each unit.

    With survey weights, `weights` and `squared_weights` hold the same people's sums under the same names.
    """

    people: Sums
    weights: Sums | None = None
    squared_weights: Sums | None = None

    @classmethod
    def of_summaries(cls, summaries: Sequence[GroupSummary]) -> Self:
        """Rebuild the counts from an audit's groups, as a saved report holds them."""

        def stack(sums: list[dict[str, float] | None]) -> Sums:
            return {name: np.array([(each or {})[name] for each in sums], float) for name in sums[0] or {}}

        return cls(
            stack([summary.counts for summary in summaries]),
            stack([summary.weights for summary in summaries]) or None,
            stack([summary.squared_weights for summary in summaries]) or None,
        )

    def count(self, names: Sequence[str]) -> Floats:
        """The number of people in these counts together, whatever their weights."""
        return _total(self.people, names)

    def weighted_count(self, names: Sequence[str]) -> Floats:
        """The total weight of the people in these counts. Without weights, it is their number."""
        return _total(self.weights or self.people, names)

    def proportion(self, rate: Rate) -> Proportion:
        """Each unit's counts for a rate, with the effective sample size that its weights leave."""
        hits, size = self.weighted_count(rate.hits), self.weighted_count(rate.among)
        if self.squared_weights is None:
            return Proportion(hits, size, hits, size)
        value = np.clip(np.nan_to_num(divide(hits, size)), 0, 1)
        squared_hits, squared_size = _total(self.squared_weights, rate.hits), _total(self.squared_weights, rate.among)
        kish = np.nan_to_num(divide(size**2, squared_size))
        # Kish's size is too kind where large weights go with the rarer outcome; the linearised variance is not.
        variance = divide(squared_hits * (1 - value) ** 2 + (squared_size - squared_hits) * value**2, size**2)
        linearised = np.where(value * (1 - value) > 1e-12, divide(value * (1 - value), variance), np.nan)
        effective = np.fmin(np.fmin(kish, linearised), self.count(rate.among))
        return Proportion(hits, size, value * effective, effective)


def _total(sums: Sums, names: Sequence[str]) -> Floats:
    return np.sum([sums[name] for name in names], axis=0)


@dataclass(frozen=True, kw_only=True)
class GroupComparison:
    """Counts that are ready to be compared, which is all that most metrics need.

    `reference` is the position of each unit's reference. A unit that `is_within_reference` has no interval against it.
    """

    group_counts: GroupCounts
    reference: Ints
    is_within_reference: Bools
    confidence: float

    @property
    def z(self) -> float:
        """The normal quantile for a two-sided interval at this confidence."""
        return critical_value(self.confidence)

    def pair(self, rate: Rate) -> tuple[Proportion, Proportion]:
        """Each unit's counts for a rate, and those of its reference."""
        own = self.group_counts.proportion(rate)
        return own, own.at(self.reference)

    def of_reference(self, values: Floats) -> Floats:
        """For each unit, the value that its reference has, or NaN if it has no reference."""
        chosen = values[self.reference].astype(float)
        chosen[self.reference == NO_REFERENCE] = np.nan
        return chosen
