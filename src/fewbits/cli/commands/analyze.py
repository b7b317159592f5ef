"""`fewbits analyze`."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from fewbits.cli import options
from fewbits.cli.output import Output
from fewbits.cli.work import Workers, working
from fewbits.core.errors import FewbitsError

_FORMATS = "fasta, fastq, characters, words, lines, sequences (one a line), bytes, npy or table."


def command(
    files: Annotated[
        list[Path] | None, Argument(help="Files, plain or gzipped. [default: standard input]")
    ] = None,
    format: Annotated[
        str | None, Option("--format", "--as", help=f"{_FORMATS} [default: detect]")
    ] = None,
    column: Annotated[
        str | None, Option("--column", "-c", help="A table's column; with --wide, FIRST:LAST.")
    ] = None,
    by: Annotated[str | None, Option(metavar="ID", help="One sequence for each ID.")] = None,
    sort_by: Annotated[str | None, Option(metavar="TIME", help="Order the rows by this.")] = None,
    wide: Annotated[bool, Option("--wide", help="One sequence a row.")] = False,
    bins: Annotated[int | None, Option(help="Cut numbers into this many bins.")] = None,
    binning: Annotated[
        str, Option(help="quantile, width, or ordinal for patterns of --bins numbers.")
    ] = "quantile",
    events: Annotated[
        float | None, Option(metavar="WIDTH", help="Count event times in bins of this width.")
    ] = None,
    categorical: Annotated[
        bool, Option("--categorical", help="Take numbers as labels, such as codes 1.1 and 1.10.")
    ] = False,
    depth: Annotated[
        int | None, Option(help="The longest memory to try. [default: from the data]")
    ] = None,
    each: Annotated[bool, Option("--each", help="Also print a row for each sequence.")] = False,
    prove: Annotated[bool, Option("--prove", help="Write the codes and decode them.")] = False,
    seed: options.Seed = 0,
    *,
    reading: options.Table,
    output: Output,
    workers: Workers,
) -> None:
    """Find the shortest description of a sequence, and how much memory it has."""
    from fewbits.data.sequence_files import read_symbols
    from fewbits.data.symbols import Symbols
    from fewbits.sequences.analysis import analyze
    from fewbits.sequences.overview import Overview, summaries

    paths = options.files_or_stdin(files)
    if each and len(paths) > 1:
        raise FewbitsError("--each takes one file; several files already get a row each")
    read: Callable[[Path], Symbols] = functools.partial(
        read_symbols,
        format=format,
        column=column,
        by=by,
        sort_by=sort_by,
        wide=wide,
        bins=bins,
        binning=binning,
        events=events,
        categorical=categorical,
        **vars(reading),
    )

    def named_file(path: Path) -> tuple[str, Symbols]:
        try:
            return str(path), read(path)
        except FewbitsError as error:
            raise FewbitsError(error if str(path) in str(error) else f"{path}: {error}") from None

    settings: dict[str, Any] = {"depth": depth, "prove": prove, "rng": seed}
    result: object
    with working("Analysing", workers) as work:
        settings |= work._asdict()
        if len(paths) > 1:
            result, how = Overview(summaries(map(named_file, paths), **settings)), ""
        else:
            data = read(paths[0])
            result, how = analyze(data, **settings), data.reading
            if each:
                named = [(one.names[0], one) for one in data.each() if len(one)]
                result = Overview(summaries(named, **settings), result)
    output.emit(result, how)
