"""`fewbits compress`."""

import os
import sys
from functools import partial
from pathlib import Path
from typing import IO

from fewbits.cli import archives, conversions, options
from fewbits.cli.work import Workers, working
from fewbits.core.errors import FewbitsError, warn

_PIECE = 1 << 20


def command(
    files: archives.Files = None,
    output: archives.Target = None,
    stdout: archives.Stdout = False,
    model: archives.Model = "mix",
    given: archives.Given = None,
    keep: archives.Keep = True,
    force: options.Force = False,
    as_json: options.Json = False,
    *,
    workers: Workers,
) -> None:
    """Compress each FILE to FILE.fbit, or a pipe to a pipe. The input is kept."""
    from fewbits.compression import models
    from fewbits.compression.archive import SUFFIX
    from fewbits.compression.blocks import Runner
    from fewbits.compression.transfers import read_some, write_all
    from fewbits.compression.writer import Writer

    def rename(path: Path) -> Path:
        return Path(f"{path}{SUFFIX}")

    if files and not (output or stdout):
        for path in filter(lambda path: path.suffix.lower() == SUFFIX, files):
            warn(f"{path} already ends in {SUFFIX}, and is left alone")
        files = [path for path in files if path.suffix.lower() != SUFFIX]
    pairs = conversions.plan(files, output, rename, stdout=stdout, as_json=as_json, given=given)
    if (
        any(target == conversions.STANDARD for _, target in pairs)
        and sys.stdout.isatty()
        and not force
    ):
        raise FewbitsError("an archive is not for a terminal; name a file, or redirect the output")
    primer = archives.read_given(given)
    with working("Compressing", workers) as work:
        code = models.load(model)

        def convert(source: IO[bytes], sink: IO[bytes]) -> conversions.Sizes:
            total = os.fstat(source.fileno()).st_size or None
            writer = Writer(partial(write_all, sink), code, Runner(primer, *work, total))
            while piece := read_some(source, _PIECE):
                writer.write(piece)
            writer.finish()
            return conversions.Sizes(writer.bytes_in, writer.bytes_out)

        conversions.convert_each(pairs, convert, force=force, as_json=as_json)
