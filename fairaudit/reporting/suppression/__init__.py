"""Takes small groups out of a report, for publication. Verdicts were reached on the whole data, and stay.

`hidden` decides which groups to hide, with the help of `complements`. `rules` then applies one rule to each struct of
the report. The other modules hold those rules.
"""

from typing import TypeVar

from fairaudit.reporting.reports import Report

SuppressedReport = TypeVar("SuppressedReport", bound=Report)


def suppress(report: SuppressedReport, minimum: int | None) -> SuppressedReport:
    """The report without its groups of fewer than `minimum` people, or anything that would give them away.

    If `minimum` is None, the report is returned as it is.
    """
    if minimum is None:
        return report
    # Every command calls this, and few need to load the rest.
    from fairaudit.reporting.suppression.hidden import hidden_in
    from fairaudit.reporting.suppression.rules import apply_rules

    return apply_rules(report, hidden_in(report, minimum))
