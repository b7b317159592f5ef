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


@pytest.mark.parametrize("plane", [fewbits.complexity_plane, fewbits.ordinal_plane])
@pytest.mark.parametrize("one", [[1, 2, 1, 2, 1], "abab", list("abab"), [], None, 3])
def test_a_lone_sequence_is_refused(plane, one):
    with pytest.raises(fewbits.FewbitsError, match="in a list"):
        plane(one)


def test_ordinal_windows_skip_gaps():
    x = np.random.default_rng(0).random(3000)
    x[::40] = np.nan
    windows = [w for w in np.lib.stride_tricks.sliding_window_view(x, 9)[:, ::2] if w.sum() > 0]
    patterns = [tuple(w.argsort().argsort().tolist()) for w in windows]
    found = fewbits.ordinal_patterns(x, 5, lag=2, overlap=True).to_lists()[0]
    assert [each for each in found if each] == patterns
    plane = fewbits.ordinal_plane([x], length=5, lag=2)
    assert plane.entropies == pytest.approx([fewbits.entropy(patterns) / np.log2(120)])
