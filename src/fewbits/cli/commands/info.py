"""`fewbits info`."""

import contextlib
from typing import Annotated

from typer import Exit, Option

from fewbits.cli import archives, conversions, options
from fewbits.cli.output import Output
from fewbits.cli.work import Work, Workers, working
from fewbits.core.errors import FewbitsError
from fewbits.core.text import counted


def command(
    files: archives.Files = None,
    test: Annotated[bool, Option("--test", "-t", help="Decode too, writing nothing.")] = False,
    model: archives.AllowedModel = None,
    given: archives.Given = None,
    max_size: archives.MaxSize = None,
    as_json: options.Json = False,
    *,
    workers: Workers,
) -> None:
    """Show each archive's model and sizes, and check its checksums."""
    from fewbits.compression.blocks import Runner
    from fewbits.compression.reader import extract, inspect
    from fewbits.views.compression.reader import listing

    paths, primer, found = options.files_or_stdin(files), archives.read_given(given), []
    with working("Testing", workers) if test else contextlib.nullcontext(Work(None, None)) as work:
        for path in paths:
            try:
                with conversions.reading(path) as source:
                    if test:
                        runner = Runner(primer, *work)
                        info = extract(source, lambda _: None, runner, model, max_size)
                    else:
                        info = inspect(source)
                found.append((str(path), info))
            except (FewbitsError, OSError) as error:
                conversions.complain(error, path)
    if found:
        rows = {"files": [{"input": name, **info.to_dict()} for name, info in found]}
        reading = str(paths[0]) if len(paths) == 1 else counted(len(paths), "file")
        Output(as_json).emit(rows if as_json else listing(found, len(paths) - len(found)), reading)
    if len(found) < len(paths):
        raise Exit(1)
