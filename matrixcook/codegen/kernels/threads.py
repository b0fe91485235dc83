"""Threads of our own, which take the place of the BLAS's for work that splits by rows.

The BLAS shares out one product at a time, and nothing else. Ours each take a share of the rows through every step, so
the data stays in one core's cache, and entrywise functions and narrow products use all the cores too.

Ctrl-C can arrive between any two lines. An executor's locks are then left held, so the helpers wait on plain queues,
and whatever must be undone is undone twice.
"""

import functools
import operator
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar, copy_context
from queue import SimpleQueue
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")

MOST_THREADS = 8  # more would queue for the interpreter between calls
_count = ContextVar("own_threads", default=1)
_is_in_share = ContextVar("in_a_share", default=False)
# The BLAS's limit may be the whole process's, so only the one call that holds the claim changes it.
_holder: dict[str, object] = {}

thread_count = _count.get


@functools.cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


def _blas_limits() -> list[int]:
    return [library.num_threads for library in _blas().lib_controllers] or [1]


def allowed_cores() -> int:
    return max(thread_count(), min(_blas_limits()))


def with_own_threads(function: Callable[..., T], *operands: Any) -> T:
    """Call a function while the BLAS has one thread, and `over_shares` has as many as the BLAS was allowed."""
    claim = object()

    def release() -> None:
        if _holder.get("claim") is claim:
            _holder.clear()

    try:
        try:
            if _holder.setdefault("claim", claim) is not claim:
                return function(*operands)
            context, count = copy_context(), min(allowed_cores(), MOST_THREADS)
            with _blas().limit(limits=None), _blas().limit(limits=1):
                # threadpoolctl sets nothing while another thread has a limit in force.
                context.run(_count.set, count if max(_blas_limits()) == 1 else 1)
                return context.run(function, *operands)
        finally:
            release()
    finally:
        release()


@functools.lru_cache(maxsize=64)
def stretches(length: int, count: int) -> tuple[slice, ...]:
    """A range in so many nearly equal parts. None is empty, or longer than the last."""
    count = min(count, length)
    return tuple(slice(length * place // count, length * (place + 1) // count) for place in range(count))


@functools.cache
def _helper(process: int, place: int) -> SimpleQueue[Callable[[], None]]:
    """The queue of a thread that is kept, since a start takes longer than a small pass. A fork needs new ones."""
    jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def serve() -> None:
        while True:
            jobs.get()()

    threading.Thread(target=serve, name=f"matrixcook-{place}", daemon=True).start()
    # If the caller's limit does not show on the new thread, this build of the BLAS has one for each thread.
    seen: SimpleQueue[int] = SimpleQueue()
    jobs.put(lambda: seen.put(max(_blas_limits())))
    if seen.get() > 1:
        jobs.put(functools.partial(_blas().limit, limits=1))
    return jobs


def over_shares(function: Callable[[slice], Sequence[T]], length: int) -> Sequence[T]:
    """The totals of what a function gives for each thread's share of a range.

    Threads run side by side only while they are in NumPy's `dot` or its entrywise functions: not in SciPy's BLAS.
    Inside a share the helpers are taken, so there the whole range is one share.
    """
    mine, *others = stretches(length, 1 if _is_in_share.get() else thread_count())
    if not others:
        return function(mine)
    replies: list[SimpleQueue[Any]] = [SimpleQueue() for _ in (mine, *others)]

    def answer(share: slice, reply: SimpleQueue[Any]) -> None:
        _is_in_share.set(True)
        try:
            outcome: object = function(share)
        except Exception as error:
            outcome = error
        reply.put(outcome)

    for place, share in enumerate(others, 1):
        # The context carries the caller's np.errstate.
        _helper(os.getpid(), place).put(functools.partial(copy_context().run, answer, share, replies[place]))
    copy_context().run(answer, mine, replies[0])
    outcomes = [reply.get() for reply in replies]
    for outcome in outcomes:
        if isinstance(outcome, Exception):
            raise outcome
    return totals(outcomes)


def totals(terms: Iterable[Sequence[T]]) -> Sequence[T]:
    """The sum in each place. The first terms are overwritten."""
    return functools.reduce(lambda sums, more: [*map(operator.iadd, sums, more)], terms)
