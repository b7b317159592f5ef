import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import fewbits
from naive.archives import noise, prose

DATA = prose(2000)
COMPRESS = [sys.executable, "-m", "fewbits", "compress"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_bytes(DATA)


def names():
    return sorted(path.name for path in Path().iterdir())


def test_files_keep_their_mode_and_time(cli):
    Path("a.txt").chmod(0o640)
    os.utime("a.txt", (1e9, 1e9))
    (sizes,) = cli("compress", "a.txt", "--json").json["files"]
    assert sizes["compressed_size"] == Path("a.txt.fbit").stat().st_size
    assert "--force" in cli("decompress", "a.txt.fbit").err
    Path("a.txt").unlink()
    assert cli("decompress", "a.txt.fbit").status == 0
    assert Path("a.txt").read_bytes() == DATA
    for status in map(os.stat, ("a.txt", "a.txt.fbit")):
        assert (status.st_mode & 0o777, status.st_mtime) == (0o640, 1e9)


def test_a_group_that_cannot_be_kept_passes_no_rights_to_another(cli, monkeypatch):
    Path("a.txt").chmod(0o664)
    for name, value in ("geteuid", 1), ("getegid", -1), ("getgroups", []):
        monkeypatch.setattr(os, name, lambda value=value: value)
    cli("compress", "a.txt")
    assert Path("a.txt.fbit").stat().st_mode & 0o777 == 0o644


def test_pipes(process):
    blob = process("compress", "--given", "a.txt", stdin=DATA).stdout
    assert blob == fewbits.compress(DATA, given=DATA)
    assert process("decompress", "-", "--given", "a.txt", stdin=blob * 2).stdout == DATA * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("compress a.txt -o ./a.txt -f", "never replaced"),
        ("compress - --given a.txt -o a.txt -f", "never replaced"),
        ("compress a.txt a.txt -o b", "one input"),
        ("compress a.txt -o new/", "names a folder"),
        ("compress a.txt -o new/b", "no folder"),
        ("compress a.txt a.txt -m zip", "model must be"),
        ("compress a.txt -m lm:./nowhere", "no model folder"),
        ("info a.txt", "a.txt: this is not a fewbits archive"),
        ("compress a.txt -c --json", "--json"),
        ("compress missing", "missing"),
        ("compress .", "directory"),
        ("decompress a.txt", "does not end in .fbit"),
        ("decompress a.txt -o b", "a.txt: this is not a fewbits archive"),
        ("distance a.txt", "at least two"),
    ],
)
def test_a_refusal_is_one_line_and_changes_nothing(cli, arguments, message):
    ran = cli(*arguments.split())
    assert (ran.status, ran.err.count("\n"), names()) == (1, 1, ["a.txt"])
    assert message in ran.err
    assert Path("a.txt").read_bytes() == DATA


def test_one_bad_file_does_not_stop_the_rest(cli):
    Path("loop").symlink_to("loop")
    Path("n" * 253).touch()
    ran = cli("compress", "missing", "loop", "n" * 253, "a.txt/b", "a.txt")
    assert (ran.status, ran.err.count("error")) == (1, 4)
    Path("a.txt").unlink()
    assert cli("decompress", "loop", "a.txt.fbit").status == 1
    assert Path("a.txt").read_bytes() == DATA


@pytest.mark.parametrize(
    ("stream", "mode", "arguments"), [("stdin", "r", "-f -o a.txt"), ("stdout", "a", "-c a.txt")]
)
def test_a_redirected_input_is_kept(cli, monkeypatch, stream, mode, arguments):
    with Path("a.txt").open(mode) as file, monkeypatch.context() as patch:
        patch.setattr(sys, stream, file)
        assert "never replaced" in cli("compress", *arguments.split()).err
        patch.setattr(sys, stream, None)
        assert cli("compress", *arguments.split()).status == 1
    assert Path("a.txt").read_bytes() == DATA


def test_compressing_a_folder_again_passes_over_its_archives(cli):
    cli("compress", "a.txt")
    ran = cli("compress", "a.txt", "a.txt.fbit", "--force")
    assert (ran.status, names()) == (0, ["a.txt", "a.txt.fbit"])
    assert "already" in ran.err


