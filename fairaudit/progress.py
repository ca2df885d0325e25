"""How long work tells its caller where it is. The library itself never prints."""

from collections.abc import Callable

Progress = Callable[[str], None]


def silent(step: str) -> None:
    """Ignore a step. This is the default for callers who want no progress messages."""
