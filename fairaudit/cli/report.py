from typing import Any

import fairaudit
from fairaudit.cli.command import Command, deliver
from fairaudit.cli.flags import FORMATS, JUNIT
from fairaudit.cli.stage import take_destinations
from fairaudit.errors import FairauditError


def _run(path: str | None, flags: dict[str, Any]) -> int:
    from fairaudit.data.writing import check_outputs

    if path is None:
        raise FairauditError("No report was given.", "Name a JSON report, as --json writes them.")
    destinations = take_destinations(flags)
    check_outputs(destinations.values(), [path])
    deliver(fairaudit.report(path, **flags), destinations)
    return 0


COMMAND = Command(
    _run,
    "A saved report in another format.",
    ("audit.json --html audit.html", "audit.json --suppress-below 10 --markdown -"),
    (FORMATS, JUNIT),
    argument="REPORT.json",
    argument_help="A report that --json wrote.",
)
