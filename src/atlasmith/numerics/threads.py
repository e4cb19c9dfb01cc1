"""Run independent pieces of work on the threads that the task was given."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache

import numba
from threadpoolctl import ThreadpoolController

_worker = threading.local()


def thread_count() -> int:
    """numba's own limit is fixed once it has started, so a run lowers it through OpenMP's."""
    most, asked = numba.config.NUMBA_NUM_THREADS, os.environ.get("OMP_NUM_THREADS", "")
    return min(most, int(asked) or most) if asked.isdecimal() else most


def thread_map[T, R](function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`function` of each item, in order. It gains only where `function` releases the GIL.

    BLAS is held to one thread meanwhile, and a nested call runs in its caller's thread.
    """
    items = list(items)
    threads = min(thread_count(), len(items))
    if threads < 2 or getattr(_worker, "busy", False):
        return [function(item) for item in items]
    with serial_blas(), ThreadPoolExecutor(threads, initializer=_enlist) as pool:
        return list(pool.map(function, items))


def serial_blas() -> AbstractContextManager:
    """For small products between calls of `thread_map`.

    BLAS's own threads would spin for a while after each product, on the cores that ours need.
    """
    return _blas().limit(limits=1)


def spans(n: int, size: int) -> list[slice]:
    """0..n in consecutive slices of at most `size`."""
    return [slice(start, min(start + size, n)) for start in range(0, n, size)]


def _enlist() -> None:
    _worker.busy = True
    _blas().limit(limits=1)  # MKL keeps this setting per thread; OpenBLAS keeps one for all.


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
