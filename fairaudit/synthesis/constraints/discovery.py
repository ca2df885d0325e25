"""Finds the constraints of the training rows on a sample, confirms them on all rows, and applies the config's."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fairaudit.config.entries import ConstraintEntry
from fairaudit.data.infer_types import ColumnEncoder
from fairaudit.errors import FairauditError, listing, quoted
from fairaudit.stats.arrays import Floats
from fairaudit.synthesis.constraints.dependencies import Dependency, find_dependencies
from fairaudit.synthesis.constraints.empty_cells import EmptyCells, find_empty_cells, find_empty_sides
from fairaudit.synthesis.constraints.equations import Equation, unit_of, with_rounding
from fairaudit.synthesis.constraints.evidence import MAX_EXCEPTIONS, Constraint, Values
from fairaudit.synthesis.constraints.orders import Order, find_orders
from fairaudit.synthesis.constraints.relations import find_equations


class Found(NamedTuple):
    """A constraint, with the number of training rows that break it and what the config says of it."""

    constraint: Constraint
    exceptions: int
    is_added: bool = False
    is_enabled: bool = True


def discover(
    encoders: Sequence[ColumnEncoder], sample: Floats, values: Values, entries: Sequence[ConstraintEntry]
) -> list[Found]:
    """Every constraint that the rows keep, and those that the config adds.

    `sample` has some of the rows, one for each person, and `values` has them all.
    """
    names, found = [encoder.column for encoder in encoders], []
    added = [_added(entry, encoders, values) for entry in entries if entry.enabled]
    for constraint in _candidates(encoders, sample, values):
        is_broken, columns = constraint.broken(values), {names[i] for i in constraint.columns}
        if is_broken.mean() > MAX_EXCEPTIONS:
            continue
        matching = [each for each in entries if each.kind == constraint.kind and set(each.columns) in (set(), columns)]
        if not any(entry.enabled for entry in matching):
            found.append(Found(constraint, int(is_broken.sum()), is_enabled=not matching))
    return [*added, *found]


def _candidates(encoders: Sequence[ColumnEncoder], sample: Floats, values: Values) -> Iterator[Constraint]:
    numbers, dates = ([i for i, each in enumerate(encoders) if each.kind == kind] for kind in ("number", "date"))
    is_ordered = np.isin(range(len(encoders)), numbers + dates)
    equations = find_equations(sample, sorted(numbers + dates), numbers)
    # An equation between two columns says more than that one determines the other: it covers new values too.
    related = [set(equation.columns) for equation in equations]
    pairs = (pair for pair in find_dependencies(sample, is_ordered) if set(pair) not in related)
    yield from (Dependency.fit(*pair, values) for pair in pairs)
    yield from equations
    yield from find_orders(sample, numbers)
    yield from find_orders(sample, dates)
    yield from find_empty_cells(sample)
    yield from find_empty_sides(sample, numbers + dates, values)


def _added(entry: ConstraintEntry, encoders: Sequence[ColumnEncoder], values: Values) -> Found:
    """The constraint that a config's entry states. One that most real rows break is taken for a mistake."""
    names, place = [encoder.column for encoder in encoders], f"The constraint {entry.kind} on {listing(entry.columns)}"
    for column in entry.columns:
        if column not in names:
            raise FairauditError(
                f"{place} cannot be kept, since synthetic rows get no real value of {quoted(column)}.",
                "If that column identifies nobody, list it under dataset.numeric or dataset.categorical.",
            )
        if entry.kind in ("order", "sum", "product") and encoders[names.index(column)].kind == "category":
            raise FairauditError(f"{place} needs numbers or dates, and {quoted(column)} has text.", "Remove it.")
    if entry.kind == "order" and len({encoders[names.index(column)].kind for column in entry.columns}) > 1:
        raise FairauditError(f"{place} compares a number with a date.", "Name two numbers, or two dates.")
    first, *others = map(names.index, entry.columns)
    constraint: Constraint
    if entry.kind in ("sum", "product"):
        is_product, unit = entry.kind == "product", unit_of(values(first))
        plain = Equation(first, tuple(others), (1,) * len(others), float(is_product), is_product, unit, 0, unit / 2)
        constraint = with_rounding(plain, values) or plain
    elif entry.kind == "empty":
        constraint = EmptyCells.together(first, others[0])
    elif np.isnan(values(first) + values(others[0])).all():
        raise FairauditError(f"{place} cannot be kept, since no training row has both.", "Remove it.")
    else:
        constraint = Order(first, others[0]) if entry.kind == "order" else Dependency.fit(first, others[0], values)
    is_broken = constraint.broken(values)
    if is_broken.mean() > 0.5:
        raise FairauditError(
            f"{place} is broken by {is_broken.mean():.0%} of the real training rows.",
            "Check its columns, and their order.",
        )
    return Found(constraint, int(is_broken.sum()), is_added=True)
