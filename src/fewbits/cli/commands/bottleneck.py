"""`fewbits bottleneck`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewbits.cli import options
from fewbits.cli.output import emit
from fewbits.cli.work import working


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
        int, Option(min=0, help="Cut a numeric column into this many ranges; 0 keeps each value.")
    ] = 20,
    seed: options.Seed = 0,
    header: options.Header = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    decimal: options.Decimal = None,
    keep_case: options.KeepCase = False,
    as_json: options.Json = False,
    report: options.Report = None,
    force: options.Force = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Group a column's values by what they say about a target, and draw the information plane."""
    from fewbits.bottleneck.grouping import group_column
    from fewbits.data.table_files import read_table
    from fewbits.views.bottleneck.sketch import sketch

    with working("Grouping", jobs=jobs, scheduler=scheduler, report=report, force=force) as work:
        table = read_table(
            file,
            header=header,
            sheet=sheet,
            encoding=encoding,
            decimal=decimal,
            keep_case=keep_case,
        )
        result = group_column(
            table, input_name, target, k=clusters, bins=bins or None, rng=seed, **work._asdict()
        )
    emit(result, reading=table.reading, as_json=as_json, report=report, force=force)
    if not as_json and result.curve and result.curve.ceiling:
        print("\n" + sketch(result.curve, result.complexity, result.relevance))
