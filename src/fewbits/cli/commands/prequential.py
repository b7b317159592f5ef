"""`fewbits prequential`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewbits.cli import options
from fewbits.cli.output import Output


def command(
    log: Annotated[Path | None, Argument(help="A table, JSON Lines or trainer_state.json.")] = None,
    loss: Annotated[str | None, Option(help="The loss's column. [default: detect]")] = None,
    tokens: Annotated[str | None, Option(help="The tokens' column. [default: detect]")] = None,
    unit: Annotated[
        str | None, Option(metavar="[nats|bits]", help="The loss's unit. [default: nats]")
    ] = None,
    tokens_per_step: Annotated[int | None, Option(min=1, help="For a log of steps.")] = None,
    cumulative: Annotated[
        bool | None,
        Option(help="Whether the tokens are a running total. [default: detect]"),
    ] = None,
    *,
    reading: options.Numbers,
    output: Output,
) -> None:
    """Turn a training log into the length of a code for its data."""
    from fewbits.learning.log_files import read_log
    from fewbits.learning.training_codes import training_code

    table = read_log(options.files_or_stdin([log] if log else None)[0], **vars(reading))
    result = training_code(
        table,
        loss=loss,
        tokens=tokens,
        unit=unit,  # type: ignore[arg-type]
        tokens_per_step=tokens_per_step,
        cumulative=cumulative,
    )
    output.emit(result, table.reading)
