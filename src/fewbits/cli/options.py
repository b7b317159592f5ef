"""Options that commands share."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from fewbits.core.errors import FewbitsError

Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Report = Annotated[
    Path | None, Option("--report", metavar="FILE.html", help="Also write a report with charts.")
]
Force = Annotated[bool, Option("--force", "-f", help="Overwrite files that exist.")]
Seed = Annotated[int, Option("--seed", min=0, help="The random seed.")]
Jobs = Annotated[
    int | None, Option("--jobs", "-j", min=1, help="Threads to use. [default: one a core]")
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler.")
]
Sheet = Annotated[str | None, Option("--sheet", help="The workbook's sheet to read.")]
Header = Annotated[
    bool | None,
    Option("--header/--no-header", help="Whether a table names its columns. [default: detect]"),
]
Encoding = Annotated[
    str | None, Option("--encoding", help="The text's encoding. [default: detect]")
]
Decimal = Annotated[
    str | None, Option("--decimal", metavar="[.|,]", help="The decimal mark. [default: detect]")
]
KeepCase = Annotated[
    bool, Option("--keep-case", help="Keep labels apart that differ only in letter case.")
]


def files_or_stdin(files: list[Path] | None) -> list[Path]:
    """The files named, or else standard input if something is piped to it."""
    if not files and sys.stdin.isatty():
        raise FewbitsError("name a file, or pipe one in")
    return files or [Path("-")]
