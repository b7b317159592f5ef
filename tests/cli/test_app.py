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


def test_messages_name_flags_and_leave_users_text_alone(cli, tmp_path):
    (tmp_path / "t.csv").write_text("a,b\nx,1\ny,1\nx,2\n")
    assert "choose --column from a, b; or use --wide for" in cli("analyze", tmp_path / "t.csv").err
    assert "no column 'my bins=3'" in cli("analyze", tmp_path / "t.csv", "-c", "my bins=3").err


def test_a_report_with_nowhere_to_go_is_refused_before_the_work(cli, tmp_path):
    ran = cli("analyze", "no such file", "--report", tmp_path / "none" / "r.html")
    assert ran.status == 1 and "there is no folder" in ran.err


def test_output_survives_a_narrow_encoding(process):
    ran = process("experiment", PYTHONIOENCODING="ascii")
    assert ran.returncode == 0 and b"\\u03b2-VAE" in ran.stdout
