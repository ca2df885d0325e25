"""The rows whose date or number lies in a range."""

import numpy as np
import polars as pl

from fairaudit.config.steps import KeepRows
from fairaudit.data.columns import distinct_texts, try_numbers
from fairaudit.data.dates import read_date, read_dates, report_unreadable
from fairaudit.data.table import Table
from fairaudit.errors import FairauditError, quoted
from fairaudit.number_reading import read_numbers
from fairaudit.stats.arrays import Bools, Floats

LAST_MOMENT_OF_DAY = 86_400_000_000 - 1


def in_range(table: Table, step: KeepRows) -> Bools:
    """Which rows lie from `min` to `max`, both included. A last day without a time lasts until midnight."""
    bounds = {name: text for name, text in (("min", step.min), ("max", step.max)) if text is not None}
    numbers = {name: read_numbers([text.strip()])[0] for name, text in bounds.items()}
    limits = {name: number for name, number in numbers.items() if number is not None}
    if len(limits) == len(bounds):
        if step.day_first is not None:
            raise FairauditError("keep_rows has day_first, but its range is of numbers.", "Remove day_first.")
        values = _numbers(table, step.column)
    else:
        values = microseconds(read_dates(table, step.column, step.day_first))
        for name, text in bounds.items():
            limits[name] = microseconds(read_date(text, step.day_first, f"The {name} of keep_rows"))[0]
        if step.max is not None and ":" not in step.max:
            limits["max"] += LAST_MOMENT_OF_DAY
    low, high = limits.get("min", -np.inf), limits.get("max", np.inf)
    if low > high:
        raise FairauditError(f"The min of keep_rows is above its max, for {quoted(step.column)}.", "Swap them.")
    if empty := table.size(np.isnan(values)):
        message = f"Of the rows that keep_rows removed, {empty:,} had no usable value in {quoted(step.column)}."
        table.note("missing_values", message, step.column)
    return (values >= low) & (values <= high)


def microseconds(moments: pl.Series) -> Floats:
    """Times as numbers that compare alike, NaN where missing."""
    return moments.dt.epoch("us").cast(pl.Float64).to_numpy()


def _numbers(table: Table, column: str) -> Floats:
    if column in table.recoded:
        return table.numbers(column)
    numbers, strays = try_numbers(table.raw[column], table.missing, table.number_style, keep_infinite=True)
    if strays and np.isnan(numbers).all():
        raise FairauditError(
            f"The range of keep_rows is of numbers, and {quoted(column)} holds none.",
            "For dates, write min and max in full, such as 2026-01-31.",
        )
    if strays:
        written, unreadable = distinct_texts(table.raw[column]), set(strays)
        is_stray = written.is_in([code for code, text in enumerate(written.levels) if text in unreadable])
        report_unreadable(table, column, is_stray, ~np.isnan(numbers), "numbers")
    return numbers
