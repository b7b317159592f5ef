from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fewbits
from fewbits import FewbitsError, as_symbols


@pytest.mark.parametrize(
    "x",
    [
        "bab",
        "é☺é",
        b"bab",
        ["one", "two", "one"],
        [(1, 2), (3,), (1, 2)],
        [7.0, 3.0, 7.0],
        (True, False, True),
        np.array([10**15, -5, 10**15]),
        np.array([2**64 - 1, 0, 2**64 - 1], np.uint64),
        np.array([3, 1, 3], ">i2"),
        np.array(list("bab")),
        np.array([[2.0], [1.0], [2.0]]),
        pd.Series(list("bab"), dtype="category"),
        pl.Series(list("bab")),
        pl.Series([2**60, 2**60 + 1, None, 2**60]),
    ],
    ids=repr,
)
def test_any_labels_are_numbered_by_first_appearance(x):
    assert as_symbols(x).codes.tolist() == [0, 1, 0]


def test_gaps_and_ends_break_runs():
    x = [[None, "a", "b", float("nan"), pd.NA, "a"], [], np.array(["b", "b"]), [None]]
    symbols = as_symbols(x)
    assert symbols.runs.tolist() == [0, 2, 3, 5]
    assert symbols.bounds.tolist() == [0, 3, 3, 5, 5]
    assert symbols.to_lists() == [[None, "a", "b", None, None, "a"], [], ["b", "b"], [None]]
    assert as_symbols(symbols.each()).to_lists() == symbols.to_lists()


def test_an_alphabet_adds_labels():
    assert as_symbols("ba", alphabet="abc").alphabet == ("b", "a", "c")


@pytest.mark.parametrize(
    ("x", "options", "cause"),
    [
        ([], {}, "empty"),
        ([None, np.nan], {}, "only gaps"),
        ([0.5, 1], {}, "quantile_bins"),
        (np.array([np.inf]), {}, "continuous"),
        ([[1], 2], {}, "cannot also hold"),
        ([1, [2]], {}, "hashable"),
        ("abc", {"alphabet": "ab"}, "'c'"),
        (5, {}, "not int"),
        (pd.DataFrame({"a": [1], "b": [2]}), {}, "one column"),
    ],
)
def test_bad_input(x, options, cause):
    with pytest.raises(FewbitsError, match=cause):
        as_symbols(x, **options)


def test_bins():
    assert fewbits.equal_width_bins([0, 0.3, np.nan, 0.9], 3).to_lists() == [[0, 1, None, 2]]
    assert fewbits.quantile_bins([[9, 1], [5, 99]], 2).to_lists() == [[1, 0], [0, 1]]
    assert fewbits.quantile_bins([0] * 8 + [1, 2], 2).to_lists() == [[0] * 8 + [1, 1]]
    assert fewbits.quantile_bins([5] * 8 + [1, 2], 2).to_lists() == [[1] * 8 + [0, 0]]


def test_ordinal_patterns():
    x = [[5, 9, 2, 2, np.nan], [1, 2, 3]]
    assert fewbits.ordinal_patterns(x, 3, overlap=True).to_lists() == [
        [(1, 2, 0), (2, 0, 1), None],
        [(0, 1, 2)],
    ]
    assert fewbits.ordinal_patterns(x, 2).to_lists() == [[(0, 1), (0, 1)], [(0, 1)]]


def test_events():
    assert fewbits.bin_events([0.3, 0.1, 0.35], 0.1).to_lists() == [[1, 0, 2]]
    assert fewbits.bin_events([[1], []], 1, start=0, stop=3).to_lists() == [[0, 1, 0], [0, 0, 0]]
    assert fewbits.bin_events(np.array([0, 2500], "M8[ms]"), 1).to_lists() == [[1, 0, 1]]
    assert fewbits.bin_events(np.arange(90, dtype=np.float32) / 10, 0.1).alphabet == (1,)
    with pytest.raises(FewbitsError, match="widen"):
        fewbits.bin_events([0, 1e9], 1e-9)


@pytest.mark.parametrize("name", ["genome.fasta", "runs/log.CSV.gz", Path("x"), __file__])
def test_a_file_name_is_not_taken_for_a_sequence(name):
    with pytest.raises(FewbitsError, match="read_symbols"):
        as_symbols(name)
    assert len(as_symbols("a.b.a.b")) == 7


def test_a_categorical_of_fractions_is_labels():
    doses = pd.Categorical([0.5, 1.5, None, 0.5])
    for given in (doses, pd.Series(doses)):
        assert as_symbols(given).to_lists() == [[0.5, 1.5, None, 0.5]]


@pytest.mark.parametrize("gap", [None, "c"])
def test_long_columns_of_strings_number_as_lists_do(gap):
    labels = [gap, "b", "é", "b", "a"] * 200
    columns = [pd.Series(labels, dtype=kind) for kind in (object, "string", "category")]
    columns += [pl.Series(labels, dtype=kind) for kind in (pl.String, pl.Categorical)]
    for column in [*columns, pa.chunked_array([labels[:3], [], labels[3:]])]:
        found = as_symbols(column)
        assert found.to_lists() == [labels] and found.alphabet == as_symbols(labels).alphabet
    assert as_symbols(pd.Series([1, "a", 2**70] * 200)).alphabet == (1, "a", 2**70)
    assert as_symbols(pd.Series([2**70, 1] * 300)).alphabet == (2**70, 1)
