"""Hashes input files on a thread of their own, while the data is read."""

import mmap
from contextlib import suppress
from pathlib import Path
from threading import Thread

from blake3 import blake3

WINDOW = 1 << 26


class BackgroundHash:
    """The hash of a file or folder, computed while other work goes on.

    Call it to wait for the BLAKE3 hash. That of a file is what `b3sum` prints; a folder's covers names too.
    """

    def __init__(self, path: Path) -> None:
        self._found: str | None = None
        self._is_stopped = False
        self._thread = Thread(target=self._work, args=(path,), daemon=True)
        self._thread.start()

    def __call__(self) -> str | None:
        """Wait for the hash, and return it if there is one."""
        self._thread.join()
        return self._found

    def stop(self) -> None:
        """Let go of the file, which its owner may now rewrite."""
        self._is_stopped = True
        self._thread.join()

    def _work(self, path: Path) -> None:
        with suppress(OSError):  # Whoever reads the data reports that.
            digest = self._digest(path)
            self._found = None if self._is_stopped else f"blake3:{digest}"

    def _digest(self, path: Path) -> str:
        hasher = blake3()
        if path.is_dir():
            for file in sorted(file for file in path.rglob("*") if file.is_file()):
                hasher.update(f"{self._digest(file)}  {file.relative_to(path).as_posix()}\n".encode(errors="replace"))
            return hasher.hexdigest()
        size = path.stat().st_size
        with path.open("rb") as opened:
            for start in (start for start in range(0, size, WINDOW) if not self._is_stopped):
                with mmap.mmap(
                    opened.fileno(), min(WINDOW, size - start), access=mmap.ACCESS_READ, offset=start
                ) as part:
                    hasher.update(part)
        return hasher.hexdigest()
