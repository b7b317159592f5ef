import numpy as np
import pytest
from hypothesis import given

import fewbits
from fewbits import sources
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
