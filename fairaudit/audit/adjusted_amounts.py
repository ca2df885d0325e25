"""Fits the amount, and its logarithm, on each attribute's groups and the controls."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from fairaudit.audit.adjustment import Adjusted, against_reference
from fairaudit.audit.group_stats import GroupStats
from fairaudit.audit.metric import Estimate
from fairaudit.audit.result import Coefficient
from fairaudit.data.columns import Categories
from fairaudit.stats.arrays import Bools, Floats, Ints
from fairaudit.stats.means import t_interval
from fairaudit.stats.regression import GroupEffects, RegressionChunk

VALUES_IN_CHUNK = 100_000
SAMPLE = 200_000
# The coefficient of a category that few people hold is close to their own pay.
FEWEST_HOLDERS = 10
NOT_POSITIVE = "some amounts are 0 or less, and have no logarithm"
COLLINEAR = "the groups and the other controls determine this one"


class AmountGaps(NamedTuple):
    """Arrays over the units. `unadjusted` is the gap in means among the people who are in the fit."""

    gap: Floats
    variance: Floats
    degrees: Floats
    log_gap: Floats
    log_variance: Floats
    log_degrees: Floats
    overlap: Floats
    unadjusted: Floats


class _RegressionRows(NamedTuple):
    """What the fits read. `outcomes` are the amount and its logarithm, and `scatter` their variances within a row."""

    cells: Ints
    controls: list[Floats | Categories]
    outcomes: Floats
    is_complete: Bools
    people: Floats | None
    weight: Floats | None = None
    scatter: Floats | None = None


def amount_gaps(stats: GroupStats) -> AmountGaps:
    """Each unit's gaps to the reference once the controls are allowed for."""
    return AmountGaps(*stats.once(_fits).figures)


def has_logarithms(stats: GroupStats) -> bool:
    """Whether every amount in the fit is above 0. To leave out the others could hide the very gap that is sought."""
    seen = stats.observations
    assert seen.amount is not None
    return not (seen.has_amount_and_controls() & (seen.amount <= 0)).any()


def in_percent(log_ratio: Floats) -> Floats:
    """How many percent more, from the logarithm of a ratio."""
    with np.errstate(over="ignore"):
        return 100 * np.expm1(log_ratio)


def coefficients(stats: GroupStats, columns: tuple[str, ...]) -> tuple[Coefficient, ...]:
    """The controls' coefficients in this attribute's fit, without those that rest on few people."""
    if not {"amount", "control"} <= stats.has or (fit := stats.once(_fits).fits.get(columns)) is None:
        return ()
    terms, contrasts = stats.once(_shown_terms)
    (value, error), (log_value, log_error) = (fit.slope_estimates(contrasts, outcome) for outcome in range(2))
    degrees = np.minimum([term.people - 1 for term in terms], fit.spare if fit.spare > 0 else np.nan)
    reasons = ((np.isnan(value), COLLINEAR), (~np.isnan(value), NOT_POSITIVE))
    log_value = log_value if stats.once(has_logarithms) else log_value * np.nan
    log_low, log_high = t_interval(log_value, log_error, degrees, stats.confidence)
    amounts, percents = (
        estimate.figures(intervals=stats.observations.is_evidence)
        for estimate in (
            Estimate(value, *t_interval(value, error, degrees, stats.confidence), reasons),
            Estimate(in_percent(log_value), in_percent(log_low), in_percent(log_high), reasons),
        )
    )
    return tuple(
        Coefficient(**term._asdict(), amount=amount, percent=percent)
        for term, amount, percent in zip(terms, amounts, percents, strict=True)
    )


class _Term(NamedTuple):
    column: str
    category: str | None
    baseline: str | None
    people: int


def _shown_terms(stats: GroupStats) -> tuple[list[_Term], Floats]:
    """Each category against its control's most common one, and each number; with their combinations of the slopes."""
    given, fewest = stats.once(_rows), max(stats.config.min_group_size, FEWEST_HOLDERS)
    people = given.is_complete * (1.0 if given.people is None else given.people)
    starts = np.cumsum([0, *map(_width, given.controls)])
    terms, contrasts = [], []

    def slope(position: int) -> Floats:
        return (np.arange(starts[-1]) == position).astype(float)

    for column, control, start in zip(stats.observations.controls, given.controls, starts, strict=False):
        if not isinstance(control, Categories):
            # A number that is the same for nearly everyone marks the others out as a category does.
            codes = np.unique(control, return_inverse=True)[1]
            holders = people.sum() - np.bincount(codes, people).max(initial=0)
            if holders >= fewest:
                terms.append(_Term(column, None, None, round(holders)))
                contrasts.append(slope(start))
            continue
        sizes = np.bincount(np.maximum(control.codes, 0), people, len(control.levels))
        baseline = int(sizes.argmax())
        for code in np.flatnonzero(sizes >= fewest).tolist():
            if code != baseline:
                terms.append(_Term(column, control.levels[code], control.levels[baseline], round(sizes[code])))
                # The first category has no slope of its own.
                contrasts.append((code > 0) * slope(start + code - 1) - (baseline > 0) * slope(start + baseline - 1))
    return terms, np.array(contrasts).reshape(len(terms), starts[-1])


