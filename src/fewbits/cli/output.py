"""What commands print: results on stdout, and everything else on stderr."""

import contextlib
import json
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fewbits.core.errors import FewbitsWarning
from fewbits.core.text import printable

SCHEMA_VERSION = 1

_warnings: list[str] = []


def say(message: str) -> None:
    """Print one line on stderr."""
    print(f"fewbits: {printable(message)}", file=sys.stderr)


@contextlib.contextmanager
def collect_warnings() -> Iterator[None]:
    """Show each warning once, as a line, and keep it for the JSON output."""

    def record(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in _warnings:
            _warnings.append(str(message))
            say(f"warning: {message}")

    _warnings.clear()
    with warnings.catch_warnings():
        warnings.simplefilter("always", FewbitsWarning)
        warnings.showwarning = record
        yield


def emit(
    result: object,
    *,
    reading: str = "",
    as_json: bool = False,
    report: Path | None = None,
    force: bool = False,
) -> None:
    """Print a result, and write its report if asked. `reading` says how the input was read."""
    from fewbits.core.result import plain
    from fewbits.views.pages import page_of

    if report or not as_json:
        page = page_of(result)
        if reading:
            page = page._replace(blocks=[f"Read {reading}.", *page.blocks])
    if as_json:
        envelope = {"schema_version": SCHEMA_VERSION, "warnings": _warnings}
        print(json.dumps(envelope | ({"reading": reading} if reading else {}) | plain(result)))
    else:
        from fewbits.views.terminal import show

        show(page)
    if report:
        from fewbits.views import html

        notes = [f"Warning: {warning}" for warning in _warnings]
        html.report(page._replace(blocks=[*notes, *page.blocks]), report, force=force)
        say(f"wrote {report}")
