"""Puts the rows of arrays and series in one order, or refuses if more than one order is plausible."""

from collections.abc import Sequence
from typing import Any

import narwhals as nw
import numpy as np

from fairaudit.api.arrays import RowValues
from fairaudit.errors import FairauditError, quoted


def aligned(arrays: Sequence[RowValues], frame: Any) -> tuple[list[RowValues], Any]:
    """The arrays in the order of the frame, or else of the first series; and the pandas index of that order, if any."""
    given = [(_described(each), each.values) for each in arrays]
    if frame is not None:
        given.insert(0, ("the data", frame))
    _require_one_length(given)
    indexed = [(name, values.index) for name, values in given if _has_index(values)]
    if not indexed:
        return list(arrays), None
    first, index = indexed[0]
    unindexed = next((name for name, values in given if not _has_index(values)), None)
    result = []
    for each in arrays:
        if _has_index(each.values) and not each.values.index.equals(index):
            name, own = _described(each), each.values.index
            if reason := _why_unmatched(own, index, unindexed):
                raise FairauditError(
                    f"The index of {name} differs from that of {first}, and {reason}.",
                    "If the rows are in the same order, pass .to_numpy() of each series. To match them by index, "
                    "call .reindex(other.index) first.",
                )
            each = each._replace(values=each.values.iloc[own.get_indexer(index)])
        result.append(each)
    return result, index


def _described(array: RowValues) -> str:
    return array.role if array.name == array.role else f"{array.role} ({quoted(array.name)})"


def _has_index(values: Any) -> bool:
    return nw.dependencies.is_pandas_series(values) or nw.dependencies.is_pandas_dataframe(values)


def _require_one_length(given: Sequence[tuple[str, Any]]) -> None:
    first, rows = given[0][0], len(given[0][1])
    if not rows:
        raise FairauditError(f"There are no rows in {first}.", "Give each role one value for each person.")
    for name, values in given:
        if len(values) != rows:
            raise FairauditError(
                f"The lengths differ: {first} has {rows:,} rows, and {name} has {len(values):,}.",
                "Give each role one value for each row, or the name of a column.",
            )


def _why_unmatched(own: Any, index: Any, unindexed: str | None) -> str | None:
    if not own.is_unique or not index.is_unique:
        return "some of the labels are repeated"
    if own.nlevels != index.nlevels or (own.get_indexer(index) < 0).any():
        return "they have different labels"
    is_named = None not in index.names and None not in own.names
    if is_named and own.names != index.names:
        return "they have different names"
    # pd.Series(model.predict(X)) is numbered by position, and a shuffled y has those numbers in another order.
    if not is_named and index.dtype.kind in "iuf" and np.array_equal(np.sort(index), np.arange(len(index))):
        return "labels that count from 0 may be mere positions"
    return unindexed and f"{unindexed} has no index to say which order it follows"
