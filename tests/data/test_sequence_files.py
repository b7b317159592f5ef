import gzip

import numpy as np
import pytest

from fewbits import FewbitsError, read_symbols


@pytest.fixture
def read(tmp_path):
    def call(content, name="x.txt", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_symbols(tmp_path / name, **options).to_lists()

    return call


LONG = "0110100110010110100101100110100"


@pytest.mark.parametrize("ending", ["", "\n", "\r\n", "\n \n\n"])
@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (">a x\nacG\nNt\n>b\nGG", {}, [["A", "C", "G", None, "T"], ["G", "G"]]),
        (">p\nMKNXLE", {}, [["M", "K", "N", None, "L", "E"]]),
        ("@r\nACn\n+\nIII", {}, [["A", "C", None]]),
        ("0102", {}, [list("0102")]),
        ("to be\nor not", {}, [list("to be\nor not")]),
        ("to be\nor not", {"format": "words"}, [["to", "be", "or", "not"]]),
        ("rest walk rest rest", {}, [["rest", "walk", "rest", "rest"]]),
        ("a,b,a,c", {}, [list("abac")]),
        ("[10, 2, 10]", {}, [[10, 2, 10]]),
        ("10\n2\nNA\n10.0", {}, [[10, 2, None, 10]]),
        ("count\n10\n2\n10", {}, [[10, 2, 10]]),
        ("sit down\nrun\nrun\nsit down", {}, [["sit down", "run", "run", "sit down"]]),
        (f"{LONG}\n{LONG[::-1]}\n01", {}, [list(LONG + LONG[::-1] + "01")]),
        (f"{LONG}\n1{LONG}", {}, [list(LONG), list("1" + LONG)]),
        ("0,5\n0,1\n0,9\n0,2", {"bins": 2, "format": "lines"}, [[1, 0, 1, 0]]),
        ("0.1\n0.25\n0.41", {"events": 0.1}, [[1, 1, 0, 1]]),
        ("id,t,s\nb,10,x\na,1,y\nb,9,z", {"by": "ID", "sort_by": "t"}, [["z", "x"], ["y"]]),
        ("id,t1,t2,t3\np,a,b,\nq,b,,a", {"wide": True}, [["a", "b"], ["b", None, "a"]]),
        ("a,b\nb,a,a,b\na", {"wide": True}, [list("ab"), list("baab"), ["a"]]),
        ("g,x,y\na,a,b\nb,b,b", {"wide": True, "column": "x:y"}, [list("ab"), list("bb")]),
    ],
)
def test_formats_with_any_line_end(read, text, options, expected, ending):
    text = text.replace("\n", "\r\n") if "\r" in ending else text
    assert read(text + ending, **options) == expected


def test_binary_files(read, tmp_path):
    assert read(b"\0\xff\n", "x.bin") == [[0, 255, 10]]
    assert read(gzip.compress(b">a\nAC\n"), "x.gz") == [["A", "C"]]
    np.save(tmp_path / "x.npy", [[1, 0], [2, 2]])
    assert read_symbols(tmp_path / "x.npy").to_lists() == [[1, 0], [2, 2]]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "empty"),
        ("\n\n", {}, "empty"),
        (">a\nNNN\n", {}, "only gaps"),
        ("@r\nACG\n+\nII", {}, "FASTQ"),
        (gzip.compress(b"ACGT" * 99)[:-5], {}, "truncated"),
        ("0.5\n0.1\n0.7\n", {}, "--bins"),
        ("0.1\n0.5\n0.7\n", {"bins": 2}, "--events"),
        ("3\n10\n11\n", {}, "--events"),
        ("a,b\nx,1\ny,1\nx,2\n", {}, "--column from a, b"),
        ("a,b\nx,1\n", {"column": "c"}, "the columns are a, b"),
        ("a,b\nx,1\ny,\n", {"column": "a", "by": "b"}, "row 2 has no b"),
        ("a,b\nx,1\ny,2\n", {"column": "b", "sort_by": "a"}, "cannot sort"),
        ("abc", {"bins": 2}, "only numbers"),
    ],
)
def test_faults_are_named(read, content, options, cause):
    with pytest.raises(FewbitsError, match=cause):
        read(content, **options)


def test_pickled_arrays_are_refused(tmp_path):
    np.save(tmp_path / "x.npy", np.array([{}, {}]))
    with pytest.raises(FewbitsError, match="pickle"):
        read_symbols(tmp_path / "x.npy")
