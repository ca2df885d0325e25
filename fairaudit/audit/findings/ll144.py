"""Finds why a Local Law 144 summary is not final, and what to know before reading its ratios."""

from collections.abc import Iterator

from fairaudit.audit.findings.result import (
    IncompleteTables,
    LocalLaw144Finding,
    MissingFields,
    SmallHighestCategory,
    UnrecognisedValues,
)
from fairaudit.audit.findings.selection import TableGroups
from fairaudit.audit.ll144.summary import LocalLaw144Summary, RateTable, is_small
from fairaudit.audit.result import Attribute, Audit
from fairaudit.audit.withheld import lacks_groups, lacks_totals

MAX_CATEGORIES = 100


def ll144_findings(summary: LocalLaw144Summary, audit: Audit) -> Iterator[LocalLaw144Finding]:
    """The findings about the summary itself, which come before those about its rates."""
    if summary.missing_fields:
        yield MissingFields(severity="bad", fields=summary.missing_fields)
    for column, values in summary.unrecognised.items():
        yield UnrecognisedValues(severity="bad", column=column, unrecognised=values)
    if attributes := incomplete_attributes(summary, audit):
        yield IncompleteTables(severity="bad", attributes=tuple(attributes))
    for table in summary.tables:
        if small := small_highest_category(table, audit):
            yield small
            return


def small_highest_category(table: RateTable, audit: Audit) -> SmallHighestCategory | None:
    """The category that a table's ratios are against, if it is small enough to be left out."""
    highest = max((c for c in table.categories if c.impact_ratio.value == 1), key=lambda c: c.assessed, default=None)
    if highest is None or not is_small(highest.assessed, audit.overall.n):
        return None
    return SmallHighestCategory(
        severity="unsure",
        columns=table.columns,
        values=highest.values,
        assessed=highest.assessed,
        people=audit.overall.n,
    )


def ll144_table_groups(summary: LocalLaw144Summary, audit: Audit) -> dict[tuple[str, ...], TableGroups]:
    """What the rule's tables compare: each category with the highest, which need not be the audit's reference."""
    tables = {}
    for table in summary.tables:
        if table.basis == "selection" and (attribute := _attribute(table, audit)):
            ratios = {tuple(each.values.values()): each.impact_ratio.value for each in table.categories}
            rated = [(group, ratios.get(tuple(group.values.values()))) for group in attribute.groups]
            highest = max((group for group, ratio in rated if ratio == 1), key=lambda group: group.n, default=None)
            groups = [group for group, ratio in rated if ratio is not None and group is not highest]
            tables[table.columns] = TableGroups(groups, highest) if highest else TableGroups(attribute.compared, None)
    return tables


def _attribute(table: RateTable, audit: Audit) -> Attribute | None:
    return next((attribute for attribute in audit.attributes if attribute.columns == table.columns), None)


def is_suppressed(table: RateTable, audit: Audit) -> bool:
    """Whether a table lacks a suppressed category. People of unknown category are in no row anyway."""
    if not (attribute := _attribute(table, audit)):
        return True
    shown = sum(group.n for group in attribute.groups if not group.is_missing) + table.unknown
    return lacks_groups(attribute) and (lacks_totals(audit) or shown < audit.overall.n)


def incomplete_attributes(summary: LocalLaw144Summary, audit: Audit) -> list[str]:
    """The attributes whose tables lack a category, because it is suppressed or there are too many to show."""
    tables = (t for t in summary.tables if is_suppressed(t, audit) or len(t.categories) > MAX_CATEGORIES)
    return list(dict.fromkeys(" & ".join(table.columns) for table in tables))
