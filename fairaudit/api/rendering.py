from fairaudit.api.options import Location
from fairaudit.reporting.reports import Report
from fairaudit.reporting.saved import load_report
from fairaudit.reporting.suppression import suppress


def report(path: Location, *, suppress_below: int | None = None) -> Report:
    """Open a saved JSON report, to read or to draw with `to_html`, `to_markdown` or `to_junit`."""
    return suppress(load_report(path), suppress_below)
