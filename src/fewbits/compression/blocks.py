"""Runs a model over blocks: in parallel, in bounded memory, and with progress in bytes."""

import functools
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import TypeAlias, TypeVar

from fewbits.compression.model import Job, Model
from fewbits.core.errors import FewbitsError
from fewbits.core.parallel import ordered_map
from fewbits.core.types import Progress

Data: TypeAlias = bytes | bytearray | memoryview | str

Item = TypeVar("Item")
Output = TypeVar("Output")


def as_bytes(data: Data, name: str = "data") -> bytes:
    """A string as UTF-8, or the bytes of any buffer."""
    if isinstance(data, str):
        try:
            return data.encode(errors="surrogateescape")
        except UnicodeEncodeError as error:
            raise FewbitsError(f"{name} is not valid text; pass bytes instead: {error}") from None
    try:
        view = memoryview(data)
    except (TypeError, ValueError):
        view = None
    # An array of objects holds only their addresses.
    if view is None or "O" in view.format:
        raise FewbitsError(f"{name} must be bytes or a string, not {type(data).__name__}")
    return data if isinstance(data, bytes) else view.tobytes()


class Runner:
    """One call's `given`, executor and progress. `total` is its size in bytes, where known."""

    def __init__(
        self,
        given: Data | None = None,
        executor: Executor | None = None,
        progress: Progress | None = None,
        total: int | None = None,
    ) -> None:
        self.given = b"" if given is None else as_bytes(given, "given")
        self._executor, self._progress, self.total = executor, progress, total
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
        """Yield each item with `task(job, item)`, in order."""
        # Another process cannot call back, so its blocks count only when they end.
        local = in_flight == 1 or isinstance(self._executor, ThreadPoolExecutor | None)
        job = Job(self.given, on_advance=self._advance if local and self._progress else None)
        waiting: list[Item] = []

        def remembered() -> Iterator[Item]:
            for item in items:
                waiting.append(item)
                yield item

        outputs: Iterator[Output]
        if in_flight == 1:
            job = job._replace(executor=self._executor)
            outputs = (task(job, item) for item in remembered())
        else:
            outputs = ordered_map(
                functools.partial(task, job),
                remembered(),
                executor=self._executor,
                in_flight=in_flight,
            )
        finished = self._done
        for output in outputs:
            item = waiting.pop(0)
            finished += size(item)
            self._advance(0, at_least=finished)
            yield item, output

    def _advance(self, count: int, at_least: int = 0) -> None:
        with self._lock:
            self._done = max(self._done + count, at_least)
            if self._progress:
                self._progress(min(self._done, self.total or self._done), self.total)
