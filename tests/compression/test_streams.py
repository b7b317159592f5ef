import io
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest

import fewbits
from fewbits import FewbitsError
from fewbits.compression import models
from naive.archives import prose

DATA = prose(3000)


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(models.load("mix"), "block_size", 200)


def test_pieces_give_the_same_archive(tmp_path):
    path = tmp_path / "a.fbit"
    with fewbits.open(path, "wb", given=b"x") as file:
        for start in range(0, len(DATA), 77):
            file.write(DATA[start : start + 77])
        assert not path.exists()
    assert path.read_bytes() == fewbits.compress(DATA, given=b"x")
    with fewbits.open(path, given=b"x") as file:
        assert file.read(5) + b"".join(file) == DATA


def test_only_a_few_blocks_are_held():
    sink, pool = io.BytesIO(), ThreadPoolExecutor(2)
    with fewbits.open(sink, "w", executor=pool) as file:
        file.write(DATA * 3)
        before_closing = sink.tell()
    assert before_closing > 0.9 * sink.tell()
    sink.seek(0)
    with pool, fewbits.open(sink, executor=pool) as file:
        assert file.read(1) == DATA[:1]
        assert sink.tell() < 0.2 * before_closing


def test_the_wrong_kind_of_file_or_data_is_named():
    for file, message in (3, "a path or a binary file"), (io.StringIO(), "binary mode"):
        with pytest.raises(FewbitsError, match=message):
            fewbits.open(file, "w")
    with fewbits.open(io.BytesIO(), "w") as file, pytest.raises(FewbitsError, match="'wt'"):
        file.write("text")


def test_text(tmp_path):
    with fewbits.open(tmp_path / "a", "xt") as file:
        file.write("αβ\nγ")
    with fewbits.open(tmp_path / "a", "rt") as file:
        assert list(file) == ["αβ\n", "γ"]
    with pytest.raises(FewbitsError, match="exists"):
        fewbits.open(tmp_path / "a", "x")


@pytest.mark.parametrize(("mode", "data"), [("wb", DATA), ("wt", DATA.decode())], ids=["b", "t"])
def test_an_error_leaves_the_old_file(tmp_path, mode, data):
    path = tmp_path / "a"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), fewbits.open(path, mode) as file:
        file.write(data)
        raise KeyboardInterrupt
    with pytest.raises(LookupError):
        fewbits.open(path, "wt", encoding="none")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


def test_a_failed_write_cannot_be_closed_into_a_whole_archive():
    class Flaky(io.BytesIO):
        writes = 0

        def write(self, data):
            self.writes += 1
            if self.writes == 2:
                raise OSError("No space left on device")
            return super().write(data)

    file = fewbits.open(sink := Flaky(), "wb")
    with pytest.raises(OSError, match="No space"):
        file.write(DATA * 100)
    file.close()
    with pytest.raises(FewbitsError, match="cut short"):
        fewbits.decompress(sink.getvalue())


def test_damage_never_reads_as_the_end():
    with fewbits.open(io.BytesIO(fewbits.compress(DATA)[:-1])) as file:
        for _ in range(2):
            with pytest.raises(FewbitsError, match="cut short"):
                file.read()


def test_an_unbuffered_file_gets_every_byte():
    taken = bytearray()

    class Narrow(io.RawIOBase):
        def write(self, data):
            taken.extend(data[:7])
            return len(data[:7])

    with fewbits.open(Narrow(), "w") as file:
        file.write(DATA)
    assert taken == fewbits.compress(DATA)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32", "utf-8-sig"])
def test_text_with_a_byte_order_mark(tmp_path, encoding):
    with fewbits.open(tmp_path / "a", "wt", encoding=encoding) as file:
        file.writelines(["αβ", "γ"])
    assert fewbits.decompress((tmp_path / "a").read_bytes()) == "αβγ".encode(encoding)


def test_tar(tmp_path):
    (tmp_path / "a").write_bytes(DATA)
    with fewbits.open(tmp_path / "t", "w") as file, tarfile.open(None, "w", file) as tar:
        tar.add(tmp_path / "a", "a")
    with fewbits.open(tmp_path / "t") as file, tarfile.open(None, "r|", file) as tar:
        assert tar.extractfile(tar.next()).read() == DATA


@pytest.mark.parametrize(("ending", "content"), [("", b"new" * 100), ("1 / 0", b"old")], ids=len)
def test_files_left_open_when_the_program_ends(tmp_path, ending, content):
    for name in "bt":
        (tmp_path / name).write_bytes(fewbits.compress(b"old"))
    program = f"""
import fewbits, fewbits.compression.models
fewbits.compression.models.load("mix").block_size = 200
binary, text = fewbits.open("b", "wb"), fewbits.open("t", "wt")
binary.write(b"new" * 100), text.write("new" * 100)
{ending}"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=not ending)
    assert [fewbits.decompress(path.read_bytes()) for path in tmp_path.iterdir()] == [content] * 2
