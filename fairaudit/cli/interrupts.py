"""Ends the command at once on Ctrl-C or a cancelled CI job, and leaves no temporary file.

An exception would not do. It waits for a query or a fit to return, an import turns it into ImportError, and
scikit-learn's MLP swallows it and carries on half trained.
"""

import os
import signal
from contextlib import suppress
from threading import Thread
from typing import NoReturn

from fairaudit.io.tempfiles import abandon

INTERRUPTED = 130
SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def stop() -> NoReturn:
    abandon()
    with suppress(OSError):
        os.write(2, b"Interrupted.\n")
    os._exit(INTERRUPTED)


def stop_on_signals() -> None:
    # `nohup` asks for a signal to be ignored.
    heeded = [number for number in SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    reading, writing = os.pipe()
    if os.name == "posix":
        os.set_blocking(writing, False)

    def watch() -> None:
        while os.read(reading, 1)[0] not in heeded:
            pass
        stop()

    Thread(target=watch, daemon=True).start()
    # Python writes a signal's number here as it arrives, even while the main thread is in compiled code.
    signal.set_wakeup_fd(writing)
    for number in heeded:
        signal.signal(number, lambda *_: None)
