"""`fewbits probe`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewbits.cli import options
from fewbits.cli.output import Output
from fewbits.cli.work import Workers, working


def command(
    files: Annotated[list[Path], Argument(help="Features to compare: .npy, .npz or tables.")],
    labels: Annotated[
        str,
        Option("--labels", "--target", "-t", help="A name in FILES, a file, or FILE:NAME."),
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
    *,
    reading: options.Table,
    output: Output,
    workers: Workers,
) -> None:
    """Measure how many bits of the labels a linear probe reads from features."""
    from fewbits.learning.probe_files import read_probe_input
    from fewbits.learning.probes import probe

    with working("Probing", workers) as work:
        found = read_probe_input(files, labels, groups, ignore or (), **vars(reading))
        result = probe(
            found.features,
            found.labels,
            groups=found.groups,
            orders=orders,
            control=control,
            rng=seed,
            **work._asdict(),
        )
    output.emit(result, found.reading)
