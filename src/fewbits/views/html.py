"""Pages as self-contained HTML."""

import base64
from collections.abc import Sequence

import jinja2

from fewbits.core.files import PathLike, atomic_write
from fewbits.core.text import printable
from fewbits.views.pages import Chart, Page, page_of
from fewbits.views.plots import render


def report(result: object, path: PathLike, *, force: bool = True) -> None:
    """Write a result, or a list of them, as one HTML page that loads nothing from elsewhere.

    With `force=False`, an existing file is refused instead of replaced.
    """
    results = result if isinstance(result, list) else [result]
    document = _html([page_of(each) for each in results], standalone=True)
    with atomic_write(path, force=force) as file:
        file.write(document.encode(errors="backslashreplace"))


def fragment(result: object) -> str:
    """A result as HTML for a notebook cell."""
    return _html([page_of(result)], standalone=False)


def _html(pages: Sequence[Page], *, standalone: bool) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("fewbits.views", "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(image=_image, printable=printable)
    environment.globals["kind"] = lambda block: type(block).__name__
    return environment.get_template("report.html").render(pages=pages, standalone=standalone)


def _image(chart: Chart) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(render(chart)).decode()
