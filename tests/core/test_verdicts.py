import numpy as np
import pytest
from scipy import stats

from fewbits import FewbitsError, compare


def test_the_interval_is_the_paired_t_interval():
    a, b = np.random.default_rng(0).normal(size=(2, 12))
    assert compare(a, b).interval == pytest.approx(stats.ttest_rel(a, b).confidence_interval())


@pytest.mark.parametrize(
    ("differences", "claim", "margin", "verdict"),
    [
        ([1, 1.1, 0.9], "greater", 0, "CONFIRMED"),
        ([1, 1.1, 0.9], "less", 0, "FALSIFIED"),
        ([1, 1.1, 0.9], "greater", 1, "INCONCLUSIVE"),
        ([1, 1.1, 0.9], "equal", 0.5, "FALSIFIED"),
        ([0, 0.1, -0.1], "equal", 0.5, "CONFIRMED"),
        ([0, 1, -1], "equal", 0.5, "INCONCLUSIVE"),
        ([0, 0, 0], "greater", 0, "FALSIFIED"),
    ],
)
def test_verdicts(differences, claim, margin, verdict):
    assert compare(differences, 0, claim=claim, margin=margin).verdict == verdict


@pytest.mark.parametrize(
    ("a", "b", "claim"), [([1, 2], 0, "equal"), ([1], 0, "less"), ([1, 2], [1, 2, 3], "less")]
)
def test_claims_that_cannot_be_judged_are_refused(a, b, claim):
    with pytest.raises(FewbitsError):
        compare(a, b, claim=claim)
