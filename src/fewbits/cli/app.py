"""Finds the commands, runs one, and turns its errors into a line."""

import gc
import importlib
import io
import pkgutil
import signal
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from fewbits.cli import commands
from fewbits.cli.groups import expand
from fewbits.cli.output import collect_warnings, say
from fewbits.core.errors import FewbitsError


def _version(asked: bool) -> None:
    if asked:
        print("fewbits", importlib.import_module("fewbits").__version__)
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Measure structure in bits."""


def build(only: str | None = None) -> typer.Typer:
    """The app, with just the command `only` if there is such a one."""
    app = typer.Typer(
        callback=_root,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        # Plain help starts in half the time.
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [only] if only in names else names:
        command = importlib.import_module(f"{commands.__name__}.{name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(expand(command))
    return app


def run(arguments: Sequence[str]) -> int:
    """Run a command line and return its exit status."""
    try:
        with collect_warnings():
            build(arguments[0] if arguments else None)(list(arguments), prog_name="fewbits")
    except SystemExit as ending:
        return int(ending.code or 0)
    except FewbitsError as error:
        say(f"error: {error}")
    except OSError as error:
        say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
    except MemoryError:
        say("error: out of memory")
    return 1


def main() -> None:
    """The entry point."""
    # Unwinding, as on Ctrl-C, removes partial files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # A pipe's encoding may lack signs such as β.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    status = run(sys.argv[1:])
    # Collecting the libraries' objects one last time would take a tenth of a second.
    gc.freeze()
    sys.exit(status)
