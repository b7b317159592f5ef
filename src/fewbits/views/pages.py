"""What a result shows, said once for the terminal, plots and reports.

The page of a result that is defined in `fewbits.a.b` is registered in `fewbits.views.a.b`.
Every string in a page is plain text: each medium escapes it.
"""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from fewbits.core.errors import FewbitsError
from fewbits.core.result import Result, brief
from fewbits.core.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Grid(NamedTuple):
    """A table of formatted cells. The first `text_columns` align left, and the rest right."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1


class Chart(NamedTuple):
    """A figure, drawn only if it is shown. `size` is in inches."""

    title: str
    draw: Callable[[Axes], None]
    size: tuple[float, float] = (7.5, 3.8)


class Shaded(NamedTuple):
    """Running text for reports, each piece tinted by a level from 0 to 9."""

    title: str
    pieces: Sequence[tuple[str, int]]


class Heading(NamedTuple):
    """The start of a section."""

    title: str


Block: TypeAlias = str | Heading | Grid | Chart | Shaded


class Page(NamedTuple):
    """A title, paragraphs, tables and charts, and the conclusion in a sentence."""

    title: str
    blocks: Sequence[Block]
    conclusion: str = ""


@functools.singledispatch
def describe(result: object) -> Page:
    """Register a result's page here. Without one, it is a table of its fields."""
    if not isinstance(result, Result):
        raise FewbitsError(f"expected a result of fewbits, not {type(result).__name__}")
    rows = [(name, brief(value)) for name, value in result._public().items()]
    return Page(type(result).__name__, [Grid("", ("field", "value"), rows, text_columns=2)])


def page_of(result: object) -> Page:
    """The page for `result`."""
    if isinstance(result, Page):
        return result
    package, _, module = type(result).__module__.partition(".")
    if package == "fewbits":
        view = f"fewbits.views.{module}"
        try:
            importlib.import_module(view)
        except ModuleNotFoundError as error:
            if not view.startswith(str(error.name)):
                raise
    return describe(result)


def chart_label(text: object, width: int = 40) -> str:
    """A user's label, cut to `width` and escaped so that Matplotlib does not read it as maths."""
    label = printable(text)
    return (label if len(label) <= width else label[: width - 1] + "…").replace("$", r"\$")
