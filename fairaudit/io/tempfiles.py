"""Files that must not outlive the run: the copies that some formats need, and outputs that are not yet whole.

This module loads no data library, so an interrupt can use it from the first moment.
"""

import errno
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import RLock

from fairaudit.errors import FairauditError

# Hold the lock to make, rename or remove one of these paths, so that `abandon` never sees half a step.
LOCK = RLock()
TEMPORARY: set[Path] = set()


def discard(path: Path) -> None:
    import shutil

    with LOCK, suppress(OSError):
        TEMPORARY.discard(path)
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()


def abandon() -> None:
    """Remove every temporary path, for a process that is about to end. No other thread can make one afterwards."""
    LOCK.acquire()
    for path in list(TEMPORARY):
        discard(path)


class TemporaryFolder:
    """A private folder that is made on first use, and removed by `close`."""

    def __init__(self) -> None:
        self._folder: Path | None = None

    def folder(self) -> Path:
        import tempfile

        with LOCK:
            if self._folder is None:
                self._folder = Path(tempfile.mkdtemp(prefix="fairaudit-"))
                TEMPORARY.add(self._folder)
        return self._folder

    @contextmanager
    def file(self, name: str) -> Iterator[Path]:
        """A new empty file to fill within the block."""
        try:
            with LOCK:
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
        if self._folder is not None:
            discard(self._folder)
