"""Tells a period of a date column, such as `decided:month`, from the name of a column."""

from collections.abc import Collection, Iterable

from fairaudit.spelling import value_key, value_keys

PERIODS = ("day", "week", "month", "quarter", "year")


def split_period(entry: str, columns: Collection[str] = ()) -> tuple[str, str | None]:
    """The column and the period of an entry in `strata`. One of the `columns` is itself, whatever its name holds."""
    column, _, period = entry.rpartition(":")
    if column and value_key(period) in PERIODS and value_key(entry) not in value_keys(columns):
        return column, value_key(period)
    return entry, None


def strata_columns(strata: Iterable[str], columns: Collection[str] = ()) -> list[str]:
    """The columns that these entries read."""
    return [split_period(entry, columns)[0] for entry in strata]
