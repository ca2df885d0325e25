"""Takes hidden groups out of audits, and out of the Local Law 144 tables that are made from them."""

from msgspec.structs import replace

from fairaudit.audit.catalogue import CATALOGUE
from fairaudit.audit.ll144.summary import LocalLaw144Summary, RateTable, recognised_only
from fairaudit.audit.result import Attribute, Audit, Group, GroupSummary, RowCounts
from fairaudit.audit.withheld import SUPPRESSED
from fairaudit.errors import FairauditError
from fairaudit.reporting.reports import MeasureReport
from fairaudit.reporting.suppression.hidden import Hidden
from fairaudit.reporting.suppression.notes import suppress_notes
from fairaudit.reporting.suppression.strata import without_withheld_strata


def suppress_measure_report(report: MeasureReport, hidden: Hidden) -> MeasureReport:
    """If the totals are hidden, count only the rows of the groups that are shown."""
    report = replace(report, by_stratum=report.audit.by_stratum)
    if hidden.totals:
        report = replace(report, rows=report.audit.rows)
    return suppress_notes(report, hidden)


def suppress_audit(audit: Audit, hidden: Hidden) -> Audit:
    """Drop the attributes that have no group left, and the totals if those are hidden."""
    attributes = tuple(attribute for attribute in audit.attributes if attribute.groups)
    if not attributes:
        raise FairauditError(
            f"Suppressing groups of fewer than {hidden.minimum} leaves none to show.",
            "Lower suppress_below, or merge small groups with binarize.",
        )
    audit = without_withheld_strata(replace(audit, attributes=attributes))
    return _without_totals(audit) if hidden.totals else audit


def suppress_attribute(attribute: Attribute, hidden: Hidden) -> Attribute:
    """Drop the hidden groups, and the other groups' figures that lead back to them."""
    # A large group can have just a few people in a stratum.
    attribute = replace(attribute, groups=tuple(replace(group, stratum_counts=None) for group in attribute.groups))
    dropped = [group for group in attribute.groups if hidden.hides(group.values)]
    if not dropped and not hidden.totals:
        # A control may be a sensitive column too, and its categories then are groups.
        safe = (c for c in attribute.coefficients if c.people >= hidden.minimum and not hidden.has_group_in([c.column]))
        return replace(attribute, coefficients=tuple(safe))
    withheld = _revealing_metrics(dropped, hidden)

    def shown(group: Group) -> Group:
        metrics = {name: SUPPRESSED if name in withheld else figure for name, figure in group.metrics.items()}
        return replace(group, metrics=metrics, threshold_ratios=None)

    return replace(
        attribute,
        groups=tuple(shown(group) for group in attribute.groups if not hidden.hides(group.values)),
        metrics=dict.fromkeys(attribute.metrics, SUPPRESSED),
        reference=None,
        unprivileged=None,
        coefficients=(),
    )


def suppress_rate_table(table: RateTable, hidden: Hidden) -> RateTable:
    """Drop the hidden categories of a Local Law 144 table, and its ratios if they are taken against one."""
    table = recognised_only(table)
    shown = tuple(each for each in table.categories if not hidden.hides(each.values))
    if len(shown) < len(table.categories) and all(each.impact_ratio.value != 1 for each in shown):
        # A rate over its ratio is the highest rate, which is a hidden category's.
        shown = tuple(replace(each, impact_ratio=SUPPRESSED) for each in shown)
    return replace(table, categories=shown)


def suppress_ll144_summary(summary: LocalLaw144Summary, hidden: Hidden) -> LocalLaw144Summary:
    """Drop the hidden unrecognised values. Their column keeps its entry, since the summary is still a draft."""
    shown = {
        column: tuple(value for value in values if not hidden.hides({column: value}))
        for column, values in summary.unrecognised.items()
    }
    return replace(summary, unrecognised=shown, by_stratum=tuple(each for each in summary.by_stratum if each.tables))


def _revealing_metrics(dropped: list[Group], hidden: Hidden) -> set[str]:
    """The metrics of the remaining groups from which a `dropped` group's figures could be worked out."""
    names = {"impact_ratio", "four_fifths_flag", "adjusted_p"}
    if any(group.is_missing for group in dropped):
        names |= {"expected_share", "representation_bias"}
    if hidden.totals:
        names |= {name for name, metric in CATALOGUE.items() if metric.level == "share_of_total"}
        names.add("conditional_demographic_disparity")
    if any(group.is_reference for group in dropped):
        names |= {name for name, metric in CATALOGUE.items() if metric.level == "vs_reference"}
    return names


def _without_totals(audit: Audit) -> Audit:
    """Count as everyone only the people who are shown, by the attribute that shows the most."""
    groups = max((attribute.groups for attribute in audit.attributes), key=lambda groups: sum(g.n for g in groups))
    overall = GroupSummary(
        n=sum(group.n for group in groups),
        counts={name: sum(group.counts[name] for group in groups) for name in audit.overall.counts},
        metrics=dict.fromkeys(audit.overall.metrics, SUPPRESSED),
        outcomes=audit.overall.outcomes and dict.fromkeys(audit.overall.outcomes, SUPPRESSED),
    )
    return replace(audit, overall=overall, rows=RowCounts(read=overall.n, used=overall.n))
