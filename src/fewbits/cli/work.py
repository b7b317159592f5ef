"""What surrounds a command's work: its executor, its progress bar and the compile notice."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import sys
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import TYPE_CHECKING, Annotated, NamedTuple

from typer import Option

from fewbits.cli.output import say
from fewbits.core.errors import FewbitsError, require

if TYPE_CHECKING:
    from fewbits.core.types import Progress

_QUIET_SECONDS = 0.5
_CONNECT_SECONDS = 3


class Work(NamedTuple):
    """What a command passes on as `executor=` and `progress=`."""

    executor: Executor | None
    progress: Progress | None


@dataclasses.dataclass(frozen=True)
class Workers:
    """Who does the work."""

    jobs: Annotated[
        int | None, Option("--jobs", "-j", min=1, help="Threads to use. [default: one a core]")
    ] = None
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")
    ] = None


@contextlib.contextmanager
def working(label: str, workers: Workers | None = None) -> Iterator[Work]:
    """Set up for a command's work. `label` names its progress bar."""
    from fewbits.core.jit import on_compile

    notice = functools.cache(
        lambda: say("compiling kernels for this machine; later runs skip this")
    )
    with on_compile(notice), _executor(workers or Workers()) as executor, _bar(label) as progress:
        yield Work(executor, progress)


@contextlib.contextmanager
def _executor(workers: Workers) -> Iterator[Executor | None]:
    if workers.scheduler:
        with _cluster(workers.scheduler) as executor:
            yield executor
    elif workers.jobs:
        with ThreadPoolExecutor(workers.jobs) as threads:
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
        if not client.nthreads():
            raise FewbitsError(f"{address} has no workers; start one with `dask worker {address}`")
        yield client.get_executor(pure=False)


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
