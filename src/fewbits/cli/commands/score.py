"""`fewbits score`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewbits.cli import options
from fewbits.cli.output import Output
from fewbits.cli.work import Workers, working
from fewbits.core.text import counted

_MODELS = "gzip, bzip2, xz, hf:NAME or a model of compress. Repeat to compare."


def command(
    files: Annotated[list[Path] | None, Argument(help="Each is coded on its own.")] = None,
    model: Annotated[
        list[str] | None, Option("--model", "-m", help=f"{_MODELS} [default: the first three, mix]")
    ] = None,
    given: Annotated[Path | None, Option(help="Score the files given this one.")] = None,
    device: Annotated[str | None, Option(help="For hf: cpu, cuda, mps… [default: detect]")] = None,
    batch_size: Annotated[int | None, Option(min=1, help="For hf: windows at a time.")] = None,
    window: Annotated[
        int | None, Option(min=1, help="For hf: tokens a window. [default: up to 2048]")
    ] = None,
    stride: Annotated[
        int | None, Option(min=1, help="For hf: tokens between windows. [default: half a window]")
    ] = None,
    *,
    output: Output,
    workers: Workers,
) -> None:
    """Compare compressors and language models by their bits a byte."""
    from fewbits.learning.scores import DEFAULT_MODELS, score

    files = options.files_or_stdin(files)
    if workers.jobs:
        # PyTorch has threads of its own, and reads this when it is imported.
        os.environ["OMP_NUM_THREADS"] = str(workers.jobs)
    with working("Scoring", workers) as work:
        result = score(
            files,
            model or DEFAULT_MODELS,
            given=given,
            device=device,
            batch_size=batch_size,
            window=window,
            stride=stride,
            **work._asdict(),
        )
    source = str(files[0]) if len(files) == 1 else counted(len(result.files), "file")
    reading = f"{source} as {counted(result.size, 'byte')}"
    reading += f", given {given} ({counted(result.given_size, 'byte')})" if given else ""
    output.emit(result, reading)
