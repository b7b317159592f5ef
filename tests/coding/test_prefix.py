import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fewbits
from fewbits import FewbitsError
from fewbits.views.pages import Chart, page_of
from fewbits.views.plots import render

ABC = {"A": 0.5, "B": 0.3, "C": 0.2}
counts = st.lists(st.integers(1, 1000), min_size=2, max_size=12)


def is_prefix_free(code):
    return not any(b.startswith(a) for a, b in itertools.permutations(code.codewords.values(), 2))


def test_worked_examples():
    assert fewbits.kraft_sum([1, 2, 3]) == Fraction(7, 8)
    assert fewbits.canonical_code({"x": 3, "y": 1, "z": 3}).codewords == {
        "x": "100",
        "y": "0",
        "z": "101",
    }
    assert fewbits.huffman_code(ABC).encode("BAC") == "10011"
    assert fewbits.shannon_code(ABC).codewords == {"A": "0", "B": "10", "C": "110"}
    assert fewbits.huffman_code(ABC).entropy == pytest.approx(1.485475)
    assert fewbits.huffman_code({"only": 3, "never": 0}).decode("00") == ["only", "only"]


@given(st.lists(st.integers(1, 5), max_size=8))
def test_a_code_exists_just_when_kraft_allows(lengths):
    if sum(2.0**-length for length in lengths) > 1:
        with pytest.raises(FewbitsError, match="Kraft"):
            fewbits.canonical_code(lengths)
    else:
        code = fewbits.canonical_code(lengths)
        assert is_prefix_free(code)
        assert [len(word) for word in code.codewords.values()] == lengths


@given(counts, st.lists(st.integers(0, 99)))
def test_codes_decode_and_lie_within_a_bit_of_the_entropy(weights, draws):
    huffman, shannon = fewbits.huffman_code(weights), fewbits.shannon_code(weights)
    assert huffman.entropy - 1e-12 <= huffman.mean_length <= shannon.mean_length + 1e-12
    assert shannon.mean_length < shannon.entropy + 1
    message = [draw % len(weights) for draw in draws]
    for code in huffman, shannon:
        assert is_prefix_free(code)
        assert code.decode(code.encode(message)) == message


@given(st.lists(st.integers(1, 50), min_size=2, max_size=5))
def test_no_prefix_code_beats_huffman(weights):
    best = min(
        sum(w * n for w, n in zip(weights, lengths, strict=True))
        for lengths in itertools.product(range(1, 5), repeat=len(weights))
        if sum(2.0**-n for n in lengths) <= 1
    )
    assert fewbits.huffman_code(weights).mean_length == pytest.approx(best / sum(weights))


def test_any_bits_decode_or_fail_where_a_plain_search_does():
    rng = np.random.default_rng(0)
    for _ in range(300):
        code = fewbits.shannon_code(rng.zipf(1.3, rng.choice([2, 9, 300])) % 5000 + 1)
        symbols = {word: symbol for symbol, word in code.codewords.items()}
        bits = "".join(rng.choice([*symbols] * 9 + ["0", "1", "2", "é"], 20))
        message, read = [], 0
        for end in range(len(bits) + 1):
            if bits[read:end] in symbols:
                message, read = [*message, symbols[bits[read:end]]], end
        assert code.decode(bits[:read]) == message
        if read < len(bits):
            with pytest.raises(FewbitsError, match=f"at bit {read}$"):
                code.decode(bits)


def test_long_codewords_and_tuples_as_symbols_round_trip():
    weights = {(power, "x"): Fraction(1, 2**power) for power in range(1200)}
    for code in (fewbits.huffman_code(weights), fewbits.shannon_code(weights)):
        assert code.decode(code.encode(weights)) == list(weights)
        assert code.entropy == pytest.approx(2)


def test_the_worked_interval():
    interval = fewbits.arithmetic_interval("BAC", ABC)
    assert (interval.low, interval.high) == (0.62, 0.65)
    assert interval.exact == (Fraction(62, 100), Fraction(65, 100))
    assert interval.bits == pytest.approx(-math.log2(0.03))
    assert interval.codeword == "101000"


def test_the_intervals_of_one_length_tile_the_unit_and_hold_their_codewords():
    end = 0
    for message in itertools.product(ABC, repeat=4):
        interval = fewbits.arithmetic_interval(message, ABC)
        assert interval.exact[0] == end
        end, step = interval.exact[1], Fraction(1, 2 ** len(interval.codeword))
        assert interval.exact[0] <= int(interval.codeword, 2) * step <= end - step
        assert len(interval.codeword) < interval.bits + 2
    assert end == 1


def test_a_long_message_keeps_its_length():
    interval = fewbits.arithmetic_interval("C" * 2000, ABC)
    assert interval.to_dict()["bits"] == pytest.approx(2000 * math.log2(5))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fewbits.huffman_code([]), "not all 0"),
        (lambda: fewbits.huffman_code([1, math.nan]), "finite"),
        (lambda: fewbits.shannon_code([2, -1]), "negative"),
        (lambda: fewbits.kraft_sum([1.5]), "whole number"),
        (lambda: fewbits.huffman_code(ABC).encode("D"), "no codeword"),
        (lambda: fewbits.huffman_code(ABC).decode("01"), "at bit 1"),
        (lambda: fewbits.huffman_code(ABC).decode("0102"), "at bit 3"),
        (lambda: fewbits.canonical_code([1, 200]).decode("0" + "1" * 300), "at bit 1"),
        (lambda: fewbits.canonical_code([]).decode("0"), "at bit 0"),
        (lambda: fewbits.huffman_code(ABC).encode([["A"]]), "sequence of symbols"),
        (lambda: fewbits.arithmetic_interval(5, ABC), "sequence of symbols"),
        (lambda: fewbits.arithmetic_interval("D", ABC), "probability"),
        (lambda: fewbits.arithmetic_interval("A" * 2001, ABC), "2,000"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(FewbitsError, match=message):
        call()


def test_charts():
    for result, label in (
        (fewbits.arithmetic_interval("BAC", ABC), b"[0.62, 0.65)"),
        (fewbits.huffman_code(ABC), b"C  11"),
    ):
        (chart,) = [block for block in page_of(result).blocks if isinstance(block, Chart)]
        assert label in render(chart)


@pytest.mark.parametrize("build", [fewbits.huffman_code, fewbits.kraft_sum])
@pytest.mark.parametrize("values", ["112", b"abc", {1, 2}, 5])
def test_a_message_is_not_taken_for_its_counts(build, values):
    with pytest.raises(FewbitsError, match="a number for each symbol"):
        build(values)
