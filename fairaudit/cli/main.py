"""The entry point of the `fairaudit` program. It imports the rest only once an interrupt can be handled."""

import os
import sys

from fairaudit.cli.interrupts import run_interruptibly


def main() -> None:
    """Run the command that the process's arguments name, and exit with its code."""
    sys.exit(run_interruptibly(_run_command))


def _run_command() -> int:
    name = sys.argv[1] if len(sys.argv) > 1 else ""
    _set_thread_defaults(name)
    from fairaudit.cli.app import build_app, guarded
    from fairaudit.cli.console import guard_streams
    from fairaudit.config.commands import COMMANDS

    guard_streams()
    # Building every command's flags takes time, and only the general help and its errors need them all.
    app = build_app([name] if name in COMMANDS else COMMANDS)
    try:
        return guarded(lambda: app(prog_name="fairaudit"))
    except SystemExit as ending:  # This is how Typer returns an exit code.
        if isinstance(ending.code, int):
            return ending.code
        raise


def _set_thread_defaults(command: str) -> None:
    """Set what the numerical libraries read as they load, unless the user has. The Python functions never do this."""
    # An audit does no matrix algebra, and OpenBLAS's idle threads would spin on the cores that read the file.
    if command == "measure":
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # While another program has a core, OpenMP's threads would spin on one another and make a fit 15 times as slow.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
