"""Gives a finished report its notes and findings, and hides its small groups if it is for publication."""

from collections.abc import Iterator
from typing import TypeVar

from msgspec.structs import replace

from fairaudit.api.findings import with_findings, without_findings
from fairaudit.api.fitted_models import retraining_note
from fairaudit.api.request import Request
from fairaudit.config.schema import Config
from fairaudit.errors import listing
from fairaudit.input_checks import NoteSubject
from fairaudit.reporting.reports import Report
from fairaudit.reporting.suppression import suppress

FinishedReport = TypeVar("FinishedReport", bound=Report)


def finish(report: FinishedReport, request: Request) -> FinishedReport:
    """The last step of every command."""
    report = for_readers(report, request.config.suppress_below)
    on_checks = list(_notes_on_checks(report))
    notes = [*(each.text for each in on_checks), *_unused_acceptances(report, request.config), *report.notes]
    if request.replaced_attributes:
        notes.append(
            f"{request.given['sensitive']} takes the place of the config's attributes, so "
            f"{listing(request.replaced_attributes)} is not audited. Name every attribute that should be."
        )
    if request.command == "gate" and not request.config.favorable and any(c.role == "label" for c in request.added):
        notes.append("No rule depends on the label, so its favorable value was assumed. To set it, give favorable=.")
    if request.trains(request.config) and (note := retraining_note(request.config)):
        notes.append(f"{note} The figures are those of the copy.")
    if request.config.holdout.folds and request.command in ("compare", "proxies", "explain"):
        notes.append(f"{request.command} does not cross-validate, so it used one holdout, and not holdout.folds.")
    subjects = dict.fromkeys([*on_checks, *report.note_subjects])
    return replace(report, notes=tuple(dict.fromkeys(notes)), note_subjects=tuple(subjects))


def for_readers(report: FinishedReport, suppress_below: int | None) -> FinishedReport:
    """The report without its small groups, and with findings that rest only on what is left."""
    return with_findings(suppress(without_findings(report), suppress_below))


def _notes_on_checks(report: Report) -> Iterator[NoteSubject]:
    for check in report.input_checks:
        if not check.blocking:
            yield check.subject_of(check.text)
        elif check.accepted:
            yield check.subject_of(f"Accepted ({check.code}): {check.message}")
        elif check.settled:
            yield check.subject_of(f"{check.message} That does not change the verdict.")


def _unused_acceptances(report: Report, config: Config) -> Iterator[str]:
    for code in config.accept:
        if all(check.code != code for check in report.input_checks):
            yield f"The input check {code} is accepted, but this data does not raise it."
