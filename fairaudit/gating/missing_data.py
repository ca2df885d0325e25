"""Outcomes whose empty cells change what a rate means."""

from collections.abc import Mapping, Sequence
from typing import Any

from fairaudit.audit.metric import Metric
from fairaudit.audit.missing_outcomes import MISSING_ONE_IN, lone_value, outcomes_of
from fairaudit.audit.read_roles import FILL_IN
from fairaudit.audit.result import Audit, RowCounts
from fairaudit.errors import FairauditError

FILTERS = ("keep_rows", "deduplicate")


def require_two_values(metric: Metric, audit: Audit) -> None:
    """Refuse a metric whose outcome column holds only one value and empty cells.

    This is an error and not a verdict, so that no policy or waiver can let it through.
    """
    for recorded in outcomes_of(audit):
        if recorded.needs & set(metric.needs.split()) and (fault := lone_value(audit, recorded)):
            raise FairauditError(fault, FILL_IN)


def dropped_too_many(rows: RowCounts, steps: Sequence[Mapping[str, Any]]) -> bool:
    """Whether `drop_missing` removed over a fifth of the rows that reached it.

    `steps` are the preprocessing steps, as a report records them.
    """
    dropped = rows.removed.get("drop_missing", 0)
    order = [name for step in steps for name in ("drop_missing", *FILTERS) if step.get(name)]
    # Rows that were filtered out later were there to be dropped. Those filtered out earlier would dilute the share.
    later = [name for name in FILTERS if name in order and "drop_missing" not in order[order.index(name) :]]
    reached = rows.used + dropped + sum(rows.removed.get(name, 0) for name in later)
    return dropped * MISSING_ONE_IN > reached
