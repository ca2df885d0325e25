"""Counts the observations for every unit, and chooses each attribute's reference."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from fairaudit.audit.group_counts import FN, FP, NO_REFERENCE, TN, TP, Comparison, Sums, Tally
from fairaudit.audit.group_index import Family, Layout, lay_out
from fairaudit.audit.observations import Observations
from fairaudit.audit.result import sizeable
from fairaudit.config.schema import Config
from fairaudit.data.columns import MISSING
from fairaudit.data.outcome import Outcome
from fairaudit.stats.arrays import Bools, Floats, Ints, divide

PRIVILEGED = "privileged"

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Study(Comparison):
    """All that a metric may read. `has` names what the observations offer, and is matched with a metric's needs."""

    observations: Observations
    layout: Layout
    config: Config
    has: frozenset[str]
    highest: Ints
    reference_rules: list[str]
    computed: dict[Callable[..., Any], Any] = field(default_factory=dict)

    def once(self, compute: Callable[["Study"], T]) -> T:
        """Work that several metrics share."""
        if compute not in self.computed:
            self.computed[compute] = compute(self)
        return self.computed[compute]

    def class_tally(self, outcome: Outcome) -> Tally:
        """Each class's count, under its code, and their sum under `recorded`."""
        levels = len(outcome.classes.levels)
        tables = (self.layout.sum_rows(outcome.classes.codes, levels, mass) for mass in row_masses(self.observations))
        return Tally(*({"recorded": t[:, 1:].sum(1), **{str(c): t[:, c + 1] for c in range(levels)}} for t in tables))


def row_masses(observations: Observations) -> list[Floats | None]:
    """Each row's people and, with survey weights, the sums of their weights and squared weights."""
    people, weight = observations.people, observations.weight
    if weight is None:
        return [people]
    mass = weight if people is None else people * weight
    return [people, mass, mass * weight]


def study(observations: Observations, config: Config) -> Study:
    layout = lay_out(observations.attributes, config, intersections=config.audits_intersections)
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
    absent = np.full(len(layout.cell_of_row), MISSING, np.int8)
    joint = (label.flags() if label else absent) * np.int8(3) + (decision.flags() if decision else absent) + np.int8(3)
    tally = Tally(*(_sums(layout.sum_rows(joint, 8, mass).reshape(-1, 3, 3), has) for mass in row_masses(observations)))
    _count_numbers(tally, layout, observations)
    standing, size, by = _standing(tally, layout, observations, has)
    reference, highest = np.full(layout.size, NO_REFERENCE), np.full(layout.size, NO_REFERENCE)
    is_within_reference = np.zeros(layout.size, bool)
    rules = []
    for family in layout.families:
        highest[family.units] = _highest(family, family.is_compared, standing, size, config.min_group_size)
        if family.is_fully_named and family.is_privileged.any():
            chosen = family.privileged_pool or int(family.groups[family.is_privileged][0])
            is_within_reference[family.groups[family.is_privileged]] = True
            rules.append(PRIVILEGED)
        else:
            candidates = family.is_privileged if family.is_privileged.any() else family.is_compared
            chosen = _highest(family, candidates, standing, size, config.min_group_size)
            rules.append(by + " among the privileged" * bool(family.is_privileged.any()))
        reference[family.units] = chosen
        is_within_reference[chosen] |= chosen != NO_REFERENCE
    return Study(
        tally=tally,
        reference=reference,
        is_within_reference=is_within_reference,
        confidence=config.confidence,
        observations=observations,
        layout=layout,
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


def _count_numbers(tally: Tally, layout: Layout, observations: Observations) -> None:
    """Adds the people who have a score, an amount, and an amount with every control."""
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
    if observations.controls:
        present["adjusted"] = observations.is_adjustable()
    for name, rows in present.items():
        for sums, mass in zip(
            (tally.people, tally.weights, tally.squared_weights), row_masses(observations), strict=False
        ):
            assert sums is not None
            sums[name] = layout.sum_rows(rows.view(np.int8) - np.int8(1), 1, mass)[:, 1]


def _standing(
    tally: Tally, layout: Layout, observations: Observations, has: frozenset[str]
) -> tuple[Floats, Floats, str]:
    """How well each unit fares, how many people that rests on, and the rule's name."""
    if "decision" in has:
        rate = divide(tally.mass(["selected"]), tally.mass(["decided"]))
        return rate, tally.people["decided"], "highest selection rate"
    if "label" in has:
        rate = divide(tally.mass(["favorable"]), tally.mass(["labelled"]))
        return rate, tally.people["labelled"], "highest base rate"
    for name, values, word in (("measured", observations.amount, "amount"), ("scored", observations.score, "score")):
        if values is not None:
            mass = row_masses(observations)[observations.weight is not None]
            sums = np.bincount(layout.cell_of_row, np.nan_to_num(values) * (1 if mass is None else mass))
            mean, is_up = (
                divide(layout.sum_cells(sums.astype(float)), tally.mass([name])),
                observations.higher_is_better,
            )
            return mean if is_up else -mean, tally.people[name], f"{'highest' if is_up else 'lowest'} mean {word}"
    return tally.people["n"], tally.people["n"], "largest"


def _highest(family: Family, candidates: Bools, standing: Floats, size: Floats, minimum: int) -> int:
    units = family.groups[candidates]
    units = units[~np.isnan(standing[units]) & (size[units] > 0)]
    large = sizeable(units.tolist(), minimum, size=size.__getitem__)
    return max(large, key=lambda unit: (standing[unit], size[unit]), default=NO_REFERENCE)
