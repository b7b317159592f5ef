import numpy as np
import pytest

from fewbits import FewbitsError
from fewbits.coding.predictors import arithmetic_decode, arithmetic_encode


@pytest.mark.parametrize("size", [1, 3, 2**20])
def test_a_fixed_distribution_costs_its_surprisal(size):
    rng = np.random.default_rng(0)
    probabilities = rng.dirichlet(np.ones(size))
    message = rng.choice(size, 5000, p=probabilities)
    stream = arithmetic_encode(message, probabilities)
    assert np.array_equal(arithmetic_decode(stream, 5000, probabilities), message)
    assert abs(8 * len(stream) + np.log2(probabilities[message]).sum()) <= 16


def test_an_adaptive_predictor_and_impossible_symbols_round_trip():
    def repeat_last(history):
        return np.eye(5)[history[-1] if len(history) else 0]

    message = [0] * 50 + [4, 2, 3] + [3] * 50
    stream = arithmetic_encode(message, repeat_last)
    assert arithmetic_decode(stream, len(message), repeat_last).tolist() == message
    assert len(stream) < 20


@pytest.mark.parametrize("probabilities", [[0.999, 0.001], [3, 1, 0, 2, 1e-7], [1] + [0] * 2**19])
def test_long_messages_lose_almost_nothing(probabilities):
    chances = np.array(probabilities) / sum(probabilities)
    message = np.random.default_rng(0).choice(len(chances), 10**6, p=chances).astype(np.int32)
    stream = arithmetic_encode(message, chances)
    assert np.array_equal(arithmetic_decode(stream, len(message), chances), message)
    assert abs(8 * len(stream) + np.log2(chances[message]).sum()) <= 24


def test_a_message_that_keeps_the_interval_narrow_round_trips():
    # Decoding a point on a byte's edge gives the symbols that straddle it for longest.
    chances = [0.3, 0.45, 0.25]
    message = arithmetic_decode(b"\x80", 300, chances)
    assert np.array_equal(
        arithmetic_decode(arithmetic_encode(message, chances), 300, chances), message
    )


def test_a_function_and_its_fixed_values_write_the_same_pinned_bytes():
    message, chances = [1, 0, 2, 2, 0, 1] * 3, [0.5, 0.3, 0.2]
    assert arithmetic_encode(message, lambda _: chances) == arithmetic_encode(message, chances)
    # 1, 0, 2 narrow [0, 1) to [0.62, 0.65), and 0x9f / 256 is 0.621.
    assert arithmetic_encode(message[:3], chances) == b"\x9f"


@pytest.mark.parametrize(
    ("message", "predictor"),
    [
        ([2], [1, 1]),
        ([-1], [1]),
        ([0], [np.nan]),
        ([0], [2, -1]),
        ([0.5], [1]),
        ([0], "a"),
        ([[0], []], [1]),
    ],
)
def test_bad_input(message, predictor):
    with pytest.raises(FewbitsError):
        arithmetic_encode(message, predictor)
