import numpy as np
import pytest

import fewbits
from fewbits import sources

FAMILY = {
    "constant": [0] * 5000,
    "xor": sources.random_random_xor(5000, rng=0),
    "coin": sources.iid(5000, rng=0),
}


def test_the_peak_is_where_the_complexity_is():
    plane = fewbits.complexity_plane(FAMILY)
    assert plane.complexities == pytest.approx([0, 2.25, 0], abs=0.01)
    assert plane.peak == plane.entropies[1]


@pytest.mark.parametrize(
    ("name", "measure"),
    [
        ("model", lambda x: fewbits.two_part_code(x, 2).model_bits),
        ("training", lambda x: fewbits.holdout_code(x, 2, 0.3).train_bits),
    ],
)
def test_other_axes(name, measure):
    plane = fewbits.complexity_plane(FAMILY, complexity=name, length=3, order=2, split=0.3)
    assert plane.complexities.tolist() == [measure(x) for x in FAMILY.values()]
    assert plane.entropies * 3 == pytest.approx(
        [fewbits.block_entropy(x, 3) for x in FAMILY.values()]
    )


def test_the_ordinal_plane():
    noise = np.random.default_rng(0).random(50_000)
    plane = fewbits.ordinal_plane([np.arange(99), noise, [0, 1] * 51], length=3)
    # Two of six patterns, equally often.
    mixed = np.array([1 / 3] * 2 + [1 / 12] * 4), np.array([7 / 12] + [1 / 12] * 5)
    some, most = (
        -p @ np.log2(p) - (h + np.log2(6)) / 2 for p, h in zip(mixed, (1, 0), strict=True)
    )
    assert plane.entropies == pytest.approx([0, 1, 1 / np.log2(6)], abs=1e-3)
    assert plane.complexities == pytest.approx([0, 0, some / most / np.log2(6)], abs=1e-3)
