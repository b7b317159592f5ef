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


@pytest.mark.parametrize(("message", "predictor"), [([2], [1, 1]), ([0], [np.nan]), ([0.5], [1])])
def test_bad_input(message, predictor):
    with pytest.raises(FewbitsError):
        arithmetic_encode(message, predictor)
