"""Shares work among the cores. It pays where NumPy, Polars or scikit-learn let go of the interpreter."""

import os
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

THREADS = min(os.cpu_count() or 1, 8)

T = TypeVar("T")


def on_threads(work: Callable[..., T], *arguments: Iterable[Any]) -> list[T]:
    """As `map`, with the results in order."""
    calls = list(zip(*arguments, strict=True))
    if len(calls) < 2:
        return [work(*call) for call in calls]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(THREADS) as threads:
        return list(threads.map(lambda call: work(*call), calls))
