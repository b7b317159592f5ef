"""`fewbits distance`."""

import collections
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewbits.cli import archives
from fewbits.cli.output import Output
from fewbits.cli.work import Workers, working
from fewbits.core.text import counted


def command(
    files: Annotated[list[Path], Argument(readable=False, help="Two or more files.")],
    model: Annotated[
        str,
        Option("--model", "-m", metavar="MODEL", help="A model of compress, or gzip, bzip2 or xz."),
    ] = "mix",
    *,
    output: Output,
    workers: Workers,
) -> None:
    """Measure how alike files are, by how much one helps to compress another."""
    from fewbits.compression.distances import distance_matrix
    from fewbits.compression.model import MAX_GIVEN
    from fewbits.compression.models import STANDARD
    from fewbits.data.bytes_in import read_bytes

    # A file may be named twice, to see its distance from itself.
    mentions = collections.Counter(files)
    names = [
        f"{path} ({number})" if mentions[path] > 1 else str(path)
        for number, path in enumerate(files, 1)
    ]

    def read(path: Path) -> bytes:
        # Enough of a huge file to have it refused.
        huge = model not in STANDARD and path.is_file() and path.stat().st_size > MAX_GIVEN
        return archives.read_given(path) if huge else read_bytes(path)

    with working("Comparing", workers) as work:
        items = dict(zip(names, map(read, files), strict=True))
        found = distance_matrix(items, model=model, **work._asdict())
    reading = f"{counted(len(files), 'file')} as bytes, unzipping any gzip"
    output.emit(found, reading)
