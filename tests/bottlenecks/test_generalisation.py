import numpy as np
import pytest
from scipy.stats import binom

import fewbits


def test_reference_values():
    curves = fewbits.generalisation_curves(2, 10_000, delta=0.05, dimension=100)
    found = (curves.conjectured_product, curves.conjectured_additive, curves.vc_style)
    assert found == pytest.approx((0.027162, 0.019607, 0.303813), abs=5e-7)
    assert curves.xu_raginsky == pytest.approx(np.sqrt(np.log(2) / 10_000))


def test_xu_and_raginsky_bound_the_gap_of_a_majority_vote():
    # Guessing a fair coin's commoner side stores exactly one bit, and its true error is a half.
    for n in (1, 11, 101):
        heads = np.arange(n + 1)
        gap = 0.5 - binom.pmf(heads, n, 0.5) @ np.minimum(heads, n - heads) / n
        assert gap <= fewbits.xu_raginsky_bound(1, n) < 1.5 * gap


def test_arguments_broadcast_and_are_checked():
    gaps = fewbits.conjectured_gap([[0], [2], [5000]], [100, 400])
    assert gaps[1, 1] == pytest.approx(gaps[0, 0])
    assert np.isinf(gaps[2]).all()
    for bad in ({"information": -1}, {"n": 0}, {"delta": 1}, {"form": "sum"}):
        with pytest.raises(fewbits.FewbitsError, match=next(iter(bad))):
            fewbits.conjectured_gap(**{"information": 1, "n": 10} | bad)
