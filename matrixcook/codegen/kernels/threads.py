"""Threads of our own, which take the place of the BLAS's for work that splits by rows.

The BLAS shares out one product at a time, and nothing else. Ours each take a share of the rows through every step, so
the data stays in one core's cache, and entrywise functions and narrow products use all the cores too.
"""

import functools
import operator
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")

MOST_THREADS = 8  # more would queue for the interpreter between calls
_count = ContextVar("own_threads", default=1)
# The BLAS's limit may be the whole process's, so only one caller at a time changes it.
_taken = threading.Lock()

thread_count = _count.get


@functools.cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


@functools.cache
def _executor(process: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork. Starting one takes longer than a small pass."""
    return ThreadPoolExecutor(MOST_THREADS - 1, "matrixcook")


def allowed_cores() -> int:
    return max(thread_count(), min((library.num_threads for library in _blas().lib_controllers), default=1))


def with_own_threads(function: Callable[..., T], *operands: Any) -> T:
    """Call a function while the BLAS has one thread, and `over_shares` has as many as the BLAS was allowed."""
    if not _taken.acquire(blocking=False):
        return function(*operands)
    before = _count.set(1)
    try:
        _count.set(min(allowed_cores(), MOST_THREADS))
        with _blas().limit(limits=1):
            return function(*operands)
    finally:
        _count.reset(before)
        _taken.release()


def stretches(length: int, count: int) -> list[slice]:
    """A range in so many equal parts, none of them empty."""
    count = min(count, length)
    return [slice(length * place // count, length * (place + 1) // count) for place in range(count)]


def over_shares(function: Callable[[slice], Sequence[T]], length: int) -> Sequence[T]:
    """The totals of what a function gives for each thread's share of a range.

    Threads run side by side only while they are in NumPy's `dot` or its entrywise functions: not in SciPy's BLAS.
    """

    def limited(share: slice) -> Sequence[T]:
        with _blas().limit(limits=1):  # some builds have a limit for each thread
            return function(share)

    mine, *others = stretches(length, thread_count())
    running = []
    with suppress(RuntimeError):  # once the main thread has ended, an executor takes no more work
        for share in others:
            # The context carries the caller's np.errstate.
            running.append(_executor(os.getpid()).submit(copy_context().run, limited, share))
    try:
        own = [function(share) for share in (mine, *others[len(running) :])]
        return totals([*own, *[share.result() for share in running]])
    finally:
        wait(running)


def totals(terms: Iterable[Sequence[T]]) -> Sequence[T]:
    """The sum in each place. The first terms are overwritten."""
    return functools.reduce(lambda sums, more: [*map(operator.iadd, sums, more)], terms)
