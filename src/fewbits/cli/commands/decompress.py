"""`fewbits decompress`."""

from functools import partial
from pathlib import Path
from typing import IO

from typer import Exit

from fewbits.cli import archives, conversions, options
from fewbits.cli.output import say
from fewbits.cli.work import Workers, working


def command(
    files: archives.Files = None,
    output: archives.Target = None,
    stdout: archives.Stdout = False,
    model: archives.AllowedModel = None,
    given: archives.Given = None,
    max_size: archives.MaxSize = None,
    keep: archives.Keep = True,
    force: options.Force = False,
    as_json: options.Json = False,
    *,
    workers: Workers,
) -> None:
    """Restore each FILE.fbit to FILE, or a pipe to a pipe. The archive is kept."""
    from fewbits.compression.archive import SUFFIX
    from fewbits.compression.blocks import Runner
    from fewbits.compression.reader import extract
    from fewbits.compression.transfers import write_all

    def rename(path: Path) -> Path:
        return path.with_suffix("")

    strays = []
    if files and not (output or stdout):
        strays = [p for p in files if p != conversions.STANDARD and p.suffix.lower() != SUFFIX]
        files = [path for path in files if path not in strays]
    for path in strays:
        say(f"error: {path} does not end in {SUFFIX}; use --output or --stdout")
    pairs = conversions.plan(files, output, rename, stdout=stdout, as_json=as_json, given=given)
    primer = archives.read_given(given)
    with working("Decompressing", workers) as work:

        def convert(source: IO[bytes], sink: IO[bytes]) -> conversions.Sizes:
            info = extract(source, partial(write_all, sink), Runner(primer, *work), model, max_size)
            return conversions.Sizes(info.original_size, info.compressed_size)

        conversions.convert_each(pairs, convert, force=force, as_json=as_json)
    if strays:
        raise Exit(1)
