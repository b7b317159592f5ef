import gzip

import numpy as np
import pytest

import fewbits
from fewbits import FewbitsError, distance
from naive.archives import noise, prose

A, B = prose(4000), noise(3000)


def test_distance_is_symmetric_and_spans_zero_to_one():
    assert distance(A, A) < 0.05
    assert distance(A, B) == distance(B, A) == pytest.approx(1, abs=0.03)
    assert distance(B, B[:1500]) == pytest.approx(0.5, abs=0.03)
    assert (distance(b"", b""), distance(A, b"")) == (0, 1)


def test_gzip_cannot_see_a_copy_past_its_window():
    data = noise(50_000)
    assert distance(data, data) < 0.01 < 0.95 < distance(data, data, model=gzip.compress)


def test_the_tree_joins_relatives_first():
    items = {"a": A, "b": B, "a2": A[:3500] + b"!", "b2": B[1000:] + noise(1000, 1)}
    found = fewbits.distance_matrix(items)
    assert found.merges[:2, :2].tolist() == [[0, 2], [1, 3]]
    assert np.array_equal(found.matrix, found.matrix.T)
    assert found.matrix[0, 1] == distance(A, B)


def test_refusals():
    with pytest.raises(FewbitsError, match="at least two"):
        fewbits.distance_matrix([A])
    with pytest.raises(FewbitsError, match="b is over the 8,388,608"):
        distance(A, bytes(2**23 + 1))


@pytest.mark.parametrize("name", ["source-coding", "chain-rule"])
def test_experiments(name):
    checks = fewbits.run_experiment(name, quick=True).checks
    assert all(check.comparison.verdict == "CONFIRMED" for check in checks if check.control)
    assert all(check.comparison.verdict != "FALSIFIED" for check in checks)
