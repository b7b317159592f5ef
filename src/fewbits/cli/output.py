"""What commands print: results on stdout, and everything else on stderr."""

import contextlib
import dataclasses
import json
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from fewbits.cli import options
from fewbits.cli.flags import with_flags
from fewbits.core.errors import FewbitsError, FewbitsWarning
from fewbits.core.files import check_target
from fewbits.core.text import printable

SCHEMA_VERSION = 1

_warnings: list[str] = []


def say(message: str) -> None:
    """Print one line on stderr."""
    print(f"fewbits: {printable(with_flags(message))}", file=sys.stderr)


@contextlib.contextmanager
def collect_warnings() -> Iterator[None]:
    """Show each warning once, as a line, and keep it for the JSON output."""

    def record(message: Warning | str, *_: Any, **__: Any) -> None:
        if (text := with_flags(str(message))) not in _warnings:
            _warnings.append(text)
            say(f"warning: {message}")

    _warnings.clear()
    with warnings.catch_warnings():
        warnings.simplefilter("always", FewbitsWarning)
        warnings.showwarning = record
        yield


@dataclasses.dataclass(frozen=True)
class Output:
    """Where a result goes. A report that could not be written is refused before any work."""

    as_json: options.Json = False
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Also write a report with charts.")
    ] = None
    force: options.Force = False

    def __post_init__(self) -> None:
        if report := self.report:
            check_target(report, force=self.force)
            if report.is_file() and report.suffix.lower() not in (".html", ".htm"):
                raise FewbitsError(f"a report replaces only an .html file; {report} may be data")

    def emit(self, result: object, reading: str = "") -> None:
        """Print a result, and write its report if asked. `reading` says how the input was read."""
        if self.as_json:
            from fewbits.core.result import plain

            envelope = {"schema_version": SCHEMA_VERSION, "warnings": _warnings}
            print(json.dumps(envelope | ({"reading": reading} if reading else {}) | plain(result)))
        if self.as_json and not self.report:
            return
        from fewbits.views.pages import page_of

        page = page_of(result)
        if reading:
            page = page._replace(blocks=[f"Read {reading}.", *page.blocks])
        if not self.as_json:
            from fewbits.views.terminal import show

            show(page)
        if self.report:
            from fewbits.views.html import report

            notes = [f"Warning: {warning}" for warning in _warnings]
            report(page._replace(blocks=[*notes, *page.blocks]), self.report, force=self.force)
            say(f"wrote {self.report}")
