"""`fewbits info`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewbits.cli import archives, options
from fewbits.cli.output import Output
from fewbits.cli.work import Workers, working


def command(
    file: Annotated[Path, Argument(help="The archive, or - for standard input.")],
    test: Annotated[bool, Option("--test", "-t", help="Decode it too, writing nothing.")] = False,
    model: archives.AllowedModel = None,
    given: archives.Given = None,
    max_size: archives.MaxSize = None,
    as_json: options.Json = False,
    *,
    workers: Workers,
) -> None:
    """Show an archive's model and sizes, and check its checksums."""
    from fewbits.compression.blocks import Runner
    from fewbits.compression.reader import extract, inspect

    with archives.reading(file) as source:
        if test:
            with working("Testing", workers) as work:
                runner = Runner(archives.read_given(given), *work)
                info = extract(source, lambda _: None, runner, model, max_size)
        else:
            info = inspect(source)
    Output(as_json).emit(info, str(file))
