"""Writing files so that a failure never leaves half of one."""

import contextlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, TypeAlias

from fewbits.core.errors import FewbitsError

PathLike: TypeAlias = str | os.PathLike[str]


def as_path(path: PathLike) -> Path:
    """What a user passed as a file's name."""
    if not isinstance(path, str | os.PathLike):
        raise FewbitsError(f"expected a file's path, not {type(path).__name__}")
    return Path(path)


def check_target(path: PathLike, *, force: bool) -> None:
    """Raise if writing `path` would fail or replace a file, so that a command can stop early."""
    if as_path(path).is_dir() or os.fspath(path).endswith(("/", os.sep)):
        raise FewbitsError(f"{path} is a folder; name a file in it")
    if not Path(path).parent.is_dir():
        raise FewbitsError(f"{path} cannot be written: there is no folder {Path(path).parent}")
    if not Path(path).exists() and not os.access(Path(path).parent, os.W_OK):
        raise FewbitsError(f"{path} cannot be written: permission denied")
    if not force and Path(path).is_file():
        raise FewbitsError(f"{path} exists; choose another name, or overwrite it with force=True")


@contextlib.contextmanager
def atomic_write(path: PathLike, *, force: bool, mode: int | None = None) -> Iterator[BinaryIO]:
    """Yield a file that takes the name `path` only once it is whole and on disk.

    Its permissions are `mode`, else those of the file that it replaces, else the usual ones.
    """
    check_target(path, force=force)
    if Path(path).exists() and not Path(path).is_file():
        # A device or a pipe is written to, never replaced.
        with Path(path).open("wb") as file:
            yield file
        return
    target = Path(path).resolve()
    if mode is None and target.exists():
        mode = stat.S_IMODE(target.stat().st_mode)
    partial = target.with_name(f".{target.name[:50]}.{os.urandom(6).hex()}.part")
    try:
        partial.touch(0o666 if mode is None else 0o600, exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if mode is not None:
            partial.chmod(mode)
        check_target(path, force=force)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
