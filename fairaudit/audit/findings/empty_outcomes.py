"""Finds outcomes that are largely empty. These findings lead, since every rate leaves those people out."""

from collections.abc import Iterator
from typing import Literal

from fairaudit.audit.findings.result import EmptyOutcome, SingleValue
from fairaudit.audit.missing_outcomes import MISSING_ONE_IN, lone_value, outcomes_of
from fairaudit.audit.result import Audit, Group, GroupSummary, sizeable


def empty_outcome_findings(audit: Audit, *, in_funnel: bool = False) -> Iterator[SingleValue | EmptyOutcome]:
    """A finding for each decision, label, score or amount that many people lack."""
    for recorded in outcomes_of(audit):
        column = recorded.outcome.column
        if problem := lone_value(audit, recorded):
            yield SingleValue(severity="bad", column=column, problem=problem)
        elif "decision" in recorded.needs:
            yield from _if_empty(audit, column, recorded.key, "funnel" if in_funnel else "decision")
        else:
            yield from _if_empty(audit, column, recorded.key, "label")
    if audit.score and not audit.has_prediction:
        yield from _if_empty(audit, audit.score, "scored", "number")
    if audit.amount:
        yield from _if_empty(audit, audit.amount, "measured", "number")


def most_empty(audit: Audit, count: str) -> GroupSummary | None:
    """Who lacks too much of what `count` counts: everyone together, or else the group that lacks most."""
    if count not in audit.overall.counts:
        return None
    groups = [
        group
        for attribute in audit.singles
        for group in sizeable(attribute.compared, audit.min_group_size, fewest=0)
        if group.n
    ]
    groups.sort(key=lambda group: -_lacking(group, count) / group.n)
    for summary in (audit.overall, *groups[:1]):
        if _lacking(summary, count) * MISSING_ONE_IN > summary.n:
            return summary
    return None


def holds_one_value(audit: Audit) -> bool:
    """Whether the decisions are ticks and blanks."""
    return any("decision" in recorded.needs and lone_value(audit, recorded) for recorded in outcomes_of(audit))


def _lacking(summary: GroupSummary, count: str) -> int:
    return round(summary.n - summary.counts[count])


def _if_empty(
    audit: Audit, column: str, count: str, role: Literal["decision", "funnel", "label", "number"]
) -> Iterator[EmptyOutcome]:
    if summary := most_empty(audit, count):
        yield EmptyOutcome(
            severity="unsure" if role == "label" else "bad",
            column=column,
            role=role,
            values=summary.values if isinstance(summary, Group) else {},
            empty=_lacking(summary, count),
            people=summary.n,
        )
