"""The part of the work that runs where the data lives. It is written in Narwhals, so every engine runs the same."""

from collections.abc import Mapping, Sequence
from typing import Any

import narwhals as nw
import numpy as np

from fairaudit.config.periods import split_period
from fairaudit.config.schema import Config
from fairaudit.data.preprocessing import config_steps, step_columns
from fairaudit.data.roles import SYNTHETIC, WEIGHT
from fairaudit.data.table import INCOMPLETE
from fairaudit.io.source import Query, Source, slot
from fairaudit.number_reading import missing_codes
from fairaudit.spelling import value_keys

EMPTY = "_fairaudit_empty_"
ROWS = "_fairaudit_rows"
LARGEST = 1e308
TIME_OF_DAY = "(T|t|,? +(at )?)[0-9][0-9]?:[0-9][0-9].*$"
NO_BREAK_SPACE = "\xa0"  # Spreadsheets leave it in empty cells, and databases do not trim it.


def flagged(source: Source, config: Config, columns: Sequence[str], watched: Sequence[str] = ()) -> Query:
    """A query of these columns that also marks the rows with empty cells.

    A true/false column follows for each drop_missing step, and for each `watched` column.
    """
    checked = _checked_by_steps(source, config) | {EMPTY + column: [column] for column in watched}
    table, read = source.select(list(dict.fromkeys([*columns, *(name for each in checked.values() for name in each)])))
    if not checked:
        return Query(table, read)
    missing, schema = value_keys(config.dataset.missing), table.collect_schema()
    is_missing = {
        name: _is_missing(slot(i), schema[slot(i)], missing, is_score=name in config.score)
        for i, name in enumerate(read)
    }
    flags = (_any([is_missing[name] for name in names]) for names in checked.values())
    chosen = [*(nw.col(slot(i)) for i in range(len(columns))), *flags]
    return Query(table.select(each.alias(slot(i)) for i, each in enumerate(chosen)), [*columns, *checked])


def _checked_by_steps(source: Source, config: Config) -> dict[str, list[str]]:
    checked, dropped = {}, {SYNTHETIC, WEIGHT}
    for position, step in enumerate(config_steps(config)):
        dropped.update(step.drop or ())
        if step.drop_missing:
            remaining = [column for column in source.columns if column not in dropped and not _is_padding(column)]
            named = [column for column in step.drop_missing if column in source.columns]
            if own := remaining if "all" in step.drop_missing else named:
                checked[f"{INCOMPLETE}{position}"] = own
    return checked


def _is_padding(column: str) -> bool:
    """An unnamed column, as a separator at the end of each line makes."""
    return column.startswith("column_") and column.removeprefix("column_").isdigit()


def _any(flags: list[nw.Expr]) -> nw.Expr:
    """Joined as a balanced tree, since a chain of a thousand columns is deeper than SQL compilers go."""
    half = len(flags) // 2
    return _any(flags[:half]) | _any(flags[half:]) if half else flags[0]


def _is_missing(name: str, kind: nw.dtypes.DType, missing: frozenset[str], *, is_score: bool) -> nw.Expr:
    column = nw.col(name)
    if kind.is_nested():
        return column.is_null()
    if kind.is_numeric():
        number, codes = column.cast(nw.Float64), missing_codes(missing)
        # NaN is above every number in Polars, Spark and PostgreSQL alike.
        is_unusable = column.is_null() | (number.is_nan() if is_score else number.abs() > LARGEST)
        return is_unusable | number.is_in(_as_stored(codes, kind)) if codes else is_unusable
    blanks = sorted({"", NO_BREAK_SPACE, *(key + end for key in missing for end in ("", ".", ".0"))})
    text = column.cast(nw.String).str.strip_chars()
    has_letters = any(blank != blank.upper() for blank in blanks)
    return column.is_null() | (text.str.to_lowercase() if has_letters else text).is_in(blanks)


def coarsened(query: Query, config: Config) -> tuple[Query, set[str]]:
    """Each number that is only binned becomes its bin's lower edge, so that counting shrinks the table.

    Also returns those columns. Text is left alone, since how to read `1,234` depends on the column's other values.
    """
    codes, acted_on = missing_codes(value_keys(config.dataset.missing)), [*step_columns(config), config.count]
    edges = {
        step.column: step.edges
        for step in (each.discretize for each in config_steps(config) if each.discretize)
        if acted_on.count(step.column) == 1 and not set(step.edges) & set(codes)
    }
    schema: Mapping[str, Any] = query.table.collect_schema() if edges else {}
    slots = {name: slot(i) for i, name in enumerate(query.names) if name in edges and schema[slot(i)].is_numeric()}
    lowered = {place: _lower_edge(place, schema[place], edges[name], codes) for name, place in slots.items()}
    lowered |= _days(query, config)
    return Query(query.table.with_columns(**lowered) if lowered else query.table, query.names), set(slots)


def _days(query: Query, config: Config) -> dict[str, nw.Expr]:
    """Dates that only give periods lose their time of day, or else each row could be a count of its own."""
    dated = {column for column, period in (split_period(entry, query.names) for entry in config.strata) if period}
    dated -= {*step_columns(config), *config.attributes, *config.control}
    schema: Mapping[str, Any] = query.table.collect_schema() if dated else {}
    days = {}
    for place in (slot(i) for i, name in enumerate(query.names) if name in dated):
        if schema[place] == nw.Datetime:
            days[place] = nw.col(place).dt.date()
        elif schema[place] in (nw.String, nw.Categorical):
            days[place] = nw.col(place).cast(nw.String).str.replace_all(TIME_OF_DAY, "")
    return days


def _lower_edge(name: str, kind: nw.dtypes.DType, edges: Sequence[float], codes: list[float]) -> nw.Expr:
    number = nw.col(name).cast(nw.Float64)

    def search(bounds: Sequence[float]) -> nw.Expr:
        half = len(bounds) // 2
        if not half:
            return nw.lit(bounds[0], nw.Float64)
        is_above = number >= _as_stored([bounds[half]], kind)[0]
        return nw.when(is_above).then(search(bounds[half:])).otherwise(search(bounds[:half]))

    lowered = nw.when(number.abs() <= LARGEST).then(search([-LARGEST, *edges])).otherwise(number)
    return nw.when(~number.is_in(_as_stored(codes, kind))).then(lowered) if codes else lowered


def _as_stored(numbers: list[float], kind: nw.dtypes.DType) -> list[float]:
    """A single-precision column holds 0.7 as a slightly smaller number."""
    return np.array(numbers, np.float32 if kind == nw.Float32 else np.float64).tolist()


def counted(query: Query) -> Query:
    """Each combination of values, with its number of ROWS. An EMPTY flag becomes the number of rows that have it."""
    sums = [slot(i) for i, name in enumerate(query.names) if name.startswith(EMPTY)]
    keys = [slot(i) for i in range(len(query.names) - len(sums))]
    # PostgreSQL has no cast from a boolean to a long integer.
    table = query.table.with_columns(nw.col(*sums).cast(nw.Int32).cast(nw.Int64)) if sums else query.table
    totals = [nw.col(name).sum() for name in sums]
    return Query(table.group_by(keys).agg(*totals, nw.len().alias(slot(len(query.names)))), [*query.names, ROWS])


def combinations(source: Source, columns: Sequence[str], rows: int) -> int:
    """How many different combinations of values these columns have in the first `rows`."""
    table, names = source.select(columns)
    counts = counted(Query(table.head(rows), names)).table
    return int(source.collect(Query(counts.select(nw.len().alias(slot(0))), [ROWS])).item())
