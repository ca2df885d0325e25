"""Groups a column of dates into days, weeks, months, quarters or years."""

import polars as pl

from fairaudit.data.columns import Categories, distinct_texts
from fairaudit.data.dates import day_order, read_dates
from fairaudit.data.table import Table
from fairaudit.errors import FairauditError, quoted

FORMATS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "quarter": "%Y-Q%q", "year": "%Y"}


def read_periods(table: Table, column: str, period: str) -> Categories:
    """Each row's period, written so that it sorts. Weeks are those of ISO 8601, which begin on Monday."""
    values = table.values(column)
    if values.dtype not in (pl.Date, pl.Datetime):
        written = pl.Series(distinct_texts(values).levels, dtype=pl.String)
        if day_order(written) == "ambiguous":
            raise FairauditError(
                f"The dates in {quoted(column)} could be day first or month first.", "Write them as 2026-01-31."
            )
    days = read_dates(table, column, None).dt.date()
    distinct = days.unique().drop_nulls().sort()
    if not len(distinct):
        raise FairauditError(f"The column {quoted(column)} has no dates.", "Choose another column.")
    names = distinct.dt.strftime(FORMATS[period])
    codes = days.replace_strict(distinct, names.rank("dense").cast(pl.Int32) - 1, default=-1).fill_null(-1)
    return Categories(codes.to_numpy(), tuple(names.unique().sort()))
