import numpy as np
import pytest
from hypothesis import given

import fewbits
from fewbits import sources
from fewbits.sequences import phrases
from fewbits.sequences.suffixes import sorted_suffixes
from naive import sequences as naive
from naive.strategies import gappy


@pytest.mark.parametrize("text", ["0001101001000101", "1001111011000010"])
def test_reference_values(text):
    assert fewbits.lempel_ziv(text) == 6


@given(gappy(2, 80) | gappy(9, 80))
def test_short_sequences_equal_the_oracle(x):
    assert fewbits.lempel_ziv(x) == naive.lempel_ziv(x)


@pytest.mark.parametrize("size", [2, 4])
def test_streaky_sequences_equal_the_oracle(size):
    rng = np.random.default_rng(0)
    for _ in range(150):
        labels = rng.choice([*range(size)] * 6 + [None], (2, 20))
        x = [np.repeat(each, rng.choice([1, 2, 20, 21, 50], 20)).tolist() for each in labels]
        assert fewbits.lempel_ziv(x) == naive.lempel_ziv(x)


@pytest.mark.parametrize(
    "make",
    [
        lambda n: sources.sticky(n, 0.5, rng=0).tolist(),
        lambda n: sources.sticky(n, 0.8, 9, rng=0).tolist(),
        lambda n: [
            None if i % 50 == 0 else x
            for i, x in enumerate(sources.sticky(n, 0.8, 9, rng=0).tolist())
        ],
        lambda n: sources.iid(n, 700, rng=0).tolist(),
        lambda n: sources.iid(n, [0.99, 0.01], rng=0).tolist(),
        lambda n: [
            None if x == 3 else x for x in sources.iid(n, [0.4, 0.3, 0.2, 0.1], rng=0).tolist()
        ],
        lambda n: sources.iid(n // 2, 2, rng=0).tolist() * 2,
        lambda n: np.append(
            sources.iid(n // 2, 2, rng=0), sources.iid(n, [0.98, 0.02], rng=0)
        ).tolist(),
    ],
)
def test_long_sequences_equal_the_oracle(make):
    x = [make(20_000)]
    assert fewbits.lempel_ziv(x) == naive.lempel_ziv(x)


def varied(rng, n):
    """Noise, streaks or near-copies, over a small or a wide alphabet, with or without gaps."""
    size, period = rng.choice([2, 3, 4, 17, 256, 600]), rng.choice([1, 7, 200, n])
    x = np.resize(rng.integers(size, size=period), n)
    x = np.where(rng.random(n) < rng.choice([0, 0.002, 0.05]), rng.integers(size, size=n), x)
    x = np.repeat(x, rng.geometric(rng.choice([1, 0.5, 0.1, 0.01]), n))[:n]
    return [np.where(rng.random(n) < rng.choice([0, 0, 0.001, 0.1]), None, x).tolist()]


def test_both_searches_equal_the_oracle_on_varied_data(monkeypatch):
    rng = np.random.default_rng(0)
    inputs = [varied(rng, rng.integers(50, 5000)) for _ in range(120)]
    expected = [naive.lempel_ziv(x) for x in inputs]
    monkeypatch.setattr(phrases, "_SHORTEST_PREFIX", 2)
    assert [fewbits.lempel_ziv(x) for x in inputs] == expected
    monkeypatch.setattr(phrases, "parse_prefix", lambda *_: (phrases.GAVE_UP, 0))
    assert [fewbits.lempel_ziv(x) for x in inputs] == expected


def test_a_cycle_with_rare_slips_is_handed_to_sorted_suffixes(monkeypatch):
    x, calls, parse = sources.periodic(60_000, 7), [], phrases.parse_rest
    x[np.random.default_rng(0).integers(len(x), size=20)] = 0
    monkeypatch.setattr(phrases, "parse_rest", lambda *a: calls.append(a) or parse(*a))
    assert (fewbits.lempel_ziv(x), len(calls)) == (naive.lempel_ziv([x.tolist()]), 1)


@pytest.mark.parametrize("length", [1, 2, 3, 50])
def test_a_constant_equals_the_oracle(length):
    for x in ([[0] * length], [[0] * length] * 3):
        assert fewbits.lempel_ziv(x) == naive.lempel_ziv(x)


@pytest.mark.parametrize("dtype", [np.uint8, np.int32])
def test_suffixes_sort_as_lists_do(dtype):
    rng = np.random.default_rng(0)
    for _ in range(400):
        size, length = int(rng.choice([1, 2, 3, 200])), rng.integers(1, 200)
        text = np.resize(rng.integers(size, size=rng.integers(1, 100)), length).tolist()
        expected = sorted(range(length), key=lambda start, text=text: text[start:])
        assert sorted_suffixes(np.array(text, dtype), size).tolist() == expected
