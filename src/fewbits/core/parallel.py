"""The one parallel map."""

import collections
import contextlib
import functools
import itertools
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from fewbits.core.types import Progress

Item = TypeVar("Item")
Output = TypeVar("Output")

# `_task.job` names the map that the current thread works for. Jobs are named by value so that a
# task can be pickled.
_task = threading.local()
_abandoned: set[bytes] = set()


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def checkpoint() -> None:
    """Call between slices of long work: it ends a thread's task once its map is abandoned."""
    if getattr(_task, "job", None) in _abandoned:
        raise CancelledError


def ordered_map(
    function: Callable[[Item], Output],
    items: Iterable[Item],
    *,
    executor: Executor | None = None,
    in_flight: int | None = None,
    progress: "Progress | None" = None,
) -> Iterator[Output]:
    """Yield `function(item)` in order, with at most `in_flight` tasks submitted at a time.

    The default executor has a thread a core. A map inside another map's task runs serially. A lone
    item runs in the caller's thread, which leaves the cores to any map inside it.
    """
    total = len(items) if isinstance(items, Sized) else None
    remaining = iter(items)
    first = list(itertools.islice(remaining, 2))
    alone = len(first) < 2 and executor is None
    # An iterator over the list lets go of those items once they are used.
    remaining = itertools.chain(iter(first), remaining)
    del first
    if alone or hasattr(_task, "job"):
        outputs: Iterator[Output] = map(function, remaining)
    else:
        outputs = _submitted(function, remaining, executor, in_flight)
    for done, output in enumerate(outputs, 1):
        checkpoint()
        if progress:
            progress(done, total)
        yield output


def _submitted(
    function: Callable[[Item], Output],
    items: Iterator[Item],
    executor: Executor | None,
    in_flight: int | None,
) -> Iterator[Output]:
    job = os.urandom(8)
    pending: collections.deque[Future[Output]] = collections.deque()
    limit = in_flight or 2 * max(cores(), getattr(executor, "_max_workers", 0))
    with contextlib.nullcontext(executor) if executor else ThreadPoolExecutor(cores()) as pool:
        try:
            for item in items:
                # As one opaque call, since Dask would search the arguments for tasks.
                pending.append(pool.submit(functools.partial(_run, job, function, item)))
                if len(pending) >= limit:
                    yield pending[0].result()
                    pending.popleft()
            while pending:
                yield pending[0].result()
                pending.popleft()
        finally:
            if pending:
                _abandoned.add(job)
            for future in pending:
                future.cancel()


def _run(job: bytes, function: Callable[[Item], Output], item: Item) -> Output:
    _task.job = job
    try:
        return function(item)
    finally:
        del _task.job
