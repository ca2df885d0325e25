"""Yes-or-no questions about one column, for subgroups and for the surrogate tree."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import combinations

import numpy as np
from msgspec.structs import replace

from fairaudit.data.identifiers import MIN_PEOPLE
from fairaudit.data.infer_types import ColumnEncoder
from fairaudit.diagnosis.data import DiagnosisData
from fairaudit.diagnosis.result import Condition
from fairaudit.models.features import Matrix
from fairaudit.stats.arrays import Bools, Ints

MAX_CATEGORIES = 20
CUT_SHARES = np.array([0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95])


def are_many(persons: Ints) -> bool:
    """Whether the rows with these codes belong to enough people for a report to describe them."""
    return len(np.unique(persons[:MIN_PEOPLE])) == MIN_PEOPLE or len(np.unique(persons)) >= MIN_PEOPLE


def can_quote(encoder: ColumnEncoder, persons: Ints) -> bool:
    """Whether a report may quote the category that the rows with these codes have."""
    return not encoder.has_names and are_many(persons)


def conditions_of(
    encoder: ColumnEncoder, values: Matrix, persons: Ints, min_rows: int, *, ranges: bool
) -> Iterator[Condition]:
    """The conditions worth trying on one column: an empty cell, its commonest categories, or cuts at its quantiles.

    An empty cell or a category needs at least `min_rows` of these values, and many of the `persons` whose they are.
    Without `ranges`, a number gets upper bounds only.
    """
    known = np.sort(values[~np.isnan(values)])
    if min(len(known), len(values) - len(known)) >= min_rows and are_many(persons[np.isnan(values)]):
        yield Condition(column=encoder.column, text=f"{encoder.column} is empty", is_missing=True)
    if encoder.kind == "category":
        sizes = np.bincount(known.astype(int), minlength=len(encoder.levels))[: len(encoder.levels)]
        for code in np.argsort(-sizes, kind="stable")[:MAX_CATEGORIES]:
            if min_rows <= sizes[code] < len(values) and can_quote(encoder, persons[values == code]):
                yield Condition(
                    column=encoder.column,
                    text=f"{encoder.column} = {encoder.levels[code]}",
                    equals=encoder.levels[code],
                )
    elif len(known):
        # A cut at the lowest value moves just above it, so that "more than zero" can be asked.
        places = (CUT_SHARES * len(known)).astype(int)
        above = known.take(np.searchsorted(known, known[places], side="right"), mode="clip")
        slack = max(len(known) // 100, len(persons) // len(np.unique(persons)) * 2 - 2)
        cuts = [
            _rounded(cut, known, slack)
            for cut in np.unique(np.where(known[places] == known[0], above, known[places]))
            if cut > known[0]
        ]
        ends: list[float | None] = [None, *dict.fromkeys(cuts), None]
        for low, high in combinations(ends, 2) if ranges else ((None, cut) for cut in ends[1:-1]):
            if (low, high) != (None, None):
                yield between(encoder, low, high)


def _rounded(cut: float, known: Matrix, slack: int) -> float:
    """As few digits as move the cut by at most `slack` rows, since it should be readable and no person's own value."""
    for digits in range(2, 8):
        short = float(f"{cut:.{digits}g}")
        if abs(int(np.searchsorted(known, np.float32(short))) - int(np.searchsorted(known, cut))) <= slack:
            break
    return short


def between(encoder: ColumnEncoder, low: float | None, high: float | None) -> Condition:
    """The condition that a number or date is at least `low` and below `high`. None is an open end."""

    def shown(limit: float) -> str:
        return str(date(1970, 1, 1) + timedelta(int(limit))) if encoder.kind == "date" else f"{limit:.10g}"

    if high is None:
        text = f"{encoder.column} >= {shown(low or 0)}"
    else:
        text = ("" if low is None else f"{shown(low)} <= ") + f"{encoder.column} < {shown(high)}"
    return Condition(column=encoder.column, text=text, low=low, high=high)


def negated(condition: Condition, encoder: ColumnEncoder, *, has_missing: bool) -> Condition:
    """The opposite of a condition. That of an upper bound is a lower bound, unless the column has empty cells."""
    if condition.high is not None and condition.low is None and not has_missing:
        return between(encoder, condition.high, None)
    text = f"{encoder.column} != {condition.equals}" if condition.equals is not None else f"not ({condition.text})"
    return replace(condition, text=text, is_negated=True)


def meets(data: DiagnosisData, matrix: Matrix, conditions: Sequence[Condition]) -> Bools:
    """Which rows meet each condition, as an array with a row for each condition and a column for each row of data."""
    masks = np.empty((len(conditions), len(matrix)), bool)
    columns = {name: matrix[:, data.position(name)].astype(np.float32) for name in {each.column for each in conditions}}
    for mask, condition in zip(masks, conditions, strict=True):
        index = data.position(condition.column)
        values = columns[condition.column]
        if condition.is_missing:
            mask[:] = np.isnan(values)
        elif condition.equals is not None:
            mask[:] = values == data.features.encoders[index].levels.index(condition.equals)
        else:
            mask[:] = (values >= (-np.inf if condition.low is None else condition.low)) & (
                values < (np.inf if condition.high is None else condition.high)
            )
        mask ^= condition.is_negated
    return masks
