"""The entry point."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Annotated

import typer

from fairaudit import __version__
from fairaudit.cli.command import Command, register, show

COMMANDS = ("measure", "evaluate", "rebalance", "gate", "proxies", "explain", "compare", "run", "init", "report")


def _version(asked: bool) -> None:
    if asked:
        show(f"fairaudit {__version__}\n")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Measure bias in tabular data and models, rebalance the data, and gate CI on the result."""


def load_commands(names: Sequence[str] = COMMANDS) -> dict[str, Command]:
    return {name: import_module(f"fairaudit.cli.{name}").COMMAND for name in names}


def build_app(names: Sequence[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        add_completion=False, no_args_is_help=True, context_settings={"help_option_names": ["-h", "--help"]}
    )
    app.callback()(_root)
    for name, command in load_commands(names).items():
        register(app, name, command)
    return app


def main() -> None:
    # Start-up is most of a small run, and imports make many objects but no garbage.
    gc.set_threshold(200_000)
    # An audit does no matrix algebra, and OpenBLAS's idle threads would spin on the cores that read the file.
    if sys.argv[1:2] == ["measure"]:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A cancelled CI job then unwinds as Ctrl-C does, and leaves no partial file.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        build_app([name for name in COMMANDS if sys.argv[1:2] == [name]] or COMMANDS)(prog_name="fairaudit")
    except SystemExit as leaving:
        if sys.argv[1:2] == ["measure"] and isinstance(leaving.code, int):
            # Its files are closed by now, and taking the interpreter apart would add a tenth to a small run.
            with suppress(OSError):
                sys.stdout.flush()
                sys.stderr.flush()
            os._exit(leaving.code)
        raise
    finally:
        gc.freeze()
