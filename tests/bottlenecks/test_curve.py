import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.optimize import minimize_scalar

from fewbits import FewbitsError, FewbitsWarning, bottleneck_curve
from fewbits.core.jit import kernel
from fewbits.core.simd import load, store
from fewbits.core.vector_math import LANES, exp, log
from naive import bottleneck as naive

tables = arrays(
    int,
    array_shapes(min_dims=2, max_dims=2, max_side=11),
    elements=st.sampled_from([0, 0, 1, 2, 7, 40, 1000, 10**6]),
    fill=st.nothing(),
).filter(np.any)


def test_vector_functions_match_numpy():
    @kernel
    def both(values, logs, exps):
        for at in range(0, len(values), LANES):
            store(logs, at, log(load(values, at, LANES)))
            store(exps, at, exp(load(values, at, LANES) * -1.0))

    values = np.geomspace(1e-90, 200, 80_000)
    logs, exps = np.empty((2, len(values)))
    both(values, logs, exps)
    np.testing.assert_allclose(logs, np.log(values), rtol=0, atol=1e-13)
    np.testing.assert_allclose(exps, np.exp(-values), rtol=1e-13)


@given(tables, st.booleans())
def test_the_curve_is_monotone_concave_bounded_and_reached(table, deterministic):
    curve = bottleneck_curve(table, deterministic=deterministic)
    assert curve.ceiling == pytest.approx(naive.information(table), abs=1e-10)
    assert 0.99 * curve.ceiling <= curve.relevance[0] <= curve.ceiling
    assert curve.complexity[-1] == 0
    assert (np.diff(curve.betas) > 0).all()
    assert (np.diff(curve.complexity) <= 1e-10).all()
    assert (np.diff(curve.relevance) <= 1e-10).all()
    # Concavity: no point lies above another's tangent.
    objectives = curve.relevance - curve.betas[:, None] * curve.complexity
    assert (objectives.max(1) <= objectives.diagonal() + 1e-10).all()
    for index in (0, 25, 45):
        encoder = curve.encoder(index)
        point = curve.complexity[index], curve.relevance[index]
        assert naive.plane_point(table, encoder) == pytest.approx(point, abs=1e-8)
        assert not deterministic or set(encoder.ravel()) <= {0, 1}


def test_a_binary_symmetric_channel_follows_mrs_gerbers_lemma():
    def capacity(flip):
        return naive.information([[1 - flip, flip], [flip, 1 - flip]])

    curve = bottleneck_curve([[0.9, 0.1], [0.1, 0.9]], [0.5, 0.05, 0.63, 0.3, 0.65])
    for beta, complexity, relevance in zip(
        curve.betas, curve.complexity, curve.relevance, strict=True
    ):
        best = minimize_scalar(
            lambda flip, beta=beta: beta * capacity(flip) - capacity(0.1 + 0.8 * flip),
            bounds=(0, 0.5),
            options={"xatol": 1e-10},
        )
        assert relevance - beta * complexity == pytest.approx(-best.fun, abs=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_it_is_no_worse_than_plain_iteration_or_any_partition(seed):
    rng = np.random.default_rng(seed)
    table, betas = rng.gamma(0.7, size=(6, 4)), np.array([0.02, 0.05, 0.1, 0.2, 0.3])
    soft = bottleneck_curve(table, betas)
    plain = [naive.blahut_arimoto(table, beta, rng) for beta in betas]
    assert (soft.relevance - betas * soft.complexity >= np.array(plain) - 1e-6).all()
    hard = bottleneck_curve(table, betas, deterministic=True)
    complexity, relevance = naive.every_partition(table, 6).T
    best = (relevance - betas[:, None] * complexity).max(1)
    assert hard.relevance - betas * hard.complexity == pytest.approx(best)


def test_every_form_of_a_table_gives_one_curve_in_the_order_asked():
    rng = np.random.default_rng(0)
    x = rng.integers(5, size=900)
    y = (x + rng.integers(2, size=900)) % 3
    table = np.zeros((7, 4))
    np.add.at(table, (x, y), 1)
    betas = [0.3, 0, 5, 0.1, 0.3]
    expected = bottleneck_curve(table, betas)
    assert expected.betas.tolist() == betas
    assert expected.relevance[1:3] == pytest.approx([expected.ceiling, 0])
    named = [None if value == 2 else f"x{value}" for value in x]
    for other in (
        bottleneck_curve(table * 1e-200, betas),
        bottleneck_curve(scipy.sparse.coo_array(table), betas),
        bottleneck_curve(x=[*named, "unscored"], y=[*y, None], betas=betas),
    ):
        assert other.relevance == pytest.approx(expected.relevance, abs=1e-4)
    nats = bottleneck_curve(table, betas, unit="nats")
    assert nats.complexity == pytest.approx(expected.complexity * np.log(2))


def test_measurements_are_flagged_until_they_are_binned():
    x, y = np.random.default_rng(0).normal(size=(2, 1000))
    with pytest.warns(FewbitsWarning, match="bins"):
        bottleneck_curve(x=x, y=y > 0, bins=0)
    binned = bottleneck_curve(x=x, y=y, bins=4)
    assert binned.ceiling < 0.02
    assert bottleneck_curve(x=np.exp(x), y=1e6 * y, bins=4).ceiling == binned.ceiling


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "either"),
        ({"x": [1, 2]}, "either"),
        ({"joint": [1, 2]}, "x= and y="),
        ({"joint": [[1, -1], [1, 1]]}, "at least 0"),
        ({"joint": [[0, 0]]}, "all zeros"),
        ({"joint": [["a"]]}, "real numbers"),
        ({"joint": np.eye(2), "betas": [-1]}, "at least 0"),
        ({"joint": np.eye(2), "betas": []}, "empty"),
        ({"x": [1, 2], "y": [1]}, "must match"),
        ({"x": np.eye(2), "y": [1, 2]}, "one dimension"),
        ({"x": [1], "y": [None]}, "no row"),
        ({"joint": scipy.sparse.eye_array(100_000)}, "at most 1,024"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(FewbitsError, match=cause):
        bottleneck_curve(**arguments)
