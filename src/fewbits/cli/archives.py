"""The options that the commands on archives share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

# With `readable=False`, Typer leaves a denied file to the command, which goes on to the rest.
Files = Annotated[
    list[Path] | None, Argument(readable=False, help="Leave out, or -, for standard input.")
]
# A string, since a path would lose the slash that marks a folder.
Target = Annotated[str | None, Option("--output", "-o", metavar="FILE", help="The file to write.")]
Stdout = Annotated[bool, Option("--stdout", "-c", help="Write to standard output.")]
Keep = Annotated[bool, Option("--keep", "-k", hidden=True, help="The input is always kept.")]
Model = Annotated[
    str,
    Option(
        "--model", "-m", metavar="MODEL", help="mix, online, lm, lm-best, lm:NAME or lm-best:NAME."
    ),
]
AllowedModel = Annotated[
    str | None,
    Option("--model", "-m", metavar="MODEL", help="Allow this language model to be loaded."),
]
Given = Annotated[
    Path | None,
    Option("--given", metavar="FILE", readable=False, help="Data that the model reads first."),
]
MaxSize = Annotated[
    int | None,
    Option("--max-size", min=0, metavar="BYTES", help="Refuse content longer than this."),
]


def read_given(path: Path | None) -> bytes:
    """The given data, or enough of it to see that it is too long."""
    from fewbits.compression.model import MAX_GIVEN

    if path is None:
        return b""
    with path.open("rb") as file:
        return file.read(MAX_GIVEN + 1)
