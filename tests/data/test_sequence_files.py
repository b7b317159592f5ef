import gzip

import numpy as np
import pytest

import fewbits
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
        (
            "0.1 0.7 1.6\n0.2\n0.3 0.6 0.7 1.1",
            {"events": 0.5},
            [[None, 1, 0, None], [None], [None, 2, None]],
        ),
        (f"ORIGIN\n  1{' acgtacgtac' * 6}\n 61 gg\n//", {}, [list("ACGTACGTAC" * 6 + "GG")]),
        ("a -> b -> a -> a", {}, [list("abaa")]),
        ("go on > rest\nrest > rest > go on", {}, [["go on", "rest"], ["rest", "rest", "go on"]]),
        ("FE-FE-job-job\njob-job-job-FE", {}, [["FE", "FE", "job", "job"], ["job"] * 3 + ["FE"]]),
        ("left-turn\nright-turn\nleft-turn", {}, [["left-turn", "right-turn", "left-turn"]]),
        ("#home\n#pay\n#pay\n#home", {}, [["#home", "#pay", "#pay", "#home"]]),
        (f"{LONG[:10]} {LONG[10:20]}\n{LONG[20:30]} {LONG[30:]}", {}, [list(LONG)]),
        (f"Wood pewee song\n{LONG}\nSource: tape", {}, [list(LONG)]),
        (
            "Mouse 3\nrest walk rest rest walk walk",
            {},
            [["rest", "walk", "rest", "rest", "walk", "walk"]],
        ),
        ("Unit 3 spikes\ntime (s)\n0.105\n0.215\n0.415\nn = 3", {"events": 0.1}, [[1, 1, 0, 1]]),
        ("run\nrun\nrun\nplay fight", {}, [["run", "run", "run", "play fight"]]),
        ("1.10\n1.1\nNA\n1.10", {"categorical": True}, [["1.10", "1.1", None, "1.10"]]),
        ("t,s\n1,1.10\n2,1.1", {"column": "s", "categorical": True}, [["1.10", "1.1"]]),
        ("wet\ndry\nwet\nwet", {"column": "wet", "header": True}, [["dry", "wet", "wet"]]),
        ("1,2\n2,2\n1,2\n1,1", {"wide": True, "header": True}, [[2, 2], [1, 2], [1, 1]]),
        ("Subject,M12\nObserver,JS\nt,s\n0,a\n1,b\n2,a\n3,a", {"column": "s"}, [list("abaa")]),
        ("s\na\nb\na\nn = 3", {"column": "s"}, [list("aba")]),
        ("s\na\nb\na\n\nExported 2024-01-03 by BORIS", {"column": "s"}, [list("aba")]),
        ("0,034\n0,125\n0,316", {"format": "table", "events": 0.1}, [[1, 1, 0, 1]]),
        ("t,s\n20240102,b\n20231231,a", {"column": "s", "sort_by": "t"}, [list("ab")]),
        (
            "t,s\n01/Feb/2024:00:00:00 +0000,b\n31/Jan/2024:10:00:00 +0000,a",
            {"column": "s", "sort_by": "t"},
            [list("ab")],
        ),
        (
            "t,s\nThu Feb  1 00:00:00 2024,b\nWed Jan 31 10:00:00 2024,a",
            {"column": "s", "sort_by": "t"},
            [list("ab")],
        ),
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


@pytest.mark.parametrize(
    "dates",
    [
        "11.2023 12.2023 01.2024",
        "30.01 31.01 01.02",
        "30012024 31012024 01022024",
        "12302023 12312023 01012024",
        "2023.9 2023.10 2023.11",
        "23-11-01 23-11-30 23-12-02",
    ],
)
def test_dates_that_would_sort_wrongly_are_refused(read, dates):
    rows = "".join(f"\n{date},{label}" for date, label in zip(dates.split(), "aba", strict=True))
    with pytest.raises(FewbitsError, match="dates"):
        read("t,s" + rows, "x.csv", column="s", sort_by="t")


def test_one_word_saved_as_csv_is_a_sequence(read):
    assert read(LONG + "\n", "x.csv") == [list(LONG)]


def test_paths_over_many_pages_lose_no_line_as_a_title(read):
    paths = [[f"p{row}", f"q{row}"] if row % 2 == 0 else ["p1", "p3"] * 4 for row in range(40)]
    assert read("\n".join(map(" ".join, paths))) == paths


def test_poisson_trials_have_no_memory(tmp_path):
    random = np.random.default_rng(0)
    trials = [np.sort(random.uniform(0, 2, random.poisson(40))) for _ in range(100)]
    (tmp_path / "x.txt").write_text("\n".join(" ".join(map(str, each)) for each in trials))
    assert fewbits.select_order(read_symbols(tmp_path / "x.txt", events=0.01)).order == 0


def test_pickled_arrays_are_refused(tmp_path):
    np.save(tmp_path / "x.npy", np.array([{}, {}]))
    with pytest.raises(FewbitsError, match="pickle"):
        read_symbols(tmp_path / "x.npy")
