"""Keep to the threads that a run was given."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")


def limit_new_process(threads: int) -> None:
    """For a process that has not loaded numpy yet. It holds for child processes too."""
    os.environ.update(dict.fromkeys(_VARIABLES, str(threads)))


@contextmanager
def limited(threads: int | None) -> Iterator[None]:
    """For a process, such as a notebook, whose libraries may be running already."""
    if threads is None:
        yield
        return
    from threadpoolctl import threadpool_limits

    environment = dict(os.environ)
    # numba refuses a change to its own variable once its threads have started.
    os.environ.update(dict.fromkeys(_VARIABLES[:-1], str(threads)))
    try:
        with threadpool_limits(threads):
            yield
    finally:
        for name in _VARIABLES[:-1]:
            os.environ.pop(name)
        os.environ.update(environment)
