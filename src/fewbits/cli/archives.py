"""What the commands on archives share: their options, and gzip's habits with files."""

import contextlib
import os
import stat
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Annotated, NamedTuple

from typer import Argument, Exit, Option

from fewbits.cli.output import Output, say
from fewbits.core.errors import FewbitsError
from fewbits.core.files import atomic_write

STANDARD = Path("-")

Files = Annotated[
    list[Path] | None, Argument(metavar="[FILES]...", help="Leave out, or -, for standard input.")
]
Target = Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="The file to write.")]
Stdout = Annotated[bool, Option("--stdout", "-c", help="Write to standard output.")]
Keep = Annotated[bool, Option("--keep", "-k", hidden=True, help="The input is always kept.")]
Model = Annotated[
    str, Option("--model", "-m", help="mix, online, lm, lm-best, lm:NAME or lm-best:NAME.")
]
AllowedModel = Annotated[
    str | None, Option("--model", "-m", help="Allow this language model to be loaded.")
]
Given = Annotated[
    Path | None, Option("--given", metavar="FILE", help="Data that the model reads first.")
]
MaxSize = Annotated[
    int | None,
    Option("--max-size", min=0, metavar="BYTES", help="Refuse content longer than this."),
]


class Sizes(NamedTuple):
    """The bytes of some content and of its archive."""

    original_size: int
    compressed_size: int


def read_given(path: Path | None) -> bytes | None:
    """The given data, or enough of it to see that it is too long."""
    from fewbits.compression.model import MAX_GIVEN

    if path is None:
        return None
    with path.open("rb") as file:
        return file.read(MAX_GIVEN + 1)


@contextlib.contextmanager
def reading(path: Path) -> Iterator[IO[bytes]]:
    """Open a file or standard input, and name it in any error."""
    if path == STANDARD and (sys.stdin is None or sys.stdin.isatty()):
        raise FewbitsError("name a file, or pipe data in")
    with contextlib.nullcontext(sys.stdin.buffer) if path == STANDARD else path.open("rb") as file:
        try:
            yield file
        except FewbitsError as error:
            raise FewbitsError(
                f"{'standard input' if path == STANDARD else path}: {error}"
            ) from None


def plan(
    files: list[Path] | None,
    output: Path | None,
    rename: Callable[[Path], Path],
    *,
    stdout: bool,
    as_json: bool,
    given: Path | None,
) -> list[tuple[Path, Path]]:
    """Each input with its output."""
    inputs = [STANDARD] if files is None else files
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
        except FewbitsError as error:
            say(f"error: {error}")
            continue
        except OSError as error:
            # Once a transfer to standard output fails, nothing can follow it.
            if target == STANDARD and not error.filename:
                raise
            say(f"error: {error.filename or f'{path} to {target}'}: {error.strerror or error}")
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
    with atomic_write(target, force=force, mode=status and status.st_mode & 0o777) as file:
        yield file
        file.flush()
        if status and stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            os.utime(file.name, ns=(status.st_atime_ns, status.st_mtime_ns))
            with contextlib.suppress(OSError, AttributeError):
                os.chown(file.name, -1, status.st_gid)
