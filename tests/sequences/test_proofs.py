import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fewbits
from naive.strategies import gappy

pytestmark = pytest.mark.filterwarnings("ignore::fewbits.FewbitsWarning")

FITS = [fewbits.two_part_code, fewbits.markov_code, fewbits.select_order, fewbits.context_tree]


@pytest.mark.parametrize("fit", FITS)
@given(gappy(4, 60), st.integers(0, 5))
def test_every_code_is_written_within_two_bytes_of_its_claim(fit, x, order):
    proof = fewbits.prove(fit(x, order), x)
    assert abs(proof.written_bits - proof.claimed_bits) <= 16


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize("size", [2, 2**20])
def test_long_skewed_data_and_huge_alphabets(fit, size):
    x = np.minimum(np.random.default_rng(0).zipf(1.6, 60_000), size) - 1
    proof = fewbits.prove(fit(x, 2, alphabet=range(size)), x)
    assert abs(proof.written_bits - proof.claimed_bits) <= 16


def test_a_claim_for_other_data_does_not_agree(worked):
    assert not fewbits.prove(fewbits.markov_code(worked["sticky70"]), worked["iid4"]).agrees
