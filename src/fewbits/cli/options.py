"""Options that commands share."""

import dataclasses
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from fewbits.core.errors import FewbitsError

Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Force = Annotated[bool, Option("--force", "-f", help="Overwrite files that exist.")]
Seed = Annotated[int, Option("--seed", min=0, help="The random seed.")]


@dataclasses.dataclass(frozen=True)
class Spelling:
    """How a table was saved. Each field is an option of `read_table`."""

    sheet: Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet.")] = None
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The text's encoding. [default: detect]")
    ] = None
    decimal: Annotated[
        str | None, Option(metavar="[.|,]", help="The decimal mark. [default: detect]")
    ] = None


@dataclasses.dataclass(frozen=True)
class Numbers(Spelling):
    """How to read a table of numbers."""

    header: Annotated[
        bool | None,
        Option("--header/--no-header", help="Whether a table names its columns. [default: detect]"),
    ] = None


@dataclasses.dataclass(frozen=True)
class Table(Numbers):
    """How to read a table that may hold labels."""

    keep_case: Annotated[
        bool, Option("--keep-case", help="Keep labels apart that differ only in letter case.")
    ] = False


def files_or_stdin(files: list[Path] | None) -> list[Path]:
    """The files named, or else standard input if something is piped to it."""
    if not files and (sys.stdin is None or sys.stdin.isatty()):
        raise FewbitsError("name a file, or pipe data in")
    return files or [Path("-")]
