"""The summary and tables of Local Law 144."""

from collections.abc import Iterator

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.audit.ll144.inputs import how_to_map
from fairaudit.audit.ll144.summary import LEFT_OUT, LocalLaw144Summary, RateTable, is_small
from fairaudit.audit.result import Attribute, Audit, group_name
from fairaudit.errors import listing, quoted
from fairaudit.reporting.blocks import Block, Heading, Paragraph, TableBlock, TableRow
from fairaudit.reporting.formatting import figure_text, series
from fairaudit.reporting.selection_findings import Basis
from fairaudit.reporting.withheld import lacks_groups, lacks_totals

MAX_CATEGORIES = 100
LL144_FIELDS = {
    "audit_date": "Date of the audit",
    "auditor": "Independent auditor",
    "data_source": "Source and explanation of the data",
    "in_use_since": "Date the tool went into use",
}


def ll144_findings(summary: LocalLaw144Summary, audit: Audit) -> Iterator[Paragraph]:
    """Why the summary is not final, and what to know before reading its ratios."""
    if summary.missing_fields:
        flags = series(["--" + name.replace("_", "-") for name in summary.missing_fields])
        yield Paragraph(f"DRAFT. The Local Law 144 summary still lacks {flags}.", "bad")
    for column, values in summary.unrecognised.items():
        which = f": {listing(values)}" if values else ", whose names are suppressed"
        yield Paragraph(
            f"DRAFT. The column {quoted(column)} has values that are not recognised as EEO-1 categories{which}. "
            f"They get no impact ratio. {how_to_map(column)}",
            "bad",
        )
    if partial := _incomplete(summary, audit):
        yield Paragraph(f"INCOMPLETE. The Local Law 144 tables by {series(partial)} lack some categories.", "bad")
    if notes := [note for table in summary.tables for note in _small_highest(table, audit)]:
        yield Paragraph(notes[0], "unsure")


def ll144_bases(summary: LocalLaw144Summary, audit: Audit) -> dict[tuple[str, ...], Basis]:
    """The rule's tables compare with the highest rate, which need not be that of the audit's reference."""
    bases = {}
    for table in summary.tables:
        if table.basis == "selection" and (attribute := _attribute(table, audit)):
            ratios = {tuple(each.values.values()): each.impact_ratio.value for each in table.categories}
            rated = [(group, ratios.get(tuple(group.values.values()))) for group in attribute.groups]
            highest = max((group for group, ratio in rated if ratio == 1), key=lambda group: group.n, default=None)
            groups = [group for group, ratio in rated if ratio is not None and group is not highest]
            bases[table.columns] = (
                Basis(groups, highest, highest.name) if highest else Basis(attribute.compared, None, "")
            )
    return bases


def ll144_details(summary: LocalLaw144Summary, audit: Audit) -> Iterator[Block]:
    marks = " (DRAFT)" * summary.is_draft + " (INCOMPLETE)" * bool(_incomplete(summary, audit))
    yield Heading(f"Summary of results under New York City Local Law 144{marks}", 3)
    rows = [TableRow([title, summary.fields[name] or "MISSING"]) for name, title in LL144_FIELDS.items()]
    if reason := summary.fields["small_category_justification"]:
        rows.append(TableRow(["Why small categories get no ratio", reason]))
    note = "The rule sets no threshold, and requires an independent auditor."
    yield TableBlock("Required fields", ["Field", "Entry"], rows, [note], text_columns=2)
    yield from (_table(table, summary, audit) for table in summary.tables)


def _attribute(table: RateTable, audit: Audit) -> Attribute | None:
    return next((attribute for attribute in audit.attributes if attribute.columns == table.columns), None)


def _is_suppressed(table: RateTable, audit: Audit) -> bool:
    """People of unknown category are in no row anyway, so to hide them alone leaves a table whole."""
    if not (attribute := _attribute(table, audit)):
        return True
    shown = sum(group.n for group in attribute.groups if not group.is_missing) + table.unknown
    return lacks_groups(attribute) and (lacks_totals(audit) or shown < audit.overall.n)


def _incomplete(summary: LocalLaw144Summary, audit: Audit) -> list[str]:
    tables = (t for t in summary.tables if _is_suppressed(t, audit) or len(t.categories) > MAX_CATEGORIES)
    return list(dict.fromkeys(" & ".join(table.columns) for table in tables))


def _small_highest(table: RateTable, audit: Audit) -> list[str]:
    highest = max((c for c in table.categories if c.impact_ratio.value == 1), key=lambda c: c.assessed, default=None)
    if highest is None or not is_small(highest.assessed, audit.overall.n):
        return []
    return [
        f"The impact ratios by {' & '.join(table.columns)} are against {group_name(highest.values.values())}, with "
        f"only {highest.assessed:,} of the {audit.overall.n:,} people. To leave out categories under 2% of the data, "
        "give a reason with --small-category-justification."
    ]


def _table(table: RateTable, summary: LocalLaw144Summary, audit: Audit) -> TableBlock:
    largest = sorted(table.categories, key=lambda each: (each.impact_ratio.value != 1, -each.assessed))
    chosen = {id(category) for category in largest[:MAX_CATEGORIES]}
    rows = []
    reasons: dict[str, None] = {}
    for category in (category for category in table.categories if id(category) in chosen):
        rate = figure_text(CATALOGUE["selection_rate"], category.rate, with_interval=False)
        ratio = (
            "left out"
            if category.impact_ratio == LEFT_OUT
            else figure_text(CATALOGUE["impact_ratio"], category.impact_ratio)
        )
        if reason := category.impact_ratio.reason:
            reasons[f"Where there is no ratio: {reason}."] = None
        rows.append(
            TableRow(
                [group_name(category.values.values()), f"{category.assessed:,}", f"{category.selected:,}", rate, ratio]
            )
        )
    is_scoring, median = table.basis == "scoring", summary.median_score
    notes = [f"People of unknown category, who are not in this table: {table.unknown:,}."]
    if not table.unrecognised and summary.unrecognised.keys() & table.columns:
        notes.append("That number includes the people whose value is not recognised.")
    notes += ["Incomplete: some categories are suppressed, and may have lower ratios."] * _is_suppressed(table, audit)
    if len(rows) < len(largest):
        notes.append(f"Incomplete: the {len(rows)} largest of {len(largest):,} categories. The JSON report has all.")
    notes += [*reasons, *_small_highest(table, audit)]
    notes += [f"The scoring rate is the share strictly better than the median score, {median or 0:g}."] * is_scoring
    header = ["Category", "Applicants", "Beyond median" if is_scoring else "Selected", "Rate", "Impact ratio"]
    return TableBlock(
        f"{table.basis[0].upper()}{table.basis[1:]} rates by {' & '.join(table.columns)}", header, rows, notes
    )
