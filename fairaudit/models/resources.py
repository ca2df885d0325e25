"""Limits the cores that a fit uses and silences its warnings, safely when several threads fit at once."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController

from fairaudit.threads import cores_for_task

# Below this, waking a second thread for each split of a tree costs more than the split.
MIN_VALUES_FOR_THREADS = 50_000


class _SharedSetting:
    """A setting of the whole process. The first thread to enter makes it, and the last to leave undoes it."""

    def __init__(self) -> None:
        self._lock, self._holders, self._undo = Lock(), 0, ExitStack()

    @contextmanager
    def held(self, setting: Callable[[], AbstractContextManager[Any]]) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._undo.enter_context(setting())
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._undo.close()


_WARNINGS, _BLAS = _SharedSetting(), _SharedSetting()


@contextmanager
def _no_warnings() -> Iterator[None]:
    with warnings.catch_warnings(action="ignore"):
        # scikit-learn rebuilds the filters as it works, so another thread can find them empty for a moment.
        warnings.showwarning = lambda *_, **__: None
        yield


@cache
def _pools(user_api: str) -> Any:
    return ThreadpoolController().select(user_api=user_api)


def _at_most(cores: int, user_api: str) -> int:
    """A lower limit that the user has set, as with OMP_NUM_THREADS, stays."""
    return min([cores, *(pool.num_threads for pool in _pools(user_api).lib_controllers)])


@contextmanager
def limited_and_quiet(values: int) -> Iterator[int]:
    """Work on a matrix of so many `values` without warnings, and on no more cores than the number yielded."""
    allowed = cores_for_task()
    cores = _at_most(allowed, "openmp")
    # OpenMP keeps a limit for each thread, and BLAS one for the whole process.
    with (
        _WARNINGS.held(_no_warnings),
        _BLAS.held(lambda: _pools("blas").limit(limits=_at_most(allowed, "blas"))),
        _pools("openmp").limit(limits=1 if values < MIN_VALUES_FOR_THREADS else cores),
    ):
        yield cores
