"""Takes out of a report the strata, and the attributes within strata, that `shown_strata` withholds."""

from msgspec.structs import replace

from fairaudit.audit.catalogue import FAMILIES
from fairaudit.audit.ll144.summary import StratumTables
from fairaudit.audit.result import Attribute, Audit, StratumAudit
from fairaudit.audit.withheld import SUPPRESSED
from fairaudit.reporting.suppression.hidden import Hidden

SUMS_OVER_STRATA = frozenset(metric.name for metric in FAMILIES["strata"])


def suppress_stratum(stratum: StratumAudit, hidden: Hidden) -> StratumAudit:
    """Keep the attributes that may be shown in this stratum."""

    def shown(audit: Audit) -> Audit:
        attributes = tuple(each for each in audit.attributes if hidden.shows_in_stratum(stratum.values, each.columns))
        classes = audit.classes and {name: shown(each) for name, each in audit.classes.items()}
        return replace(audit, attributes=attributes, classes=classes)

    return replace(stratum, audit=shown(stratum.audit))


def suppress_stratum_tables(stratum: StratumTables, hidden: Hidden) -> StratumTables:
    """Keep the Local Law 144 tables that may be shown in this stratum."""
    tables = tuple(table for table in stratum.tables if hidden.shows_in_stratum(stratum.values, table.columns))
    return replace(stratum, tables=tables)


def without_withheld_strata(audit: Audit) -> Audit:
    """Drop the strata with nothing left, and the sums over strata whose withheld terms could be solved for."""
    kept = tuple(stratum for stratum in audit.by_stratum if stratum.audit.attributes)
    shown = [{each.columns for each in stratum.audit.attributes} for stratum in audit.by_stratum]
    always_shown = set.intersection(*shown) if shown else set()

    def without_sums(attribute: Attribute) -> Attribute:
        if not audit.strata or attribute.columns in always_shown:
            return attribute
        groups = tuple(
            replace(group, metrics=group.metrics | dict.fromkeys(SUMS_OVER_STRATA & {*group.metrics}, SUPPRESSED))
            for group in attribute.groups
        )
        # A control may be the strata's column, whose coefficients give a withheld stratum's mean.
        return replace(attribute, groups=groups, reference=None, unprivileged=None, coefficients=())

    def of_audit(each: Audit) -> Audit:
        classes = each.classes and {name: of_audit(of_class) for name, of_class in each.classes.items()}
        return replace(each, attributes=tuple(map(without_sums, each.attributes)), classes=classes)

    return replace(of_audit(audit), by_stratum=kept)
