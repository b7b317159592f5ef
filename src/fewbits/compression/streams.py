"""Archives as files."""

import atexit
import contextlib
import io
import os
import sys
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import IO, Any, cast

from fewbits.compression import models
from fewbits.compression.archive import Unpacker
from fewbits.compression.blocks import Runner
from fewbits.compression.content import Data
from fewbits.compression.reader import read_blocks
from fewbits.compression.transfers import write_all
from fewbits.compression.writer import Writer
from fewbits.core.errors import FewbitsError, one_of
from fewbits.core.files import PathLike, atomic_write
from fewbits.core.parallel import ordered_map

# Each stream being written, with the process that opened it.
_unclosed: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()


def open(
    file: PathLike | IO[bytes],
    mode: str = "rb",
    *,
    model: str | None = None,
    given: Data | None = None,
    max_size: int | None = None,
    encoding: str = "utf-8",
    errors: str | None = None,
    newline: str | None = None,
    executor: Executor | None = None,
) -> IO[Any]:
    """Read or write an archive as a stream, in bounded memory. `file` is a path or a binary file.

    `mode` is "r", "w" or "x", with "b" for bytes (the default) or "t" for text. A file being
    written takes its name when it is closed; after an error in its `with` block it never does.
    The other options are those of `compress`, `decompress` and the built-in `open`.
    """
    one_of("mode", mode, [action + form for action in "rwx" for form in ("", "b", "t")])
    if not (
        isinstance(file, str | os.PathLike) or hasattr(file, "read" if "r" in mode else "write")
    ):
        raise FewbitsError(f"file must be a path or a binary file, not {type(file).__name__}")
    if isinstance(file, io.TextIOBase):
        raise FewbitsError("file is open for text; open it in binary mode")
    runner = Runner(given, executor)
    with contextlib.ExitStack() as resources:
        if isinstance(file, str | os.PathLike):
            if "r" in mode:
                file = resources.enter_context(Path(file).open("rb"))
            else:
                file = resources.enter_context(atomic_write(file, force="w" in mode))
        stream: Any
        if "r" in mode:
            blocks = read_blocks(Unpacker(file), runner, model, max_size)
            resources.callback(blocks.close)
            stream = io.BufferedReader(_Reading(blocks, resources.pop_all()))
        else:
            writer = Writer(partial(write_all, file), models.load(model or "mix"), runner)
            stream = _Writing(writer, resources.pop_all(), for_text="t" in mode)
    if "t" in mode:
        with contextlib.ExitStack() as on_error:
            on_error.push(stream)
            wrapper = io.TextIOWrapper if "r" in mode else _WritingText
            stream = wrapper(stream, encoding, errors, newline)
            on_error.pop_all()
    if "r" not in mode:
        _unclosed[stream] = os.getpid()
    return cast(IO[Any], stream)


@atexit.register
def _close_the_rest() -> None:
    """End each archive that was left open as a `with` block around the program would have."""
    # At a prompt, the last error did not end the program.
    error = None if hasattr(sys, "ps1") else getattr(sys, "last_value", None)
    failure = (type(error), error, None) if error else (None, None, None)

    def end(stream: Any) -> None:
        # No thread can start now, and a map inside another map's task needs none.
        list(ordered_map(lambda each: each.__exit__(*failure), [stream], executor=_InPlace()))

    with contextlib.ExitStack() as endings:
        for stream, owner in list(_unclosed.items()):
            if owner == os.getpid() and not stream.closed:
                endings.callback(end, stream)


class _InPlace(Executor):
    def submit(self, task: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(task(*arguments, **options))
        return future


class _Reading(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes], resources: contextlib.ExitStack) -> None:
        self._blocks, self._resources = blocks, resources
        self._rest = memoryview(b"")
        self._failure: BaseException | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        # Reading on after a failure must not look like a clean end.
        if self._failure:
            raise FewbitsError(f"an earlier read failed: {self._failure}")
        try:
            self._rest = self._rest or memoryview(next(filter(None, self._blocks), b""))
        except BaseException as failure:
            self._failure = failure
            raise
        count = min(len(buffer), len(self._rest))
        buffer[:count], self._rest = self._rest[:count], self._rest[count:]
        return count

    def close(self) -> None:
        self._resources.close()
        super().close()


class _Writing(io.BufferedIOBase):
    def __init__(self, writer: Writer, resources: contextlib.ExitStack, *, for_text: bool) -> None:
        self._writer, self._resources, self._for_text = writer, resources, for_text
        self._written = 0

    def seekable(self) -> bool:
        # A text wrapper writes UTF-16's byte-order mark only where it may ask for the position.
        return self._for_text

    def tell(self) -> int:
        return self._written

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        if self.closed:
            raise FewbitsError("the archive is closed")
        if isinstance(data, str):
            raise FewbitsError("this archive takes bytes; for text, open it with mode 'wt'")
        view = memoryview(data)
        with contextlib.ExitStack() as on_error:
            on_error.push(self)
            self._writer.write(view.cast("B") if view.c_contiguous and view.nbytes else bytes(view))
            on_error.pop_all()
        self._written += view.nbytes
        return view.nbytes

    def close(self) -> None:
        if not self.closed:
            super().close()
            with self._resources:
                self._writer.finish()

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if error:
            super().close()
            self._resources.__exit__(kind, error, traceback)
        self.close()


class _WritingText(io.TextIOWrapper):
    def __exit__(self, *failure: Any) -> None:
        if any(failure):
            cast(_Writing, self.buffer).__exit__(*failure)
        self.close()
