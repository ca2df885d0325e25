"""Files that must not outlive the run: the copies that some formats need, and outputs that are not yet whole.

This module loads no data library, so an interrupt can use it from the first moment.
"""

import errno
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import RLock

from fairaudit.errors import FairauditError


class TemporaryPaths:
    """The temporary files and folders that exist now, so that the program can remove them when it is interrupted.

    Hold `lock` to make, rename or remove one of them, so that `remove_all` never sees half a step.
    """

    def __init__(self) -> None:
        self.lock = RLock()
        self._paths: set[Path] = set()

    def add(self, path: Path) -> None:
        """Record a path that has just been made."""
        with self.lock:
            self._paths.add(path)

    def remove(self, path: Path) -> None:
        """Delete the file or folder if it is still there, and forget it."""
        import shutil

        with self.lock, suppress(OSError):
            self._paths.discard(path)
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink()

    def remove_all(self) -> None:
        """Delete every path, for a process that is about to end. No other thread can make one afterwards."""
        self.lock.acquire()
        for path in list(self._paths):
            self.remove(path)


# A signal reaches the whole process, so the process has one of these. It is empty between calls.
TEMPORARY_PATHS = TemporaryPaths()


class TemporaryFolder:
    """A private folder that is made on first use, and removed by `close`."""

    def __init__(self) -> None:
        self._folder: Path | None = None

    def folder(self) -> Path:
        """The folder's path. The first call makes it."""
        import tempfile

        with TEMPORARY_PATHS.lock:
            if self._folder is None:
                self._folder = Path(tempfile.mkdtemp(prefix="fairaudit-"))
                TEMPORARY_PATHS.add(self._folder)
        return self._folder

    @contextmanager
    def file(self, name: str) -> Iterator[Path]:
        """A new empty file to fill within the block."""
        try:
            with TEMPORARY_PATHS.lock:
                path = self.folder() / name
                path.touch(exist_ok=False)
            yield path
        except OSError as error:
            if self._folder is not None and error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            raise FairauditError(
                f"Cannot write a temporary copy of the data: {error.strerror}.",
                "Free some space, or set TMPDIR to a folder that has more.",
            ) from error

    def close(self) -> None:
        """Delete the folder and all that it holds."""
        if self._folder is not None:
            TEMPORARY_PATHS.remove(self._folder)
