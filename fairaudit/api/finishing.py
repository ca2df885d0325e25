"""Gives a finished report its notes, and hides its small groups if it is for publication."""

from collections.abc import Iterator
from typing import TypeVar

from msgspec.structs import replace

from fairaudit.config.schema import Config
from fairaudit.reporting.reports import Report
from fairaudit.reporting.suppression import suppress

AnyReport = TypeVar("AnyReport", bound=Report)


def finish(report: AnyReport, config: Config) -> AnyReport:
    """The last step of every command."""
    report = suppress(report, config.suppress_below)
    return replace(report, notes=tuple(dict.fromkeys([*_notes_on_checks(report, config), *report.notes])))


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
