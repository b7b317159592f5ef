"""`fewbits info`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewbits.cli import archives, options
from fewbits.cli.output import emit
from fewbits.cli.work import working


def command(
    file: Annotated[Path, Argument(help="The archive, or - for standard input.")],
    test: Annotated[bool, Option("--test", "-t", help="Decode it too, writing nothing.")] = False,
    model: archives.AllowedModel = None,
    given: archives.Given = None,
    max_size: archives.MaxSize = None,
    as_json: options.Json = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Show an archive's model and sizes, and check its checksums."""
    from fewbits.compression.blocks import Runner
    from fewbits.compression.reader import extract, inspect

    with archives.reading(file) as source:
        if test:
            with working("Testing", jobs=jobs, scheduler=scheduler) as work:
                runner = Runner(archives.read_given(given), *work)
                info = extract(source, lambda _: None, runner, model, max_size)
        else:
            info = inspect(source)
    emit(info, reading=str(file), as_json=as_json)
