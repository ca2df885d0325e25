"""Shares work among the cores. It pays where NumPy, Polars or scikit-learn release the interpreter's lock."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cache
from threading import Lock, local
from typing import Any, TypeVar

import polars as pl

MAX_THREADS = 8

T = TypeVar("T")


class SharedSetting:
    """A setting of the whole process. The first thread to enter makes it, and the last to leave undoes it."""

    def __init__(self) -> None:
        self._lock, self._holders, self._undo = Lock(), 0, ExitStack()

    @contextmanager
    def held(self, setting: Callable[[], AbstractContextManager[Any]]) -> Iterator[None]:
        """Keep the setting for the length of the block."""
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


_BLAS = SharedSetting()
_this_thread = local()


def thread_count() -> int:
    """How many threads to use: one for each core that this process may use, up to MAX_THREADS.

    Polars sizes its pool by the process's affinity and its container's CPU quota. The standard library reads no quota.
    """
    return min(pl.thread_pool_size(), MAX_THREADS)


def cores_for_task() -> int:
    """How many cores one piece of work may use: one inside `on_threads`, where the others are busy, or else all."""
    return 1 if getattr(_this_thread, "is_worker", False) else thread_count()


@cache
def thread_pools(user_api: str) -> Any:
    """The controller of the native thread pools of one kind, "blas" or "openmp". Import scikit-learn first."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api=user_api)


def allowed_threads(user_api: str, cores: int) -> int:
    """So many cores, or fewer if the user has set a lower limit, as with OMP_NUM_THREADS."""
    return min([cores, *(pool.num_threads for pool in thread_pools(user_api).lib_controllers)])


def limited_blas(cores: int) -> AbstractContextManager[None]:
    """Keep matrix algebra to so many cores. Its limit holds for the whole process."""
    return _BLAS.held(lambda: thread_pools("blas").limit(limits=allowed_threads("blas", cores)))


def _mark_as_worker() -> None:
    _this_thread.is_worker = True


def on_threads(work: Callable[..., T], *arguments: Iterable[Any]) -> list[T]:
    """Call `work` on the arguments as `map` does, on several threads, and return the results in order."""
    calls = list(zip(*arguments, strict=True))
    if len(calls) < 2:
        return [work(*call) for call in calls]
    from concurrent.futures import ThreadPoolExecutor

    # threadpoolctl lets only one thread set this limit, so the workers cannot. It matters only where models are fitted.
    blas = limited_blas(1) if "sklearn.base" in sys.modules else nullcontext()
    with blas, ThreadPoolExecutor(cores_for_task(), initializer=_mark_as_worker) as threads:
        return list(threads.map(lambda call: work(*call), calls))
