"""`fewbits probe`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewbits.cli import options
from fewbits.cli.output import emit
from fewbits.cli.work import working


def command(
    files: Annotated[list[Path], Argument(help="Features to compare: .npy, .npz or tables.")],
    labels: Annotated[
        str, Option("--labels", help="A column or array in FILES, a file, or FILE:NAME.")
    ],
    groups: Annotated[
        str | None, Option("--groups", help="Each row's subject, named as the labels are.")
    ] = None,
    ignore: Annotated[
        list[str] | None, Option("--ignore", help="A column or array that is not a feature.")
    ] = None,
    orders: Annotated[int, Option("--orders", min=1, help="Orders of the rows to average.")] = 5,
    control: Annotated[bool, Option(help="Also code shuffled labels.")] = True,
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
    """Measure how many bits of the labels a linear probe reads from features."""
    from fewbits.learning.probe_files import read_probe_input
    from fewbits.learning.probes import probe

    with working("Probing", jobs=jobs, scheduler=scheduler, report=report, force=force) as work:
        found = read_probe_input(
            files,
            labels,
            groups,
            ignore or (),
            header=header,
            sheet=sheet,
            encoding=encoding,
            decimal=decimal,
            keep_case=keep_case,
        )
        result = probe(
            found.features,
            found.labels,
            groups=found.groups,
            orders=orders,
            control=control,
            rng=seed,
            **work._asdict(),
        )
    emit(result, reading=found.reading, as_json=as_json, report=report, force=force)
