"""Takes small groups out of a report, for publication. Verdicts were reached on the whole data, and stay."""

from typing import TypeVar

from fairaudit.reporting.reports import Report

SuppressedReport = TypeVar("SuppressedReport", bound=Report)


def suppress(report: SuppressedReport, minimum: int | None) -> SuppressedReport:
    if minimum is None:
        return report
    # Every command calls this, and few need to load the rest.
    from fairaudit.reporting.suppression.hidden import hidden_in
    from fairaudit.reporting.suppression.suppressor import Suppressor, without_other_readings

    report = without_other_readings(report)
    return Suppressor(hidden_in(report, minimum), minimum).visit(report)
