import numpy as np
import pytest

from fewbits.data.scaling import Scaling


def standard(values):
    return (values - values.mean(0)) / values.std(0)


@pytest.mark.parametrize("unit", [1, -1e-200, 1e200, 1e307])
@pytest.mark.parametrize("count", [30, 3000])
def test_ordinary_columns_are_standardised_in_any_unit(unit, count):
    random = np.random.default_rng(0)
    rows = np.column_stack(
        [
            random.normal(size=count),
            random.exponential(size=count),
            np.arange(count) < 2,
            np.maximum(random.normal(size=count), 0),
        ]
    )
    scaling = Scaling.of(rows * unit)
    found = scaling.apply(rows * unit)
    assert found == pytest.approx(np.sign(unit) * standard(rows), abs=1e-5)
    assert scaling.undo(found) / unit == pytest.approx(rows, abs=1e-5)


@pytest.mark.parametrize("share", [0.02, 0.3, 0.9])
@pytest.mark.parametrize("codes", [[-9999], [-9999, 9999], [997, 998, 999], [-1.79e308]])
@pytest.mark.parametrize("levels", [5, 10**6])
def test_codes_become_the_mean_and_their_column_comes_again(share, codes, levels):
    random = np.random.default_rng(1)
    values = random.integers(levels, size=1000) / levels
    coded = random.random(1000) < share
    values[coded] = random.choice(codes, coded.sum())
    found = Scaling.of(values[:, None]).apply(values[:, None])
    assert found[~coded, 0] == pytest.approx(standard(values[~coded]), abs=1e-5)
    assert not found[coded, 0].any()
    assert found[:, 1] == pytest.approx(standard(values / abs(values).max()), abs=1e-5)


def test_new_rows_may_be_wild_unless_they_are_targets():
    rows = np.column_stack([np.arange(100.0), np.full(100, 7)])
    new = np.array([[1e9, 8], [120, 7]])
    expected = (new[:, 0] - 49.5) / rows[:, 0].std()
    assert Scaling.of(rows).apply(new).ravel() == pytest.approx([0, 0, expected[1], 0])
    assert Scaling.of(rows, tame=False).apply(new)[:, 0] == pytest.approx(expected)
