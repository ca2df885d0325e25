"""Limits the cores that a fit uses and silences its warnings, safely when several threads fit at once."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from fairaudit.threads import SharedSetting, allowed_threads, cores_for_task, limited_blas, thread_pools

# Below this, waking a second thread for each split of a tree costs more than the split.
MIN_VALUES_FOR_THREADS = 50_000

_WARNINGS = SharedSetting()


@contextmanager
def _no_warnings() -> Iterator[None]:
    with warnings.catch_warnings(action="ignore"):
        # scikit-learn rebuilds the filters as it works, so another thread can find them empty for a moment.
        warnings.showwarning = lambda *_, **__: None
        yield


@contextmanager
def limited_and_quiet(values: int) -> Iterator[int]:
    """Work on a matrix of so many `values` without warnings, and on no more cores than the number yielded."""
    cores = allowed_threads("openmp", cores_for_task())
    # OpenMP keeps a limit for each thread.
    openmp_threads = 1 if values < MIN_VALUES_FOR_THREADS else cores
    with (
        _WARNINGS.held(_no_warnings),
        limited_blas(cores_for_task()),
        thread_pools("openmp").limit(limits=openmp_threads),
    ):
        yield cores
