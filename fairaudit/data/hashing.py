"""Hashes input files on a thread of their own. This module loads no data library, so it can start before they do."""

import mmap
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Thread

from blake3 import blake3

WINDOW = 1 << 26

_head_start: dict[Path, Callable[[], str | None]] = {}


def give_head_start(path: Path) -> None:
    """Begin now, for a later `hash_in_background` of the same path to take over."""
    if path.is_file():
        _head_start[path] = hash_in_background(path)


def hash_in_background(path: Path) -> Callable[[], str | None]:
    """Returns what waits for the BLAKE3 hash. That of a file is what `b3sum` prints; a folder's covers names too."""
    if path in _head_start:
        return _head_start.pop(path)
    found: list[str] = []

    def work() -> None:
        with suppress(OSError):  # Whoever reads the data reports that.
            found.append(_digest(path))

    thread = Thread(target=work, daemon=True)
    thread.start()

    def result() -> str | None:
        thread.join()
        return f"blake3:{found[0]}" if found else None

    return result


def _digest(path: Path) -> str:
    hasher = blake3()
    if path.is_dir():
        for file in sorted(file for file in path.rglob("*") if file.is_file()):
            hasher.update(f"{_digest(file)}  {file.relative_to(path).as_posix()}\n".encode(errors="replace"))
        return hasher.hexdigest()
    size = path.stat().st_size
    with path.open("rb") as opened:
        for offset in range(0, size, WINDOW):
            with mmap.mmap(opened.fileno(), min(WINDOW, size - offset), access=mmap.ACCESS_READ, offset=offset) as part:
                hasher.update(part)
    return hasher.hexdigest()
