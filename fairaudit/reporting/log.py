"""The audit log: one JSON line for each run."""

import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from fairaudit.errors import FairauditError
from fairaudit.reporting.reports import SCHEMA_VERSION, GateReport, RebalanceReport, Report, RunReport


def report_entry(report: Report) -> dict[str, Any]:
    """What the log records of a report: its exit code, its provenance, and the checks that did not pass."""
    stages = report.stages() if isinstance(report, RunReport) else [report]
    entry = {
        "exit_code": report.exit_code,
        "source": report.source,
        "rows": report.rows,
        "provenance": report.provenance,
    }
    if blocking := [check for check in report.input_checks if check.blocking]:
        entry["input_checks"] = [{"code": c.code, "accepted": c.accepted, "settled": c.settled} for c in blocking]
    for stage in stages:
        if isinstance(stage, RebalanceReport):
            entry["target_met"] = stage.target_met
        elif isinstance(stage, GateReport):
            open_checks = [
                {"id": c.id, "verdict": c.verdict, "waiver": c.waiver} for c in stage.checks if c.verdict != "pass"
            ]
            entry |= {"verdict": stage.verdict, "checks": len(stage.checks), "not_passed": open_checks}
    return entry


def append_to_log(path: str, command: str, entry: dict[str, Any]) -> None:
    """Add one line to the log. It is a single write, which the system keeps whole among concurrent runs."""
    stamp = {
        "schema_version": SCHEMA_VERSION,
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "command": command,
    }
    line = msgspec.json.encode(stamp | entry) + b"\n"
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with open(path, "a+b", buffering=0) as log:
            if os.name == "posix":
                import fcntl

                fcntl.flock(log, fcntl.LOCK_EX)  # For network file systems, and for the repair below.
            if (
                log.seekable()
                and (size := log.seek(0, os.SEEK_END))
                and log.seek(size - 1) >= 0
                and log.read(1) != b"\n"
            ):
                line = b"\n" + line  # An earlier line was cut off; it must not swallow this one.
            if log.write(line) != len(line):
                raise OSError(0, "the disk is full")
    except OSError as error:
        raise FairauditError(
            f"Cannot write the log {path}: {error.strerror}.", "Check the path and free space."
        ) from error
