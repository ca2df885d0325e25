"""Finds the keywords that hold a value for each row, and gives each such array a column's name."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
import polars as pl

from fairaudit.config.registry import OPTIONS
from fairaudit.config.schema import Config
from fairaudit.errors import FairauditError, quoted
from fairaudit.spelling import tidy, value_key

ROLES = (
    "label",
    "sensitive",
    "prediction",
    "score",
    "numeric_outcome",
    "stages",
    "strata",
    "control",
    "count",
    "weight",
)
# A config says how to read these, so an array without a name takes the one that the config gives its role.
NAMED_BY_CONFIG = ("label", "prediction", "score")
MAX_LISTED_NAMES = 200


class RowValues(NamedTuple):
    """One value for each row, as a NumPy array, a list, or a pandas or Polars series."""

    role: str
    name: str
    values: Any


def is_table(value: Any) -> bool:
    """Whether the value is a pandas or Polars frame in memory, or an array of two dimensions."""
    return len(getattr(value, "shape", ())) == 2 and hasattr(value, "__len__")


def is_series(value: Any) -> bool:
    """Whether the value is a pandas or a Polars series."""
    return isinstance(value, pl.Series) or nw.dependencies.is_pandas_series(value)


def _is_sequence(value: Any) -> bool:
    if isinstance(value, str | bytes | Mapping) or hasattr(value, "predict"):
        return False
    return hasattr(value, "__len__") and getattr(value, "ndim", 1) > 0


def find_arrays(options: Mapping[str, Any], frame: Any, config: Config) -> dict[str, list[str | RowValues]]:
    """For each role that holds any array, its arrays and names of columns, in order. `frame` may be None."""
    given = {role: options[role] for role in ROLES if options.get(role) is not None}
    columns = {value_key(str(name)) for name in _column_names(frame, given.values())}
    lengths = (
        len(value)
        for role, value in given.items()
        if is_series(value) or (_is_sequence(value) and not OPTIONS[role].is_repeatable)
    )
    rows = next(lengths, None) if frame is None else len(frame)
    found = {}
    for role, value in given.items():
        if hasattr(value, "predict"):
            raise FairauditError(f"{role} takes a column or an array, and not a model.", "Give the model as model=.")
        if isinstance(value, pl.LazyFrame | pl.Expr | Iterator):
            raise FairauditError(f"{role} is a {type(value).__name__}, with no values yet.", "Give a series or a list.")
        parts = _parts(role, value, columns, rows)
        if any(not isinstance(values, str) for _, values in parts):
            found[role] = _named(role, parts, config, columns)
    return found


def find_probabilities(attributes: Any) -> dict[Any, dict[Any, Any]]:
    """`group_probabilities`, with each group's array named. It is empty if they are all names of columns."""
    if not isinstance(attributes, Mapping):
        return {}
    found: dict[Any, dict[Any, Any]] = {}
    for attribute, groups in attributes.items():
        pairs = _table_columns(groups) if is_table(groups) else groups.items() if isinstance(groups, Mapping) else ()
        found[attribute] = {
            group: _row_values("group_probabilities", f"{attribute} {group}", each) if _is_sequence(each) else each
            for group, each in pairs
        }
    has_arrays = any(isinstance(each, RowValues) for groups in found.values() for each in groups.values())
    return found if has_arrays else {}


def _column_names(frame: Any, given: Collection[Any]) -> Iterator[Any]:
    yield from () if frame is None else frame.columns
    for each in (frame, *given):
        yield from (name for name in getattr(getattr(each, "index", None), "names", ()) if name is not None)


