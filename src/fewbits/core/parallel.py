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

from fewbits.core.errors import FewbitsError, held_warnings, warn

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


def check_work(executor: Executor | None, progress: "Progress | None") -> None:
    """Refuse what is not an executor or a progress callback."""
    if progress is not None and not callable(progress):
        raise FewbitsError(f"progress must be a function of (done, total), not {progress!r:.40}")
    if executor is not None and not callable(getattr(executor, "submit", None)):
        raise FewbitsError(
            f"executor must be one such as ThreadPoolExecutor(4), not {executor!r:.40}"
        )


def workers(executor: Executor | None) -> int:
    """How many tasks the executor runs at once, as far as it tells."""
    if cluster := getattr(executor, "_client", None):
        return max(sum(cluster.nthreads().values()), 1)
    return int(getattr(executor, "_max_workers", None) or cores())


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
    check_work(executor, progress)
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
    pending: collections.deque[Future[tuple[Output, list[str]]]] = collections.deque()
    limit = in_flight or 2 * max(cores(), workers(executor))

    def oldest() -> Output:
        output, messages = pending[0].result()
        pending.popleft()
        for message in messages:
            warn(message)
        return output

    with contextlib.nullcontext(executor) if executor else ThreadPoolExecutor(cores()) as pool:
        try:
            for item in items:
                # As one opaque call, since Dask would search the arguments for tasks.
                pending.append(pool.submit(functools.partial(_run, job, function, item)))
                if len(pending) >= limit:
                    yield oldest()
            while pending:
                yield oldest()
        finally:
            if pending:
                _abandoned.add(job)
            for future in pending:
                future.cancel()


def _run(job: bytes, function: Callable[[Item], Output], item: Item) -> tuple[Output, list[str]]:
    _task.job = job
    messages: list[str] = []
    holding = held_warnings.set(messages)
    try:
        return function(item), messages
    finally:
        held_warnings.reset(holding)
        del _task.job
