"""Writes text to the terminal, whatever its encoding."""

import sys
from typing import Any

from fairaudit.text import printable


def say(message: str) -> None:
    """To standard error."""
    _write(sys.stderr, "".join(printable(line) + "\n" for line in message.split("\n")))


def show(text: str) -> None:
    """To standard output."""
    _write(sys.stdout, text)


def _write(stream: Any, text: str) -> None:
    stream.buffer.write(text.encode(stream.encoding, "backslashreplace"))
    stream.flush()


def progress(step: str) -> None:
    say(f"{step}...")
