"""Recognises outcome columns whose empty cells change what a rate means."""

from collections.abc import Iterator
from typing import NamedTuple

from fairaudit.audit.result import Audit, OutcomeColumn
from fairaudit.errors import quoted

# An outcome is largely empty if more than one person in this many lacks it.
MISSING_ONE_IN = 5


class Recorded(NamedTuple):
    """An outcome column, the `key` of the count of people who have it, and the `needs` of the metrics that use it."""

    outcome: OutcomeColumn
    key: str
    needs: frozenset[str]


def outcomes_of(audit: Audit) -> Iterator[Recorded]:
    """The decision and the label of an audit, where it has them."""
    if audit.has_prediction and audit.decision:
        yield Recorded(audit.decision, "decided", frozenset({"decision", "prediction"}))
    if audit.label:
        needs = {"label", "classes"} | (set() if audit.has_prediction else {"decision"})
        yield Recorded(audit.label, "labelled", frozenset(needs))


def lone_value(audit: Audit, recorded: Recorded) -> str | None:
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
