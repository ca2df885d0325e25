"""Findings on outcomes that are largely empty. They lead, since every rate leaves those people out."""

from collections.abc import Iterator

from fairaudit.audit.read_roles import FILL_IN
from fairaudit.audit.result import Audit, GroupSummary, sizeable
from fairaudit.gating.missing_data import MISSING_ONE_IN, lone_value, outcomes_of
from fairaudit.reporting.blocks import Paragraph
from fairaudit.reporting.formatting import named, percent

USE_STAGES = "If they were turned down at an earlier step, name every step in order with --stage."


def empty_outcome_findings(audit: Audit, *, in_funnel: bool = False) -> Iterator[Paragraph]:
    for recorded in outcomes_of(audit):
        column = recorded.outcome.column
        if fault := lone_value(audit, recorded):
            yield Paragraph(f"{fault} {FILL_IN}", "bad")
        elif lack := how_empty(audit, recorded.key):
            if "decision" not in recorded.needs:
                yield Paragraph(f"{column} is empty for {lack}. The error rates leave those people out.", "unsure")
                continue
            lead = "There is no outcome yet" if in_funnel else f"{column} is empty"
            text = f"{lead} for {lack}. The rates leave those people out, and so can miss a gap."
            yield Paragraph(text + f" {USE_STAGES}" * (not in_funnel), "bad")
    for name, count in ((audit.score, "scored"), (audit.amount, "measured")):
        if name and not (count == "scored" and audit.has_prediction) and (lack := how_empty(audit, count)):
            yield Paragraph(f"{name} is empty for {lack}. Its figures leave those people out.", "bad")


def how_empty(audit: Audit, count: str) -> str | None:
    """Who lacks too much of what `count` counts: everyone together, or else the group that lacks most."""
    if count not in audit.overall.counts:
        return None

    def lacking(pool: GroupSummary) -> int:
        return round(pool.n - pool.counts[count])

    pools: list[tuple[str, GroupSummary]] = [
        (f"people with {named(attribute.name, group.name)}", group)
        for attribute in audit.singles
        for group in sizeable(attribute.compared, audit.min_group_size, fewest=0)
        if group.n
    ]
    pools.sort(key=lambda entry: -lacking(entry[1]) / entry[1].n)
    for who, pool in [("people", audit.overall), *pools[:1]]:
        if lacking(pool) * MISSING_ONE_IN > pool.n:
            return f"{lacking(pool):,} of the {pool.n:,} {who} ({percent(lacking(pool) / pool.n)})"
    return None


def holds_one_value(audit: Audit) -> bool:
    """Whether the decisions are ticks and blanks."""
    return any("decision" in recorded.needs and lone_value(audit, recorded) for recorded in outcomes_of(audit))
