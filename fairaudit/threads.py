"""Shares work among the cores. It pays where NumPy, Polars or scikit-learn release the interpreter's lock."""

from collections.abc import Callable, Iterable
from threading import local
from typing import Any, TypeVar

import polars as pl

MAX_THREADS = 8

T = TypeVar("T")

_this_thread = local()


def thread_count() -> int:
    """How many threads to use: one for each core that this process may use, up to MAX_THREADS.

    Polars sizes its pool by the process's affinity and its container's CPU quota. The standard library reads no quota.
    """
    return min(pl.thread_pool_size(), MAX_THREADS)


def cores_for_task() -> int:
    """How many cores one piece of work may use: one inside `on_threads`, where the others are busy, or else all."""
    return 1 if getattr(_this_thread, "is_worker", False) else thread_count()


def on_threads(work: Callable[..., T], *arguments: Iterable[Any]) -> list[T]:
    """Call `work` on the arguments as `map` does, on several threads, and return the results in order."""
    calls = list(zip(*arguments, strict=True))
    if len(calls) < 2:
        return [work(*call) for call in calls]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(cores_for_task(), initializer=lambda: setattr(_this_thread, "is_worker", True)) as threads:
        return list(threads.map(lambda call: work(*call), calls))
