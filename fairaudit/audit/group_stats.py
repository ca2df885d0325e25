"""Counts the observations for every unit, and chooses each attribute's reference."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from fairaudit.audit.contrasts import Ranking, choose_reference, highest_position
from fairaudit.audit.group_counts import FN, FP, NO_REFERENCE, TN, TP, GroupComparison, GroupCounts, Sums
from fairaudit.audit.group_index import GroupIndex, index_groups
from fairaudit.audit.observations import Observations
from fairaudit.config.schema import Config
from fairaudit.data.columns import MISSING
from fairaudit.data.outcome import Outcome
from fairaudit.stats.arrays import Floats, Ints, divide

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class GroupStats(GroupComparison):
    """All that a metric may read. `has` names what the observations offer, and is matched with a metric's needs."""

    observations: Observations
    group_index: GroupIndex
    config: Config
    has: frozenset[str]
    highest: Ints
    reference_rules: list[str]
    computed: dict[Callable[..., Any], Any] = field(default_factory=dict)

    def once(self, compute: Callable[["GroupStats"], T]) -> T:
        """Work that several metrics share."""
        if compute not in self.computed:
            self.computed[compute] = compute(self)
        return self.computed[compute]

    def class_counts(self, outcome: Outcome) -> GroupCounts:
        """Each class's count, under its code, and their sum under `recorded`."""
        levels = len(outcome.classes.levels)
        tables = (
            self.group_index.sum_rows(outcome.classes.codes, levels, weighted_count)
            for weighted_count in row_weight_sums(self.observations)
        )
        return GroupCounts(
            *({"recorded": t[:, 1:].sum(1), **{str(c): t[:, c + 1] for c in range(levels)}} for t in tables)
        )


def row_weight_sums(observations: Observations) -> list[Floats | None]:
    """Each row's people and, with survey weights, the sums of their weights and squared weights."""
    people, weight = observations.people, observations.weight
    if weight is None:
        return [people]
    weighted_count = weight if people is None else people * weight
    return [people, weighted_count, weighted_count * weight]


def count_groups(observations: Observations, config: Config, group_index: GroupIndex | None = None) -> GroupStats:
    """Add up the observations for every unit, which gives the metrics all that they read."""
    group_index = group_index or index_groups(
        observations.attributes, config, intersections=config.audits_intersections
    )
    label, decision = (_judged(outcome) for outcome in (observations.label, observations.decision))
    offered = {
        "label": label,
        "classes": observations.label,
        "decision": decision,
        "prediction": _judged(observations.prediction),
        "score": observations.score,
        "probability": observations.is_probability or None,
        "amount": observations.amount,
        "regression": observations.predicted_amount,
        "control": observations.controls or None,
        "strata": observations.strata,
        "estimated": observations.mixing or None,
    }
    has = frozenset(name for name, value in offered.items() if value is not None)
    absent = np.full(len(group_index.cell_of_row), MISSING, np.int8)
    joint = (label.flags() if label else absent) * np.int8(3) + (decision.flags() if decision else absent) + np.int8(3)
    group_counts = GroupCounts(
        *(
            _sums(group_index.sum_rows(joint, 8, weighted_count).reshape(-1, 3, 3), has)
            for weighted_count in row_weight_sums(observations)
        )
    )
    _count_numbers(group_counts, group_index, observations)
    ranking = Ranking(*_standing(group_counts, group_index, observations, has))
    reference, highest = np.full(group_index.size, NO_REFERENCE), np.full(group_index.size, NO_REFERENCE)
    is_within_reference = np.zeros(group_index.size, bool)
    rules = []
    for grouping in group_index.groupings:
        compared = grouping.groups[grouping.is_compared]
        highest[grouping.units] = highest_position(compared, ranking, config.min_group_size)
        chosen = choose_reference(grouping, ranking, config.min_group_size, observations.references)
        reference[grouping.units] = chosen.position
        is_within_reference[chosen.members] = True
        rules.append(chosen.rule)
    return GroupStats(
        group_counts=group_counts,
        reference=reference,
        is_within_reference=is_within_reference,
        confidence=config.confidence,
        observations=observations,
        group_index=group_index,
        config=config,
        has=has,
        highest=highest,
        reference_rules=rules,
    )


def _judged(outcome: Outcome | None) -> Outcome | None:
    return outcome if outcome and outcome.good is not None else None


def _sums(table: Floats, has: frozenset[str]) -> Sums:
    """`table` is units by label by decision; each of the two runs missing, unfavorable, favorable."""
    sums = {"n": table.sum((1, 2))}
    if "label" in has:
        sums |= {"labelled": table[:, 1:].sum((1, 2)), "favorable": table[:, 2].sum(1)}
    if "decision" in has:
        sums |= {"decided": table[:, :, 1:].sum((1, 2)), "selected": table[:, :, 2].sum(1)}
    if {"label", "prediction"} <= has:
        sums |= {TP: table[:, 2, 2], FP: table[:, 1, 2], FN: table[:, 2, 1], TN: table[:, 1, 1]}
    return sums


def _count_numbers(group_counts: GroupCounts, group_index: GroupIndex, observations: Observations) -> None:
    """Adds the people who have a score, an amount, and an amount or a decision with every control."""
    numbers = {
        "scored": observations.score,
        "measured": observations.amount,
        "predicted": observations.predicted_amount,
    }
    present = {name: ~np.isnan(values) for name, values in numbers.items() if values is not None}
    if observations.label and "scored" in present:
        present["scored_and_labelled"] = present["scored"] & (observations.label.classes.codes != MISSING)
    if "predicted" in present:
        present["predicted_and_measured"] = present["predicted"] & present["measured"]
    if observations.controls and "measured" in present:
        present["adjusted"] = observations.has_amount_and_controls()
    if observations.controls and _judged(observations.decision):
        present["decided_and_controlled"] = observations.has_decision_and_controls()
    for name, rows in present.items():
        for sums, weighted_count in zip(
            (group_counts.people, group_counts.weights, group_counts.squared_weights),
            row_weight_sums(observations),
            strict=False,
        ):
            assert sums is not None
            sums[name] = group_index.sum_rows(rows.view(np.int8) - np.int8(1), 1, weighted_count)[:, 1]


def _standing(
    group_counts: GroupCounts, group_index: GroupIndex, observations: Observations, has: frozenset[str]
) -> tuple[Floats, Floats, str]:
    """How well each unit fares, how many people that rests on, and the rule's name."""
    if "decision" in has:
        rate = divide(group_counts.weighted_count(["selected"]), group_counts.weighted_count(["decided"]))
        return rate, group_counts.people["decided"], "highest selection rate"
    if "label" in has:
        rate = divide(group_counts.weighted_count(["favorable"]), group_counts.weighted_count(["labelled"]))
        return rate, group_counts.people["labelled"], "highest base rate"
    for name, values, word in (("measured", observations.amount, "amount"), ("scored", observations.score, "score")):
        if values is not None:
            weighted_count = row_weight_sums(observations)[observations.weight is not None]
            sums = np.bincount(
                group_index.cell_of_row, np.nan_to_num(values) * (1 if weighted_count is None else weighted_count)
            )
            mean, is_up = (
                divide(group_index.sum_cells(sums.astype(float)), group_counts.weighted_count([name])),
                observations.higher_is_better,
            )
            return (
                mean if is_up else -mean,
                group_counts.people[name],
                f"{'highest' if is_up else 'lowest'} mean {word}",
            )
    return group_counts.people["n"], group_counts.people["n"], "largest"
