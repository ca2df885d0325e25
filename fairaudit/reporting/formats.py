"""A report as text in a named format."""

from fairaudit.reporting.reports import Report


def render(report: Report, form: str) -> str:
    return report.to_json()
