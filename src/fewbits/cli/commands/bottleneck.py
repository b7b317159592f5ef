"""`fewbits bottleneck`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewbits.cli import options
from fewbits.cli.output import Output
from fewbits.cli.work import Workers, working


def command(
    file: Annotated[Path, Argument(help="A table: CSV, Parquet or a workbook.")],
    input_name: Annotated[
        str,
        Option(
            "--input", metavar="COLUMN", help="The column to group: a name, or a number from 1."
        ),
    ],
    target: Annotated[
        str,
        Option("--target", "-t", metavar="COLUMN", help="The column to keep information about."),
    ],
    clusters: Annotated[
        int | None,
        Option("--clusters", "-k", min=1, help="How many groups. [default: by held-out score]"),
    ] = None,
    bins: Annotated[
        int | None,
        Option(min=0, help="Ranges for numbers; 0 keeps each. [default: 20, or 0 for codes]"),
    ] = None,
    seed: options.Seed = 0,
    *,
    reading: options.Table,
    output: Output,
    workers: Workers,
) -> None:
    """Group a column's values by what they say about a target, and draw the information plane."""
    from fewbits.bottleneck.grouping import group_column
    from fewbits.data.table_files import read_table
    from fewbits.views.bottleneck.sketch import sketch

    with working("Grouping", workers) as work:
        table = read_table(file, **vars(reading))
        result = group_column(
            table, input_name, target, k=clusters, bins=bins, rng=seed, **work._asdict()
        )
    output.emit(result, table.reading)
    if not output.as_json and result.curve and result.curve.ceiling:
        print("\n" + sketch(result.curve, result.complexity, result.relevance))
