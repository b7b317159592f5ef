import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from fewbits.cli.app import run

# Kernels compile on first use, which no deadline survives.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

os.environ.setdefault("MPLBACKEND", "Agg")

ROOT = Path(__file__).parent.parent


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run a command line in this process."""

    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        return Ran(status, *capsys.readouterr())

    return call


@pytest.fixture
def process():
    """Run a command line in a process of its own, for pipes and environment variables."""

    def call(*arguments, stdin=b"", **environment):
        command = [sys.executable, "-m", "fewbits", *map(str, arguments)]
        return subprocess.run(
            command, input=stdin, capture_output=True, env=os.environ | environment, check=False
        )

    return call


@pytest.fixture(scope="session")
def public_data():
    """The folder of public corpora, which is not part of the project."""
    folder = Path(os.environ.get("FEWBITS_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("set FEWBITS_DATA to the public data folder")
    return folder
