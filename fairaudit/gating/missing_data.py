"""Outcomes whose empty cells change what a rate means."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from fairaudit.audit.metric import Metric
from fairaudit.audit.read_roles import FILL_IN
from fairaudit.audit.result import Audit, OutcomeColumn, RowCounts
from fairaudit.errors import FairauditError, quoted


class RecordedOutcome(NamedTuple):
    """An outcome column of an audit.

    `key` names the count of the people who have it, and `needs` are the needs of the metrics that read it.
    """

    outcome: OutcomeColumn
    key: str
    needs: frozenset[str]


def outcomes_of(audit: Audit) -> Iterator[RecordedOutcome]:
    """The audit's decision and its label, as far as it has them."""
    if audit.has_prediction and audit.decision:
        yield RecordedOutcome(audit.decision, "decided", frozenset({"decision", "prediction"}))
    if audit.label:
        needs = {"label", "classes"} | (set() if audit.has_prediction else {"decision"})
        yield RecordedOutcome(audit.label, "labelled", frozenset(needs))


def lone_value(audit: Audit, recorded: RecordedOutcome) -> str | None:
    """Says so if the column holds ticks and blanks: with the blanks left out, every group has the same rate."""
    values = (*recorded.outcome.favorable, *recorded.outcome.unfavorable) or tuple(audit.overall.outcomes or ())
    if len(values) != 1:
        return None
    text = f"{quoted(recorded.outcome.column)} holds only the value {quoted(values[0])}"
    if recorded.key not in audit.overall.counts:
        # Until a value is known to be the good one, the audit does not count the empty cells.
        return f"{text}. Empty cells are left out, so every group has the same rate, and no gap can show."
    if empty := round(audit.overall.n - audit.overall.counts[recorded.key]):
        return f"{text}, and is empty for {empty:,} people. They are left out, so no gap can show."
    if audit.rows.removed.get("drop_missing"):
        return f"{text} in the rows that drop_missing left, so no gap can show."
    return None


def require_two_values(metric: Metric, audit: Audit) -> None:
    """Refuse a metric whose outcome column holds only one value and empty cells.

    This is an error and not a verdict, so that no policy or waiver can let it through.
    """
    for recorded in outcomes_of(audit):
        if recorded.needs & set(metric.needs.split()) and (fault := lone_value(audit, recorded)):
            raise FairauditError(fault, FILL_IN)


MISSING_ONE_IN = 5


def dropped_too_many(rows: RowCounts, steps: Sequence[Mapping[str, Any]]) -> bool:
    """Whether `drop_missing` removed over a fifth of the rows that reached it.

    `steps` are the preprocessing steps, as a report records them.
    """
    dropped = rows.removed.get("drop_missing", 0)
    order = [name for step in steps for name in ("drop_missing", "keep_rows") if step.get(name)]
    # Rows that were filtered out later were there to be dropped. Those filtered out earlier would dilute the share.
    is_filtered_later = "keep_rows" in order and "drop_missing" not in order[order.index("keep_rows") :]
    reached = rows.used + dropped
    if is_filtered_later:
        reached += rows.removed.get("keep_rows", 0)
    return dropped * MISSING_ONE_IN > reached
