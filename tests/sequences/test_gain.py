import bz2
import itertools
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import fewbits
from fewbits import sources
from naive import sequences as naive
from naive.strategies import gappy


@pytest.mark.parametrize(
    ("name", "bits", "gain"),
    [
        ("period2", 136, 0.9007),
        ("period3", 144, 0.9265),
        ("period5", 168, 0.9357),
        ("sticky70", 1520, 0.3448),
        ("sticky50", 1960, 0.1598),
        ("sticky30", 2184, 0.0733),
        ("iid4", 2312, 0.0170),
        ("iid8", 3096, 0.0031),
    ],
)
def test_reference_values(worked, name, bits, gain):
    found = fewbits.compression_gain(worked[name], shuffles=5, rng=0)
    assert (found.bits, found.gain) == (bits, pytest.approx(gain, abs=5e-5))


@given(gappy(longest=40), st.integers(0, 3))
def test_surrogates_keep_each_sequences_counts_and_gaps(x, order):
    for before, after in zip(x, fewbits.surrogate(x, order, rng=0).to_lists(), strict=True):
        assert [label is None for label in before] == [label is None for label in after]
        assert Counter(naive.events([before], order)) == Counter(naive.events([after], order))


def test_order_one_surrogates_are_uniform():
    x = list("aabacbca")
    counts = Counter(naive.events([x], 1))
    possible = {
        p for p in set(itertools.permutations(x)) if Counter(naive.events([p], 1)) == counts
    }
    rng = np.random.default_rng(0)
    drawn = Counter(
        tuple(fewbits.surrogate(x, 1, rng=rng).to_lists()[0]) for _ in range(300 * len(possible))
    )
    assert set(drawn) == possible
    assert stats.chisquare(list(drawn.values())).pvalue > 0.001


def test_structure_beyond_an_order(worked):
    p = [
        fewbits.compression_gain(worked["order2_heldout"], order=k, shuffles=39).p_value
        for k in (1, 2)
    ]
    assert p[0] == 1 / 40 and p[1] > 0.05


def test_noise_is_seldom_significant():
    runs = (fewbits.compression_gain(sources.iid(300, 3, rng=s), shuffles=19) for s in range(60))
    assert sum(found.p_value <= 0.05 for found in runs) <= 7


def test_any_compressor_and_executor():
    x = sources.sticky(60_000, rng=0)
    with ThreadPoolExecutor(1) as one:
        found = [
            fewbits.compression_gain(
                x, shuffles=7, compressor=bz2.compress, executor=each
            ).to_dict()
            for each in (one, None)
        ]
    assert found[0] == found[1] and found[0]["gain"] > 0.2
