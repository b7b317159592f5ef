"""Runs a model over blocks: in parallel, in bounded memory, and with progress in bytes."""

import collections
import contextlib
import functools
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path

from fewbits.compression.content import Data, as_bytes
from fewbits.compression.model import Job, Model
from fewbits.core.errors import FewbitsError
from fewbits.core.parallel import Item, Output, check_work, ordered_map, workers
from fewbits.core.types import Progress

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_ASSUMED_MEMORY = 1 << 33
_DEFAULT_MEMORY = 1 << 30


def blocks_in_flight(model: Model, executor: Executor | None) -> int:
    """Two a worker, as long as they take no more than a quarter of this machine's memory.

    With no executor chosen, they also stay under a gigabyte, however many cores there are.
    """
    here = isinstance(executor, ThreadPoolExecutor | None)
    if here and model.threaded:
        return 1
    # Of a block that is coded elsewhere, this process holds only the content and the result.
    each = model.block_memory if here else 4 * model.block_size
    allowed = _memory() // 4 if executor else min(_memory() // 4, _DEFAULT_MEMORY)
    return max(min(2 * workers(executor), allowed // each), 1)


@functools.cache
def _memory() -> int:
    """The machine's bytes of memory, or its container's if that is less."""
    if not hasattr(os, "sysconf"):
        return _ASSUMED_MEMORY
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits)


class Runner:
    """One call's `given`, executor and progress. `total` is its size in bytes, where known."""

    def __init__(
        self,
        given: Data | None = None,
        executor: Executor | None = None,
        progress: Progress | None = None,
        total: int | None = None,
    ) -> None:
        check_work(executor, progress)
        self.given = b"" if given is None else as_bytes(given, "given")
        self.executor, self._progress, self.total = executor, progress, total
        self._done = 0
        self._lock = threading.Lock()

    def check_given(self, model: Model) -> None:
        """Refuse a `given` that is too long for the model."""
        if len(self.given) > model.given_limit:
            raise FewbitsError(
                f"the given data is over the {model.given_limit:,} bytes that {model.name} takes; "
                "give the part most like the input"
            )

    def map(
        self,
        task: Callable[[Job, Item], Output],
        items: Iterable[Item],
        size: Callable[[Item], int],
        in_flight: int,
    ) -> Iterator[tuple[Item, Output]]:
        """Yield each item with `task(job, item)`, in order. One in flight gets the executor."""
        # Another process cannot call back, so its blocks count only when they end.
        local = in_flight == 1 or isinstance(self.executor, ThreadPoolExecutor | None)
        job = Job(self.given, on_advance=self._advance if local and self._progress else None)
        waiting: collections.deque[Item] = collections.deque()

        def remembered() -> Iterator[Item]:
            for item in items:
                waiting.append(item)
                yield item

        outputs: Iterator[Output]
        if in_flight == 1:
            job = job._replace(executor=self.executor)
            outputs = (task(job, item) for item in remembered())
        else:
            outputs = ordered_map(
                functools.partial(task, job),
                remembered(),
                executor=self.executor,
                in_flight=in_flight,
            )
        finished = self._done
        for output in outputs:
            item = waiting.popleft()
            finished += size(item)
            self._advance(0, at_least=finished)
            yield item, output

    def _advance(self, count: int, at_least: int = 0) -> None:
        with self._lock:
            self._done = max(self._done + count, at_least)
            if self._progress:
                self._progress(min(self._done, self.total or self._done), self.total)
