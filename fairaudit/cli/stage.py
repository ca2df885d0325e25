"""Runs a stage: a command that takes a config and gives a report."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairaudit.cli.command import BAD_INPUT, Run, deliver
from fairaudit.errors import FairauditError

if TYPE_CHECKING:
    from fairaudit.config.schema import Config
    from fairaudit.reporting.reports import Report

FORMATS = ("json", "html", "markdown", "junit")


def take_destinations(flags: dict[str, Any]) -> dict[str, str]:
    destinations = {form: flags.pop(form) for form in FORMATS if form in flags}
    if list(destinations.values()).count("-") > 1:
        raise FairauditError("Only one report can go to standard output.", "Give the others a path.")
    return destinations


def stage(name: str, call: "Callable[..., Report]", *own_flags: str) -> Run:
    """`call` takes DATA, the config, and those of `own_flags` that were given; the other flags are config keys."""

    def run(data: str | None, flags: dict[str, Any]) -> int:
        from fairaudit.config.load import load_config
        from fairaudit.data.hashing import give_head_start

        destinations, log = take_destinations(flags), flags.pop("log", None)
        own = {key: flags.pop(key) for key in own_flags if key in flags}
        path = flags.pop("config", None)
        config = load_config(path, flags)
        # The data libraries load on one core, so the other can hash the data meanwhile.
        give_head_start(Path(data or config.dataset.path or ""))
        _check_paths(name, config, [*destinations.values(), log], [path, *config.input_paths(data)])
        if "junit" in destinations and name == "run" and not config.gate:
            raise FairauditError("--junit writes a gate's checks, and the config has none.", "Add rules under `gate:`.")
        try:
            report = call(data, config, **own)
        except FairauditError as error:
            _record(log, name, error)
            raise
        _record(log, name, report)
        return deliver(report, destinations)

    return run


def _check_paths(command: str, config: "Config", outputs: list[str | None], inputs: list[object]) -> None:
    from fairaudit.data.writing import check_outputs
    from fairaudit.mitigation.outputs import rebalance_paths

    rows = rebalance_paths(config.rebalance) if command in ("rebalance", "run") else []
    rows += config.explain.outputs() if command in ("explain", "run") else []
    rows += config.compare.outputs() if command == "compare" else []
    check_outputs([*outputs, *rows], inputs)


def _record(log: str | None, command: str, outcome: "Report | FairauditError") -> None:
    if log is None:
        return
    from fairaudit.reporting.log import append_to_log, report_entry

    append_to_log(
        log,
        command,
        {"exit_code": BAD_INPUT, "error": outcome.problem}
        if isinstance(outcome, FairauditError)
        else report_entry(outcome),
    )
