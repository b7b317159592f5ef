"""`fewbits rank`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewbits.cli import options
from fewbits.cli.output import emit, say
from fewbits.cli.work import working
from fewbits.core.files import refuse_overwrite


def command(
    file: Annotated[Path, Argument(help='A CSV, workbook or Parquet file, or "-".')],
    target: Annotated[
        str, Option("--target", "-t", metavar="COLUMN", help="Its name, or its number from 1.")
    ],
    groups: Annotated[
        str | None, Option(metavar="COLUMN", help="The column that names repeated subjects.")
    ] = None,
    categorical: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Read as labels. Repeat for more.")
    ] = None,
    ordered: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Read as numbers or dates.")
    ] = None,
    ignore: Annotated[list[str] | None, Option(metavar="COLUMN", help="Leave out.")] = None,
    permutations: Annotated[
        int | None,
        Option(help="Shuffles for p-values; 0 gives scores alone. [default: 999 or 199]"),
    ] = None,
    collapse: Annotated[bool, Option(help="Count rows that are copies once.")] = True,
    csv: Annotated[Path | None, Option(metavar="FILE.csv", help="Also write a table.")] = None,
    header: options.Header = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    decimal: options.Decimal = None,
    keep_case: options.KeepCase = False,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    report: options.Report = None,
    force: options.Force = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Rank a table's columns by the information that they carry about a target."""
    from fewbits.data.table_files import read_table
    from fewbits.information.ranking import rank

    if csv:
        refuse_overwrite(csv, force=force)
    with working("Ranking", jobs=jobs, scheduler=scheduler, report=report, force=force) as work:
        table = read_table(
            file,
            header=header,
            sheet=sheet,
            encoding=encoding,
            decimal=decimal,
            keep_case=keep_case,
        )
        ranking = rank(
            table,
            target,
            permutations=permutations,
            groups=groups,
            categorical=categorical,
            ordered=ordered,
            ignore=ignore,
            collapse=collapse,
            rng=seed,
            executor=work.executor,
            progress=work.progress,
        )
    emit(ranking, reading=table.reading, as_json=as_json, report=report, force=force)
    if csv:
        ranking.to_csv(csv, force=force)
        say(f"wrote {csv}")
