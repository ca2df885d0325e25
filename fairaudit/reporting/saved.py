"""Opens a JSON report, whichever release saved it."""

from os import PathLike
from pathlib import Path

import msgspec

from fairaudit.errors import FairauditError
from fairaudit.reporting.migration import add_typed_groups
from fairaudit.reporting.reports import SCHEMA_VERSION, AnyReport, Report

MAX_BYTES = 500_000_000
HOW_TO_SAVE = "Save one with --json PATH, and do not edit it."


class _Envelope(msgspec.Struct):
    """The keys that tell how to read the rest. A report without `note_subjects` names its groups in text only."""

    schema_version: int
    note_subjects: list[msgspec.Raw] | None = None


def load_report(location: str | PathLike[str]) -> Report:
    """Read the report at this path, and give it the typed groups that an earlier release did not save."""
    path = Path(location)
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise FairauditError(f"{path} is over {MAX_BYTES:,} bytes, the limit for a report.", HOW_TO_SAVE)
        if content[:2] in (b"\xff\xfe", b"\xfe\xff"):  # PowerShell's `>` writes UTF-16.
            content = content.decode("utf-16").encode()
        content = content.removeprefix(b"\xef\xbb\xbf")
        envelope = msgspec.json.decode(content, type=_Envelope)
        if (version := envelope.schema_version) > SCHEMA_VERSION:
            raise FairauditError(f"{path} is a report of format {version}, from a later release.", "Upgrade fairaudit.")
        report: Report = msgspec.json.decode(content, type=AnyReport).restored()
        return add_typed_groups(report) if envelope.note_subjects is None else report
    except OSError as error:
        raise FairauditError(f"Cannot read the report {path}: {error.strerror}.", "Check the path.") from error
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise FairauditError(f"{path} is not a fairaudit report ({error}).", HOW_TO_SAVE) from error
