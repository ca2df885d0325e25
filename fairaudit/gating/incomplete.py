"""Whether `drop_missing` took so many rows that the rest cannot speak for them."""

from collections.abc import Mapping, Sequence
from typing import Any

from fairaudit.audit.result import Rows

MISSING_ONE_IN = 5


def dropped_too_many(rows: Rows, steps: Sequence[Mapping[str, Any]]) -> bool:
    """The share is of the rows that reached the step. `steps` are the preprocessing, as a report records it."""
    dropped = rows.removed.get("drop_missing", 0)
    order = [name for step in steps for name in ("drop_missing", "keep_rows") if step.get(name)]
    # Rows that were filtered out later were there to be dropped. Those filtered out earlier would dilute the share.
    is_filtered_later = "keep_rows" in order and "drop_missing" not in order[order.index("keep_rows") :]
    return dropped * MISSING_ONE_IN > rows.used + dropped + rows.removed.get("keep_rows", 0) * is_filtered_later