def _fits(stats: GroupStats) -> Adjusted[GroupEffects]:
    def read(fit: GroupEffects, reference: int) -> Floats:
        amounts = fit.outcome_means[:, 0]
        gaps = *fit.gaps(reference, 0), *fit.gaps(reference, 1)
        return np.array([*gaps, fit.overlap(reference), amounts - amounts[reference]])

    return against_reference(stats, lambda *groups: _fit(stats, *groups), read, len(AmountGaps._fields))


def _rows(stats: GroupStats) -> _RegressionRows:
    """People who agree in their cell and every control are merged, as millions often make a few thousand kinds."""
    seen = stats.observations
    assert seen.amount is not None
    logarithm = np.log(np.where(seen.amount > 0, seen.amount, 1))
    rows = _RegressionRows(
        stats.group_index.cell_of_row,
        list(seen.controls.values()),
        np.array([seen.amount, logarithm]),
        seen.has_amount_and_controls(),
        seen.people,
        seen.weight,
    )
    if rows.weight is not None:
        return rows
    keys = {str(i): each.codes if isinstance(each, Categories) else each for i, each in enumerate(rows.controls)}
    table = pl.DataFrame(
        keys | {"cell": rows.cells, "amount": seen.amount, "log": logarithm, "is_complete": rows.is_complete}
    )
    if table.head(SAMPLE).n_unique([*keys, "cell"]) > SAMPLE // 2:
        return rows
    table = table.with_columns(people=1.0 if seen.people is None else pl.Series(seen.people, dtype=pl.Float64))
    people, outcomes = pl.col("people"), pl.col("amount", "log")
    means = (outcomes * people).sum() / people.sum()
    scatters = [
        (((pl.col(name) - (pl.col(name) * people).sum() / people.sum()) ** 2 * people).sum() / people.sum()).alias(
            f"{name}_scatter"
        )
        for name in ("amount", "log")
    ]
    kinds = table.lazy().filter(pl.col("is_complete") & (people > 0)).group_by(*keys, "cell")
    merged = kinds.agg(means, *scatters, people.sum())
    columns = {part.name: part.to_numpy() for part in merged.sort(*keys, "cell").collect()}
    controls = [
        each._replace(codes=columns[key]) if isinstance(each, Categories) else columns[key]
        for key, each in zip(keys, rows.controls, strict=True)
    ]
    return _RegressionRows(
        columns["cell"],
        controls,
        np.array([columns["amount"], columns["log"]]),
        np.ones(len(columns["cell"]), bool),
        columns["people"],
        scatter=np.array([columns["amount_scatter"], columns["log_scatter"]]),
    )


def _width(control: Floats | Categories) -> int:
    return max(len(control.levels) - 1, 0) if isinstance(control, Categories) else 1


def _fit(stats: GroupStats, group_of_cell: Ints, groups: int) -> GroupEffects:
    given = stats.once(_rows)
    width = sum(map(_width, given.controls))
    step = max(VALUES_IN_CHUNK // (width + 1), 1000)

    def chunks() -> Iterator[RegressionChunk]:
        for start in range(0, len(given.cells), step):
            rows = start + np.flatnonzero(given.is_complete[start : start + step])
            columns = [
                control.codes[rows, None] == np.arange(1, len(control.levels))
                if isinstance(control, Categories)
                else control[rows, None]
                for control in given.controls
            ]
            people, weight = (
                np.ones(len(rows)) if array is None else array[rows] for array in (given.people, given.weight)
            )
            values = np.hstack([*columns, given.outcomes[:, rows].T], dtype=float)
            scatter = np.zeros((len(rows), 2)) if given.scatter is None else given.scatter[:, rows].T
            yield RegressionChunk(group_of_cell[given.cells[rows]], values, people, weight, scatter)

    return GroupEffects(chunks, groups, width, outcomes=2)
