"""Makes Observations of a counted table, by the roles that the config gives its columns."""

import numpy as np

from fairaudit.audit.count import row_counts
from fairaudit.audit.observations import Observations
from fairaudit.audit.read_roles import (
    one_class_error,
    read_attributes,
    read_prediction,
    read_weights,
    with_favorable,
)
from fairaudit.audit.read_strata import read_strata
from fairaudit.audit.selecting import thresholded, with_selection
from fairaudit.config.schema import Config
from fairaudit.data.columns import Categories
from fairaudit.data.outcome import read_outcome
from fairaudit.data.preprocessing import synthetic_rows
from fairaudit.data.queries import EMPTY
from fairaudit.data.table import Table
from fairaudit.errors import FairauditError, quoted
from fairaudit.io.source import Source
from fairaudit.stats.arrays import Bools, Floats

MAX_CONTROL_LEVELS = 1000
FEW_CODES = 12


def observe(table: Table, source: Source, config: Config, assumed: list[str] | None = None) -> Observations:
    """The observations of the config's first prediction or score; `Config.each_decision` gives a config for each.

    Given a list of things `assumed`, evident favorable values are taken and added to it.
    """
    config = next(iter(config.each_decision().values()))
    predicted, scored = next(iter(config.prediction), None), next(iter(config.score), None)
    label = prediction = None
    if config.label:
        label = with_favorable(
            read_outcome(table, config.label, config.favorable, "--favorable"), "--favorable", assumed
        )
        if not predicted and not scored and len(label.classes.present().levels) < 2:
            raise one_class_error(label)
    score, is_infinite = _scores(table, scored, config.threshold) if scored else (None, None)
    if predicted and not config.is_regression:
        prediction = read_prediction(table, predicted, config, label, assumed)
    elif scored and score is not None and config.threshold:
        prediction = thresholded(scored, score, config.threshold[0], config.higher_is_better is not False)
    people = np.ones(len(table)) if table.people is None and config.missingness else table.people
    empty = [name for name in table.raw.columns if name.startswith(EMPTY)]
    observations = Observations(
        rows=row_counts(table, source),
        attributes=read_attributes(table, config),
        label=label,
        prediction=prediction,
        score=score,
        score_column=scored,
        has_infinite_score=is_infinite,
        threshold=next(iter(config.threshold), None),
        is_probability=score is not None
        and is_infinite is None
        and bool(np.nanmin(score) >= 0 and np.nanmax(score) <= 1),
        amount=_numbers(table, config.numeric_outcome),
        predicted_amount=_numbers(table, predicted if config.is_regression else None),
        higher_is_better=config.higher_is_better is not False,
        is_direction_assumed=config.higher_is_better is None,
        controls={column: _control(table, column, config) for column in config.control},
        strata=read_strata(table, config),
        people=table.people,
        weight=read_weights(table, config),
        empty_cells={name.removeprefix(EMPTY): table.raw[name].cast(float).to_numpy() * people for name in empty},
        is_evidence=not synthetic_rows(table).any(),
    )
    if scored and config.select:
        observations = with_selection(observations, config.select)
    if not config.group_probabilities:
        return observations
    from fairaudit.audit.estimated import with_estimated_groups

    return with_estimated_groups(observations, table, config)


def _numbers(table: Table, column: str | None) -> Floats | None:
    if column is None:
        return None
    numbers = table.numbers(column)
    if np.isnan(numbers).all():
        raise FairauditError(f"The column {quoted(column)} has no numbers.", "Choose another column.")
    return numbers


def _scores(table: Table, column: str, thresholds: tuple[float, ...]) -> tuple[Floats, Bools | None]:
    """The scores, and which of them were infinite if any was."""
    score = table.numbers(column, keep_infinite=True)
    is_finite = np.isfinite(score)
    if not is_finite.any():
        raise FairauditError(f"The column {quoted(column)} has no numbers.", "Choose another column.")
    low, high = np.nanmin(score), np.nanmax(score)
    for threshold in thresholds:
        # A cut-off of 50 on chances, or of 0.5 on deciles, would treat everyone alike and so look perfectly fair.
        if not low <= threshold <= high and not 0 <= min(low, threshold) <= max(high, threshold) <= 1:
            raise FairauditError(
                f"The threshold {threshold:g} is outside {quoted(column)}, which runs from {low:g} to {high:g}.",
                "Give it on the score's own scale.",
            )
    if np.isfinite([low, high]).all():
        return score, None
    finite = np.append(score[is_finite], thresholds)
    return np.clip(score, np.nextafter(finite.min(), -np.inf), np.nextafter(finite.max(), np.inf)), np.isinf(score)


def _may_be_codes(numbers: Floats) -> bool:
    values = np.unique(numbers[:: len(numbers) // 10_000 + 1])
    values = values[~np.isnan(values)]
    return 2 < len(values) <= FEW_CODES and bool((values == np.round(values)).all())


def _control(table: Table, column: str, config: Config) -> Floats | Categories:
    if column not in table.recoded and column not in config.dataset.categorical:
        numbers, strays = table.numbers_and_strays(column)
        if not strays:
            if column not in config.dataset.numeric and _may_be_codes(numbers):
                table.note(
                    "column_type",
                    f"The control {quoted(column)} is fitted as a number. If its values are codes, "
                    "name it with --categorical.",
                    column,
                )
            return numbers
        if len(np.unique(numbers)) > 5 * len(strays) + 10:
            return table.numbers(column)  # Numbers with a slip among them: this raises an error that names it.
    categories = table.categories(column)
    if len(categories.levels) > MAX_CONTROL_LEVELS:
        raise FairauditError(
            f"The control {quoted(column)} has {len(categories.levels):,} categories; "
            f"the limit is {MAX_CONTROL_LEVELS:,}.",
            "Choose a coarser column.",
        )
    return categories
