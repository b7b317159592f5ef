"""gzip's habits with files: which to read and write, and what a failure does to the rest."""

import contextlib
import os
import stat
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

from typer import Exit

from fewbits.cli.options import files_or_stdin
from fewbits.cli.output import Output, say
from fewbits.core.errors import FewbitsError
from fewbits.core.files import atomic_write

STANDARD = Path("-")


class Sizes(NamedTuple):
    """The bytes of some content and of its archive."""

    original_size: int
    compressed_size: int


@contextlib.contextmanager
def reading(path: Path) -> Iterator[IO[bytes]]:
    """Open a file or standard input, and name it in any error."""
    if path == STANDARD:
        files_or_stdin(None)
    with contextlib.nullcontext(sys.stdin.buffer) if path == STANDARD else path.open("rb") as file:
        try:
            yield file
        except FewbitsError as error:
            raise FewbitsError(
                f"{'standard input' if path == STANDARD else path}: {error}"
            ) from None


def plan(
    files: list[Path] | None,
    named: str | None,
    rename: Callable[[Path], Path],
    *,
    stdout: bool,
    as_json: bool,
    given: Path | None,
) -> list[tuple[Path, Path]]:
    """Each input with its output."""
    inputs, output = [STANDARD] if files is None else files, None if named is None else Path(named)
    if named is not None and os.path.basename(named) in ("", ".", ".."):  # noqa: PTH119
        raise FewbitsError(f"--output takes a file's name, and {named!r} names a folder")
    if output and (stdout or (len(inputs) > 1 and output != STANDARD)):
        raise FewbitsError("--output takes one input, and does not go with --stdout")
    pairs = [
        (path, output or (STANDARD if stdout or path == STANDARD else rename(path)))
        for path in inputs
    ]
    kept = {_identity(path, sys.stdin) for path in (*inputs, given) if path} - {None}
    for _, target in pairs:
        if target == STANDARD and as_json:
            raise FewbitsError("--json needs standard output for itself; name a file with --output")
        if target == STANDARD and sys.stdout is None:
            raise FewbitsError("standard output is closed; name a file with --output")
        if _identity(target, sys.stdout) in kept:
            name = "standard output" if target == STANDARD else target
            raise FewbitsError(f"{name} is an input, which is never replaced; use another name")
    return pairs


def _identity(path: Path, standard: IO[str] | None) -> tuple[int, int] | None:
    """What tells a regular file from all others, whether it is named, linked or redirected."""
    with contextlib.suppress(OSError):
        status = os.fstat(standard.fileno()) if path == STANDARD and standard else path.stat()
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None


def complain(error: FewbitsError | OSError, subject: object) -> None:
    """Report one file's failure. `subject` stands in for a file that the error does not name."""
    if isinstance(error, OSError):
        say(f"error: {error.filename or subject}: {error.strerror or error}")
    else:
        say(f"error: {error}")


def convert_each(
    pairs: list[tuple[Path, Path]],
    convert: Callable[[IO[bytes], IO[bytes]], Sizes],
    *,
    force: bool,
    as_json: bool,
) -> None:
    """Convert each input to its output. One that fails does not stop the rest."""
    done = []
    for path, target in pairs:
        try:
            with reading(path) as source, _writing(target, path, force) as sink:
                sizes = convert(source, sink)
        except (FewbitsError, OSError) as error:
            # Once a transfer to standard output fails, nothing can follow it.
            if target == STANDARD and isinstance(error, OSError) and not error.filename:
                raise
            complain(error, f"{path} to {target}")
            continue
        done.append({"input": str(path), "output": str(target), **sizes._asdict()})
        if target != STANDARD and not as_json:
            original, compressed = sizes
            rate = f", {8 * compressed / original:.3f} bits a byte" if original else ""
            say(f"wrote {target}: {original:,} bytes, {compressed:,} compressed{rate}")
    if as_json and (done or len(pairs) != 1):
        Output(as_json=True).emit({"files": done}, "raw bytes")
    if len(done) < len(pairs):
        raise Exit(1)


@contextlib.contextmanager
def _writing(target: Path, origin: Path, force: bool) -> Iterator[IO[bytes]]:
    """Open an output, which takes the permissions, group and times of an input that is a file."""
    if target == STANDARD:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    status = origin.stat() if origin != STANDARD and origin.is_file() else None
    with atomic_write(target, force=force, mode=status and _permissions(status)) as file:
        yield file
        file.flush()
        if status and stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            os.utime(file.name, ns=(status.st_atime_ns, status.st_mtime_ns))
            with contextlib.suppress(OSError, AttributeError):
                os.chown(file.name, -1, status.st_gid)


def _permissions(status: os.stat_result) -> int:
    """An input's mode. Where its group cannot be kept, the new one gets only what everyone had."""
    mode = status.st_mode & 0o777
    if (
        hasattr(os, "geteuid")
        and os.geteuid()
        and status.st_gid not in {os.getegid(), *os.getgroups()}
    ):
        return mode & (0o707 | (mode & 0o007) << 3)
    return mode
