"""`fewbits rank`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewbits.cli import options
from fewbits.cli.output import Output, say
from fewbits.cli.work import Workers, working
from fewbits.core.files import check_target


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
    seed: options.Seed = 0,
    *,
    reading: options.Table,
    output: Output,
    workers: Workers,
) -> None:
    """Rank a table's columns by the information that they carry about a target."""
    from fewbits.data.table_files import read_table
    from fewbits.information.ranking import rank

    if csv:
        check_target(csv, force=output.force)
    with working("Ranking", workers) as work:
        table = read_table(file, **vars(reading))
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
            **work._asdict(),
        )
    output.emit(ranking, table.reading)
    if csv:
        ranking.to_csv(csv, force=output.force)
        say(f"wrote {csv}")
