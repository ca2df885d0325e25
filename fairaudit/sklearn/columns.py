"""Finds the sensitive columns in scikit-learn's `X`, which may be a frame, an array or a sparse matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse

from fairaudit.errors import FairauditError, quoted, suggestion

# One column or several, each by its name or its position.
Columns = str | int | Sequence[str | int] | None


def as_table(X: Any) -> Any:
    """`X` itself if it is a frame, and otherwise a matrix whose columns can be taken by position."""
    if isinstance(X, pd.DataFrame | pl.DataFrame):
        return X
    table = X.tocsr() if sparse.issparse(X) else np.asarray(X)
    if table.ndim != 2:
        raise FairauditError(
            f"Expected a 2D array for X, but it has {table.ndim} dimensions.",
            "Reshape your data, so that it has a row for each person and a column for each feature.",
        )
    return table


def names_of(table: Any) -> list[Any]:
    """The names of a frame's columns, or the positions of a matrix's."""
    return list(table.columns) if hasattr(table, "columns") else list(range(table.shape[1]))


def positions_of(table: Any, columns: Columns, argument: str) -> list[int]:
    """Where these columns are. A whole number is a position, unless a column has it as its name."""
    names, positions = names_of(table), []
    for column in [] if columns is None else np.atleast_1d(np.array(columns, object)).tolist():
        if column in names:
            positions += [i for i, name in enumerate(names) if name == column]
        elif isinstance(column, int | np.integer) and -len(names) <= column < len(names):
            positions.append(int(column) % len(names))
        elif hasattr(table, "columns"):
            fix = suggestion(str(column), map(str, names))
            raise FairauditError(f"{argument} names {quoted(column)}, which is no column of X.", fix)
        else:
            raise FairauditError(
                f"{argument} names {quoted(column)}, but X is an array of {len(names)} columns without names.",
                "Give the column's position, pass a frame, or pass the groups as sensitive_features.",
            )
    return list(dict.fromkeys(positions))


def take_columns(table: Any, positions: Sequence[int]) -> Any:
    """These columns, in the same kind of table."""
    if list(positions) == list(range(table.shape[1])):
        return table
    return table.iloc[:, list(positions)] if isinstance(table, pd.DataFrame) else table[:, list(positions)]


def as_pandas(table: Any) -> pd.DataFrame:
    """The table as a pandas frame. A matrix's columns are named by their positions."""
    if isinstance(table, pd.DataFrame):
        return table
    if isinstance(table, pl.DataFrame):
        return table.to_pandas()
    return pd.DataFrame(table.toarray() if sparse.issparse(table) else table, copy=False).infer_objects()


def like(frame: Any, table: Any) -> Any:
    """Undo `as_pandas`: the rows of a frame in the kind of table that `table` is."""
    if isinstance(table, pd.DataFrame) or not isinstance(frame, pd.DataFrame):
        return frame
    if isinstance(table, pl.DataFrame):
        return pl.from_pandas(frame, schema_overrides={name: table.schema[name] for name in frame.columns})
    values = frame.to_numpy(table.dtype)
    return type(table)(values) if sparse.issparse(table) else values


def columns_of(table: Any, columns: Columns, argument: str) -> pd.DataFrame:
    """The columns that an argument names, as a pandas frame."""
    positions = positions_of(table, columns, argument)
    return as_pandas(take_columns(table, positions)).set_axis([names_of(table)[i] for i in positions], axis=1)


def read_groups(table: Any, sensitive: Columns, sensitive_features: Any) -> pd.DataFrame:
    """Each row's groups, with a column for each attribute: from the table, or from `sensitive_features`."""
    if (sensitive is None) == (sensitive_features is None):
        raise FairauditError(
            "The groups are not given." if sensitive is None else "The groups are given twice.",
            "Either name their columns with sensitive=, or pass sensitive_features=. A pipeline or a search passes "
            "that on only after sklearn.set_config(enable_metadata_routing=True).",
        )
    if sensitive_features is None:
        groups = columns_of(table, sensitive, "sensitive")
    elif isinstance(sensitive_features, pl.Series | pl.DataFrame):
        groups = pl.DataFrame(sensitive_features).to_pandas()
    else:
        require_same_rows(table, sensitive_features, "sensitive_features")
        groups = pd.DataFrame(sensitive_features)
    if not groups.shape[1]:
        raise FairauditError("No sensitive attribute is named.", "Name at least one.")
    require_same_rows(table, groups.reset_index(drop=True).iloc[:, 0].array, "sensitive_features")
    return groups


def require_same_rows(table: Any, values: Any, argument: str) -> None:
    """Refuse values that are not one for each row of the table, in its order."""
    rows = len(next(iter(values.values()))) if isinstance(values, dict) else len(values)
    if rows != table.shape[0]:
        raise FairauditError(f"X has {table.shape[0]:,} rows, and {argument} has {rows:,}.", "Give one for each row.")
    has_index = isinstance(table, pd.DataFrame) and isinstance(values, pd.Series | pd.DataFrame)
    # scikit-learn pairs rows by position. The same labels in another order show that this would mix people up.
    if has_index and not table.index.equals(values.index) and table.index.isin(values.index).all():
        raise FairauditError(
            f"X and {argument} have the same index in different orders, so it is unclear which rows belong together.",
            f"Pass {argument}.loc[X.index] to pair them by index, or {argument}.to_numpy() to pair them by position.",
        )
