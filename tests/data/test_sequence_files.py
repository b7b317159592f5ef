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
        ("acgTN\nGGTA", {}, [[*"ACGT", None], list("GGTA")]),
        ("id,s\n1.1,a\n1.10,b", {"by": "id", "column": "s"}, [["a"], ["b"]]),
        ("# trial 3\n0110", {}, [list("0110")]),
        ("state\n" + "rest\nwalk\n" * 6 + "rest", {}, [["rest", "walk"] * 6 + ["rest"]]),
        ("c\nb\na", {"header": True}, [["b", "a"]]),
        ("[[1, 0, 1], [2, 1]]", {}, [[1, 0, 1], [2, 1]]),
        ("[[1, 0, 1], [2, 1, 1]]", {}, [[1, 0, 1], [2, 1, 1]]),
        ("0.073,0.125,0.170,0.331", {"events": 0.1}, [[1, 2, 0, 1]]),
        ("[2 0 1\n 1 0]", {}, [[2, 0, 1, 1, 0]]),
        ("a,b,,a,NA,b,a,b", {}, [["a", "b", None, "a", None, "b", "a", "b"]]),
        ("a b a\nb a\na a b b", {}, [list("aba"), list("ba"), list("aabb")]),
        ("a b a\nb a\na a b b", {"wide": True}, [list("aba"), list("ba"), list("aabb")]),
        ("0.1 0.7\n0.2\n0.3 0.4 0.6", {"events": 0.5}, [[1, 1], [1], [2, 1]]),
        ("0,1,1,0", {"format": "table"}, [[0, 1, 1, 0]]),
        ("-1.000000000000000000e+00\n-3.000000000000000000e+00", {}, [[-1, -3]]),
        ("2024-01-01 10:00\n2024-01-03 09:00", {"events": 86400}, [[1, 0, 1]]),
        ("t,s\n59:10,a\n9:05,b\n100:00,c", {"sort_by": "t", "column": "s"}, [list("bac")]),
        ("id,sex,t1,t2,t3\n1,1,2,1,1\n2,2,1,1,2", {"wide": True}, [[2, 1, 1], [1, 1, 2]]),
        ("id,s\n1,a\nid,s\n2,b", {"column": "s"}, [["a", "b"]]),
        (">a\n  1 acgt ac\n  7 g", {}, [list("ACGTACG")]),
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
        ("0.5\n0.1\n0.7\n", {}, "bins="),
        ("0.1\n0.5\n0.7\n", {"bins": 2}, "events="),
        ("3\n10\n11\n", {}, "events="),
        ("a,b\nx,1\ny,1\nx,2\n", {}, "column= from a, b"),
        ("a,b\nx,1\n", {"column": "c"}, "the columns are a, b"),
        ("a,b\nx,1\ny,\n", {"column": "a", "by": "b"}, "row 2 has no b"),
        ("a,b\nx,1\ny,2\n", {"column": "b", "sort_by": "a"}, "cannot sort"),
        ("abc", {"bins": 2}, "only numbers"),
        ("".join(f"{99 - n}.5\n" for n in range(30)), {"bins": 2}, "events="),
        ("".join(f"{n % 15}.{n}1\n" for n in range(45)), {"bins": 2}, "events="),
        ("03/01/2024\n03/02/2024\n", {"events": 86400}, "day or the month"),
        ("00:10\n00:50\n", {"events": 1}, "minutes or hours"),
        ("".join(f"{n} {'ab'[n % 2]}\n" for n in range(9)), {}, "column="),
        (
            ",".join(f"mouse{n}" for n in range(9))
            + "".join("\n" + ",".join("abcabcabcab"[n % 3 :][:9]) for n in [0, 1, 2, 0, 0]).replace(
                "a,b,c\n", "b,b,c\n", 1
            ),
            {},
            "wide=",
        ),
        ("a,b,c\n1,x,2\n2,y,3\n3,x", {"column": "b"}, "cut short"),
        (">a\nACGT>b\nAC\n", {}, "middle of a line"),
        (b"BZh91AY&SY", {}, "bzip2"),
    ],
)
def test_faults_are_named(read, content, options, cause):
    with pytest.raises(FewbitsError, match=cause):
        read(content, **options)


def test_pickled_arrays_are_refused(tmp_path):
    np.save(tmp_path / "x.npy", np.array([{}, {}]))
    with pytest.raises(FewbitsError, match="pickle"):
        read_symbols(tmp_path / "x.npy")
