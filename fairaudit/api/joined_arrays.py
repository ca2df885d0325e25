"""Makes one table of the caller's frame and arrays, so that every command reads them as columns."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
import polars as pl

from fairaudit.api.alignment import aligned
from fairaudit.api.arrays import ROLES, RowValues, find_arrays, find_probabilities, is_series
from fairaudit.config.registry import OPTIONS
from fairaudit.config.schema import Config
from fairaudit.data.roles import SYNTHETIC, WEIGHT
from fairaudit.errors import FairauditError
from fairaudit.io.frames import from_pandas
from fairaudit.spelling import value_key, value_keys


class AddedColumn(NamedTuple):
    """A column that the caller's frame lacks.

    `role` is the keyword that gave it, or "index". If another column has its own name, `wanted` is that name.
    """

    name: str
    role: str
    wanted: str | None = None


class JoinedArrays(NamedTuple):
    """The data with the arrays as columns, and the keywords with those columns' names in place of the arrays."""

    data: Any
    options: dict[str, Any]
    added: tuple[AddedColumn, ...] = ()


def as_frame(data: Any) -> Any:
    """The data as a pandas or Polars frame, or None if it is not in memory. An array's columns are x0, x1 and so on."""
    if isinstance(data, np.ndarray) and data.ndim == 2:
        import pandas as pd

        return pd.DataFrame(data, columns=[f"x{i}" for i in range(data.shape[1])]).infer_objects()
    return data if isinstance(data, pl.DataFrame) or nw.dependencies.is_pandas_dataframe(data) else None


def join_arrays(data: Any, options: Mapping[str, Any], config: Config) -> JoinedArrays:
    """Add each array among the keywords to the data as a column. None of the caller's objects is changed."""
    frame = as_frame(data)
    roles, estimated = find_arrays(options, frame, config), find_probabilities(options.get("group_probabilities"))
    parts = [*(each for role in roles.values() for each in role), *(p for e in estimated.values() for p in e.values())]
    arrays = [each for each in parts if isinstance(each, RowValues)]
    if not arrays:
        return JoinedArrays(data if frame is None else frame, dict(options))
    if frame is None and data is not None:
        raise FairauditError(
            f"{arrays[0].role} holds values for each row, but the data is no frame in memory to match them to.",
            "Name a column; or pass the data as a pandas or Polars DataFrame, or leave it out.",
        )
    arrays, index = aligned(arrays, data)
    reserved = [each for each in parts if isinstance(each, str)]
    for role in (role for role in ROLES if role not in roles):
        value = getattr(config, role) if options.get(role) is None else options[role]
        is_listed = hasattr(value, "__len__") and not isinstance(value, str)
        reserved += [str(name) for name in (value if is_listed else [value]) if name is not None]
    frame, names, added = with_arrays(frame, arrays, reserved, index)
    remaining, named = iter(names), dict(options)

    def name_of(part: Any) -> Any:
        return next(remaining) if isinstance(part, RowValues) else part

    for role, own in roles.items():
        named[role] = [name_of(each) for each in own] if OPTIONS[role].is_repeatable else name_of(own[0])
    if estimated:
        named["group_probabilities"] = {
            attribute: {group: name_of(each) for group, each in groups.items()}
            for attribute, groups in estimated.items()
        }
    return JoinedArrays(frame, named, added)


def with_arrays(
    frame: Any, arrays: Sequence[RowValues], reserved: Sequence[str] = (), index: Any = None
) -> tuple[Any, list[str], tuple[AddedColumn, ...]]:
    """The frame with aligned arrays as columns, each array's name in it, and the columns that are new.

    An array that equals the frame's column of its name is that column, unless another role has `reserved` it.
    """
    is_polars = isinstance(frame, pl.DataFrame) or (frame is None and index is None and is_series(arrays[0].values))
    positions = {} if frame is None else {value_key(str(name)): i for i, name in enumerate(frame.columns)}
    taken = set(value_keys([*reserved, SYNTHETIC, WEIGHT]))
    names, added = [], []
    new: dict[str, Any] = {}
    for role, wanted, values in arrays:
        series, name, key = _as_polars(values) if is_polars else _as_pandas(values), wanted, value_key(wanted)
        if key in taken or key not in positions or not has_same_values(_column(frame, positions[key]), series):
            number = 1
            while value_key(name) in taken or value_key(name) in positions:
                kind = role if role != wanted else "array"
                name, number = f"{wanted} ({kind}{f' {number}' if number > 1 else ''})", number + 1
            new[name] = series
            added.append(AddedColumn(name, role, wanted if name != wanted and key in positions else None))
        taken.add(value_key(name))
        names.append(name)
    if is_polars:
        return (pl.DataFrame(new) if frame is None else frame.with_columns(**new)), names, tuple(added)
    import pandas as pd

    index = index if frame is None else frame.index
    columns = [(series if index is None else series.set_axis(index)).rename(name) for name, series in new.items()]
    return pd.concat(columns if frame is None else [frame, *columns], axis=1), names, tuple(added)


def _column(frame: Any, position: int) -> Any:
    return frame.to_series(position) if isinstance(frame, pl.DataFrame) else frame.iloc[:, position]


def has_same_values(first: Any, second: Any) -> bool:
    """Whether two series hold the same values in the same order, whatever their types and indexes."""
    first, second = _as_polars(first), _as_polars(second)
    if first.dtype.is_numeric() and second.dtype.is_numeric():
        return bool(first.equals(second))
    try:
        return bool(first.cast(pl.String).equals(second.cast(pl.String)))
    except pl.exceptions.PolarsError:
        return False


def _as_pandas(values: Any) -> Any:
    import pandas as pd

    if isinstance(values, pl.Series):
        return values.to_pandas()
    if isinstance(values, np.ndarray) and values.dtype.kind == "S":
        values = np.char.decode(values, errors="replace")
    return values if isinstance(values, pd.Series) else pd.Series(values)


def _as_polars(values: Any) -> pl.Series:
    return values if isinstance(values, pl.Series) else from_pandas(_as_pandas(values))
