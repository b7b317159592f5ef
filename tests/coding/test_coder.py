import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewbits.coding.coder import CERTAIN, code_bit, decoder, encoder, finish, written
from fewbits.core.jit import kernel


@kernel
def code_bits(coder, bits, chances):
    for index in range(len(bits)):
        bits[index] = code_bit(coder, bits[index], chances[index])


def round_trip(bits, chances):
    bits, chances = np.array(bits, np.int64), np.array(chances, np.int64)
    writer = encoder(8 * len(bits) + 1)
    code_bits(writer, bits, chances)
    stream = finish(writer)
    reader, decoded = decoder(stream), np.zeros_like(bits)
    code_bits(reader, decoded, chances)
    assert decoded.tolist() == bits.tolist()
    assert written(reader) == len(stream)
    return stream


@given(st.lists(st.tuples(st.integers(0, 1), st.sampled_from([0, 1, 2**31, CERTAIN - 1]))))
def test_every_decision_is_codable_at_any_chance(decisions):
    round_trip([bit for bit, _ in decisions], [chance for _, chance in decisions])


@pytest.mark.parametrize("chance", [0.5, 0.01, 1e-6])
def test_length_is_the_log_probability(chance):
    bits = np.random.default_rng(0).random(200_000) < chance
    ideal = -np.log2(np.where(bits, chance, 1 - chance)).sum()
    assert abs(8 * len(round_trip(bits, [int(chance * CERTAIN)] * len(bits))) - ideal) <= 9


def test_the_bytes_are_pinned():
    # At even odds a 1 takes the lower half, so the stream is the complement of the bits.
    assert round_trip([1, 0, 1, 1, 0, 0, 0, 1] * 2, [2**31] * 16) == b"\x4e\x4e\x01"


def test_a_full_encoder_counts_on_and_refuses_to_finish():
    writer = encoder(2)
    code_bits(writer, np.ones(80, np.int64), np.full(80, 2**31))
    assert written(writer) == 11
    with pytest.raises(OverflowError):
        finish(writer)
