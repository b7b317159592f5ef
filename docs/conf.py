"""Builds the manual: `sphinx-build docs site`. The reference pages come from the code."""

import contextlib
import io
from pathlib import Path

import typer

import fewbits
from fewbits.cli import app

project = "fewbits"
release = fewbits.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc"]
html_theme = "furo"
html_show_copyright = False
default_role = "literal"
myst_heading_anchors = 3
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
autodoc_typehints = "none"


def command_help(command, path=()):
    with contextlib.redirect_stdout(io.StringIO()) as text:
        app.run([*path, "--help"])
    yield f"## {' '.join(('fewbits', *path))}\n\n```text\n{text.getvalue()}```\n"
    for name, child in getattr(command, "commands", {}).items():
        yield from command_help(child, (*path, name))


def api_entries():
    homes = fewbits._homes()
    for package in dict.fromkeys(homes.values()):
        yield f"## {package.__doc__.splitlines()[0].partition(':')[0].rstrip('.')}\n"
        for name in package.__all__:
            value = getattr(fewbits, name)
            if isinstance(value, type(fewbits)):
                directive = f"automodule:: {value.__name__}\n   :members:"
            elif isinstance(value, type):
                directive = f"autoclass:: fewbits.{name}\n   :members:"
            else:
                directive = f"autofunction:: fewbits.{name}"
            yield rst(directive)
    yield "## Results\n"
    for result in sorted(subclasses(fewbits.core.result.Result), key=lambda each: each.__name__):
        if result.__name__ not in homes and not result.__name__.startswith("_"):
            target = f"{result.__module__}.{result.__name__}"
            yield rst(f"autoclass:: {target}()\n   :members:\n   :undoc-members:")


def rst(directive):
    return f"```{{eval-rst}}\n.. {directive}\n```\n"


def subclasses(base):
    return {each for child in base.__subclasses__() for each in (child, *subclasses(child))}


reference = Path(__file__).parent / "reference"
reference.mkdir(exist_ok=True)
commands = command_help(typer.main.get_command(app.build()))
(reference / "commands.md").write_text("\n".join(["# Commands\n", *commands]), "utf-8")
(reference / "api.md").write_text("\n".join(["# Python\n", *api_entries()]), "utf-8")
