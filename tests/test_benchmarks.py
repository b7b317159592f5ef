"""Whatever users can call has its speed and growth measured."""

import re
from pathlib import Path

import typer

import fewbits
from fewbits.cli.app import build

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
# These hold settings or results, and are timed through the calls that use them.
PASSIVE = {
    *("FewbitsError", "FewbitsWarning", "Verdict", "Symbols", "Table", "Ranking"),
    *("Agent", "Environment", "ExpectedFreeEnergy", "Greedy", "KLUCB", "Thompson", "UCB"),
    *("BetaBelief", "ChangePointBelief", "GridBelief", "RestartBelief", "WindowBelief"),
}


def command_lines(command, path="fewbits"):
    children = getattr(command, "commands", {})
    if not children:
        yield path
    for name, child in children.items():
        yield from command_lines(child, f"{path} {name}")


def test_every_public_name_and_command_is_timed():
    timed = set(re.findall(r"^\| `([\w ]+)", PAGE.read_text("utf-8"), re.MULTILINE))
    wanted = {*dir(fewbits), *command_lines(typer.main.get_command(build()))}
    assert not wanted - PASSIVE - timed
