import subprocess
import sys

import fewbits


def test_help_loads_no_heavy_library():
    script = "import sys; from fewbits.cli.app import run; run(['--help']); print(*sys.modules)"
    words = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "analyze" in words and not words & {"numba", "numpy", "scipy", "matplotlib", "torch"}


def test_every_public_name_loads_and_is_documented():
    assert "open" not in fewbits.__all__
    for name in dir(fewbits):
        assert getattr(fewbits, name).__doc__, name
    assert not set(dir(fewbits)) & set(fewbits._PACKAGES)
