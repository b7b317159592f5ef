"""The lock that processes hold on a state file."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

from fewbits.core.errors import FewbitsError
from fewbits.core.files import PathLike, as_path

_LOCK_SECONDS = 120
_POLL_SECONDS = 0.005


@contextlib.contextmanager
def locked(path: PathLike, check: Callable[[], object]) -> Iterator[None]:
    """Hold the lock on `path`. A thread may take it again, and a kill releases it.

    The lock's file stays for good, so `check` runs before it is made, and may raise.
    """
    import filelock

    name = Path(f"{as_path(path).resolve()}.lock")
    if not name.exists():
        name.parent.stat()  # filelock would create a missing folder.
        check()
    lock = filelock.FileLock(name, timeout=_LOCK_SECONDS, is_singleton=True)
    try:
        lock.acquire(poll_interval=_POLL_SECONDS)
    except filelock.Timeout:
        raise FewbitsError(f"another process has held {path} for {_LOCK_SECONDS} seconds") from None
    try:
        yield
    finally:
        lock.release()
