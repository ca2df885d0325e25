"""Gives a finished report its notes and findings, and hides its small groups if it is for publication."""

from collections.abc import Iterator
from typing import TypeVar

from msgspec.structs import replace

from fairaudit.api.findings import with_findings, without_findings
from fairaudit.api.request import Request
from fairaudit.config.schema import Config
from fairaudit.errors import listing
from fairaudit.reporting.reports import Report
from fairaudit.reporting.suppression import suppress

FinishedReport = TypeVar("FinishedReport", bound=Report)


def finish(report: FinishedReport, request: Request) -> FinishedReport:
    """The last step of every command."""
    report = for_readers(report, request.config.suppress_below)
    notes = [*_notes_on_checks(report, request.config), *report.notes]
    if request.replaced_attributes:
        notes.append(
            f"{request.given['sensitive']} takes the place of the config's attributes, so "
            f"{listing(request.replaced_attributes)} is not audited. Name every attribute that should be."
        )
    return replace(report, notes=tuple(dict.fromkeys(notes)))


def for_readers(report: FinishedReport, suppress_below: int | None) -> FinishedReport:
    """The report without its small groups, and with findings that rest only on what is left."""
    return with_findings(suppress(without_findings(report), suppress_below))


def _notes_on_checks(report: Report, config: Config) -> Iterator[str]:
    for check in report.input_checks:
        if not check.blocking:
            yield check.text
        elif check.accepted:
            yield f"Accepted ({check.code}): {check.message}"
        elif check.settled:
            yield f"{check.message} That does not change the verdict."
    for code in config.accept:
        if all(check.code != code for check in report.input_checks):
            yield f"The input check {code} is accepted, but this data does not raise it."