def test_info(cli):
    cli("compress", "a.txt", "-o", "z", "--given", "a.txt")
    (info,) = cli("info", "z", "--json").json["files"]
    assert (info["models"], info["original_size"], info["tested"]) == (["mix"], 2000, False)
    assert "--given" in cli("info", "z", "--test").err
    assert "limit of 5 " in cli("info", "z", "-t", "--given", "a.txt", "--max-size", 5).err
    assert "It decodes" in cli("info", "z", "--test", "--given", "a.txt").out


def test_info_lists_many_files_and_goes_on_past_a_bad_one(cli):
    cli("compress", "a.txt")
    ran = cli("info", "a.txt.fbit", "missing", "a.txt", "a.txt.fbit", "--test")
    assert (ran.status, ran.err.count("error"), ran.out.count("a.txt.fbit")) == (1, 2, 2)
    assert "2 files decoded in full. 2 failed." in ran.out


def test_info_names_a_language_model_without_loading_it():
    golden = Path(__file__).parents[1] / "compression" / "language" / "golden" / "real.fbit"
    script = "import sys; sys.modules['numba'] = None; from fewbits.cli.app import main; main()"
    for files in [golden], [golden, golden]:
        shown = subprocess.check_output([sys.executable, "-c", script, "info", *files], text=True)
        assert shown.count("93efa2f097d58c2a74874c7e644dbc9b0cee75a2") == 1
        assert shown.count(golden.read_bytes()[8:16].hex()) == 1


@pytest.mark.skipif(os.geteuid() == 0, reason="nothing is denied to root")
def test_a_denied_path_is_one_line_and_leaves_nothing(cli):
    Path("shut").mkdir(0o500)
    Path("secret").touch(0o000)
    for arguments in ["secret"], ["a.txt", "-o", "shut/a"], ["a.txt", "--given", "secret"]:
        ran = cli("compress", *arguments)
        assert (ran.status, ran.err.count("\n")) == (1, 1)
        assert "permission denied" in ran.err.lower()
    assert names() == ["a.txt", "secret", "shut"]


def test_distance(cli):
    Path("[b]$").write_bytes(noise(500))
    ran = cli("distance", "a.txt", "[b]$", "a.txt", "--report", "r.html")
    assert "The nearest two are a.txt (1) and a.txt (3)" in ran.out
    assert "─ [b]$" in ran.out
    assert Path("r.html").read_text().count("<img") == 2


def test_a_huge_file_is_refused_unread(cli):
    with Path("huge").open("wb") as file:
        file.truncate(2**37)
    assert "huge is over the 8,388,608" in cli("distance", "a.txt", "huge").err


def test_a_full_disk_leaves_nothing():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    fewbits.compress(DATA)
    ran = subprocess.run([*COMPRESS, "a.txt"], preexec_fn=limit, capture_output=True, check=False)
    assert (ran.returncode, names()) == (1, ["a.txt"])
    assert b"too large" in ran.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_leaves_no_archive(number):
    Path("a.txt").write_bytes(noise(10_000_000).hex().encode())
    with subprocess.Popen(
        [*COMPRESS, "a.txt"], preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as child:
        while len(names()) == 1 and child.poll() is None:
            time.sleep(0.02)
        time.sleep(0.5)
        child.send_signal(number)
    assert child.returncode != 0
    assert "a.txt.fbit" not in names()
    assert number == signal.SIGKILL or names() == ["a.txt"]


@pytest.mark.parametrize("command", ["compress", "decompress"])
def test_unbuffered_output_to_a_full_disk_fails(command):
    Path("z").write_bytes(fewbits.compress(DATA))
    with Path("out").open("wb") as out:
        ran = subprocess.run(
            [sys.executable, "-u", "-m", "fewbits", command, "-c", "z"],
            stdout=out,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
            check=False,
        )
    assert ran.returncode == 1
    assert b"too large" in ran.stderr


def test_a_pause_in_a_non_blocking_pipe_is_not_its_end(cli, monkeypatch):
    out, into = os.pipe()
    os.set_blocking(out, False)
    with os.fdopen(out) as source, os.fdopen(into, "wb", buffering=0) as sink:
        sink.write(b"the first half")
        monkeypatch.setattr(sys, "stdin", source)
        assert "non-blocking" in cli("compress", "-o", "z").err
    assert names() == ["a.txt"]
