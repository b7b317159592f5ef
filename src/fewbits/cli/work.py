"""What surrounds a command's work: its executor, its progress bar and the compile notice."""

from __future__ import annotations

import contextlib
import functools
import sys
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fewbits.cli.output import say
from fewbits.core.errors import FewbitsError, require
from fewbits.core.files import refuse_overwrite

if TYPE_CHECKING:
    from fewbits.core.types import Progress

_QUIET_SECONDS = 0.5
_CONNECT_SECONDS = 3


class Work(NamedTuple):
    """What a command passes on as `executor=` and `progress=`."""

    executor: Executor | None
    progress: Progress | None


@contextlib.contextmanager
def working(
    label: str,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    report: Path | None = None,
    force: bool = False,
) -> Iterator[Work]:
    """Set up for a command's work, having first checked that its report may be written."""
    from fewbits.core.jit import on_compile

    if report:
        refuse_overwrite(report, force=force)
        if report.is_file() and report.suffix.lower() not in (".html", ".htm"):
            raise FewbitsError(f"a report replaces only an .html file, and {report} may be data")
    notice = functools.cache(
        lambda: say("compiling kernels for this machine; later runs skip this")
    )
    with on_compile(notice), _executor(jobs, scheduler) as executor, _bar(label) as progress:
        yield Work(executor, progress)


@contextlib.contextmanager
def _executor(jobs: int | None, scheduler: str | None) -> Iterator[Executor | None]:
    if scheduler:
        with _cluster(scheduler) as executor:
            yield executor
    elif jobs:
        with ThreadPoolExecutor(jobs) as threads:
            yield threads
    else:
        yield None


@contextlib.contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    distributed = require("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FewbitsError(
            f"no Dask scheduler answers at {address}; start one with `dask scheduler`"
        ) from error
    with client, warnings.catch_warnings():
        # A task's data travel with it by design.
        warnings.filterwarnings("ignore", "Sending large graph")
        threads = sum(client.nthreads().values())
        if not threads:
            raise FewbitsError(f"{address} has no workers; start one with `dask worker {address}`")
        executor = client.get_executor(pure=False)
        # `ordered_map` sizes its tasks in flight by this, as the standard executors have it.
        executor._max_workers = threads
        yield executor


@contextlib.contextmanager
def _bar(label: str) -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress as Bar

    bar = Bar(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task(label, total=None)
    shown_from = time.monotonic() + _QUIET_SECONDS

    def advance(done: int, total: int | None) -> None:
        bar.update(task, completed=done, total=total)
        if time.monotonic() > shown_from:
            bar.start()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()