def _parts(role: str, value: Any, columns: Collection[str], rows: int | None) -> list[tuple[Any, Any]]:
    """The role's columns, each as its own name or None, and its values. The name of a column stands as its values."""
    if isinstance(value, Mapping):
        if not all(_is_sequence(each) for each in value.values()):
            raise FairauditError(f"{role} is a dict, so each of its values must be an array.", "Write {name: values}.")
        return list(value.items())
    if not _is_sequence(value):
        return []
    if is_table(value):
        return _table_parts(role, value)
    if isinstance(value, list | tuple) and any(_is_sequence(each) for each in value[:MAX_LISTED_NAMES]):
        if all(_is_sequence(each) and len(each) == len(value[0]) < len(value) for each in value):
            return _table_parts(role, np.array(value, object))  # A list of rows.
        return [(None, each if _is_sequence(each) else str(each)) for each in value]
    return [] if OPTIONS[role].is_repeatable and _lists_names(value, columns, rows) else [(None, value)]


def _lists_names(items: Any, columns: Collection[str], rows: int | None) -> bool:
    """Whether a flat sequence names columns. If it is in doubt, it holds values, which no message repeats."""
    if len(items) > max(len(columns), MAX_LISTED_NAMES):
        return False
    keys = [value_key(str(item)) for item in items]
    distinct = len(set(keys))
    if all(key in columns for key in keys):
        return distinct == len(keys) or len(keys) != rows
    is_plain = all(isinstance(item, str | int) for item in items)
    # Without a frame to look them up in, a longer list of names may repeat one by a slip.
    has_few_repeats = distinct == len(keys) or (rows is None and 2 * len(keys) < 3 * distinct)
    return is_plain and has_few_repeats and len(keys) != rows and not is_series(items)


def _table_columns(table: Any) -> list[tuple[Any, Any]]:
    if isinstance(table, pl.DataFrame):
        return [(series.name, series) for series in table]
    if nw.dependencies.is_pandas_dataframe(table):
        return list(table.items())
    return [(None, column) for column in np.asanyarray(table).T]


def _table_parts(role: str, table: Any) -> list[tuple[Any, Any]]:
    columns = [values for _, values in _table_columns(table)]
    if role in NAMED_BY_CONFIG and _are_class_chances(columns):
        raise FairauditError(
            f"{role} has {len(columns)} columns that add up to 1, as those of predict_proba do.",
            "Give the favorable class's column alone, as in score=proba[:, 1]; model.classes_ has their order. "
            "For separate models, give a dict of arrays.",
        )
    return [(None, values) for values in columns]


def _are_class_chances(columns: Sequence[Any]) -> bool:
    try:
        totals = np.sum([np.asarray(values, float) for values in columns], axis=0)
    except (TypeError, ValueError):
        return False
    return len(columns) > 1 and np.allclose(totals[~np.isnan(totals)], 1, atol=0.011)


def _named(role: str, parts: list[tuple[Any, Any]], config: Config, columns: Collection[str]) -> list[str | RowValues]:
    if len(parts) > 1 and not OPTIONS[role].is_repeatable:
        raise FairauditError(
            f"{role} takes one value for each row, and has {len(parts):,} columns.", "Give one column."
        )
    if len(parts) > MAX_LISTED_NAMES:
        raise FairauditError(f"{role} has {len(parts):,} columns.", "Give it one row for each person.")
    default = role
    if role in NAMED_BY_CONFIG and (configured := getattr(config, role)):
        names = [configured] if isinstance(configured, str) else configured
        default = names[0] if len(names) == 1 and value_key(names[0]) not in columns else role
    named: list[str | RowValues] = []
    for position, (name, values) in enumerate(parts, 1):
        own = name if name is not None else getattr(values, "name", None)
        if own is None or not tidy(str(own)) or (name is None and not isinstance(own, str)):
            own = default if len(parts) == 1 else f"{role} {position}"
        named.append(values if isinstance(values, str) else _row_values(role, str(own), values))
    return named


def _row_values(role: str, name: str, values: Any) -> RowValues:
    if is_table(values) and len(parts := _table_parts(role, values)) == 1:
        values = parts[0][1]
    if len(getattr(values, "shape", (0,))) != 1:
        raise FairauditError(
            f"{role}: {quoted(name)} has the shape {values.shape}, and not one value for each row.", "Give one column."
        )
    if isinstance(values, set | frozenset):
        raise FairauditError(f"{role} is a set, whose values have no order.", "Give a list or an array.")
    return RowValues(role, tidy(name), values)
