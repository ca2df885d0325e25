"""Runs a stage: a command that takes a config and gives a report."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from fairaudit.cli.command import Run, deliver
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


def stage(call: "Callable[..., Report]", *own_flags: str) -> Run:
    """`call` takes DATA, the config, and those of `own_flags` that were given; the other flags are config keys."""

    def run(data: str | None, flags: dict[str, Any]) -> int:
        from fairaudit.config.load import load_config
        from fairaudit.data.writing import check_outputs, output_paths

        destinations = take_destinations(flags)
        own = {name: flags.pop(name) for name in own_flags if name in flags}
        path = flags.pop("config", None)
        config: Config = load_config(path, flags)
        check_outputs([*destinations.values(), *output_paths(config.rebalance)], [path, *config.input_paths(data)])
        return deliver(call(data, config, **own), destinations)

    return run
