"""The entry point. It imports the rest only once an interrupt can be handled."""

import gc
import os
import sys
from contextlib import suppress

from fairaudit.cli.interrupts import stop_on_signals
from fairaudit.config.commands import COMMANDS


def main() -> None:
    stop_on_signals()
    # Start-up is most of a small run, and imports make many objects but no garbage.
    gc.set_threshold(1_000_000)
    # An audit does no matrix algebra, and OpenBLAS's idle threads would spin on the cores that read the file.
    if sys.argv[1:2] == ["measure"]:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # While another program has a core, OpenMP's threads would spin on one another and make a fit 15 times as slow.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    from fairaudit.cli.app import build_app, guarded
    from fairaudit.cli.streams import guard_streams

    guard_streams()
    try:
        app = build_app([name for name in COMMANDS if sys.argv[1:2] == [name]] or COMMANDS)
        sys.exit(guarded(lambda: app(prog_name="fairaudit")))
    except SystemExit as leaving:
        if "sklearn" not in sys.modules and isinstance(leaving.code, int):
            # Its files are closed by now, and taking the interpreter apart would add a tenth to a small run.
            with suppress(OSError):
                sys.stdout.flush()
                sys.stderr.flush()
            os._exit(leaving.code)
        raise
    finally:
        gc.freeze()
