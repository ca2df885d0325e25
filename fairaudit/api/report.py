"""The command `report`: opens a saved report, to draw it in another format."""

from typing import Unpack

from fairaudit.api.finish import for_readers
from fairaudit.api.keywords import ReportOptions
from fairaudit.api.request import Request, read_request
from fairaudit.api.types import PathName
from fairaudit.errors import FairauditError
from fairaudit.progress import Progress, silent
from fairaudit.reporting.reports import Report
from fairaudit.reporting.saved import load_report


def report(path: PathName, **options: Unpack[ReportOptions]) -> Report:
    """Open a saved JSON report, to read or to draw with `to_html`, `to_markdown` or `to_junit`."""
    return execute(read_request("report", path, None, options))


def execute(request: Request, progress: Progress = silent) -> Report:
    """Carry out a request for `report`."""
    if request.data is None:
        raise FairauditError("No report was given.", "Name a JSON report, as --json writes them.")
    return for_readers(load_report(request.data), request.config.suppress_below)
