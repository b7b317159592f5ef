import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

import fewbits
from fewbits import FewbitsError, FewbitsWarning, gaussian_bottleneck, gaussian_curve, noisy_encoder
from naive import bottleneck as naive

# X ~ N(0, 1) and Y = X + N(0, 0.8²).
TASK = (1, 1.64, 1)


def covariances(seed, inputs=5, targets=3):
    mixing = np.random.default_rng(seed).normal(size=(inputs + targets, 12))
    joint = mixing @ mixing.T
    return joint[:inputs, :inputs], joint[inputs:, inputs:], joint[:inputs, inputs:]


@pytest.mark.parametrize(
    ("beta", "complexity", "relevance"),
    [
        (0.1, 1.3218, 0.4178),
        (0.3, 0.6468, 0.2922),
        (0.5, 0.2231, 0.1239),
        (0.6098, 0, 0),
        (2, 0, 0),
    ],
)
def test_reference_optima(beta, complexity, relevance):
    fit = gaussian_bottleneck(*TASK, beta, unit="nats")
    found = (fit.complexity, fit.relevance, fit.ceiling, *fit.critical_betas)
    assert found == pytest.approx((complexity, relevance, 0.4705, 0.6098), abs=5e-5)


def test_reference_noisy_encoders():
    found = noisy_encoder(*TASK, [0.1, 1, 10], unit="nats")
    assert found.complexity == pytest.approx([2.3076, 0.3466, 0.0050], abs=5e-5)
    assert found.relevance == pytest.approx([0.4628, 0.1818, 0.0030], abs=5e-5)
    assert noisy_encoder(*TASK, 1).to_dict()["complexity"] == pytest.approx(0.5)


@pytest.mark.parametrize(("rho", "nats"), [(0.3, 0.0472), (0.7, 0.3367), (0.95, 1.1640)])
def test_reference_bivariate_ceilings(rho, nats):
    assert gaussian_curve(1, 1, rho, unit="nats").ceiling == pytest.approx(nats, abs=5e-5)


@pytest.mark.parametrize(("size", "nats"), [(2, 0.2939), (3, 0.4133), (5, 0.5928), (25, 1.2922)])
def test_reference_dense_ceilings(size, nats):
    cross = np.full((size, size), 0.5)
    own = cross + np.eye(size) / 2
    assert gaussian_curve(own, own, cross, unit="nats").ceiling == pytest.approx(nats, abs=5e-5)


@pytest.mark.parametrize("seed", range(5))
def test_the_projection_has_the_stated_informations_and_nothing_passes_the_frontier(seed):
    blocks, rng = covariances(seed), np.random.default_rng(seed)
    for beta in (0.01, 0.3, 0.6):
        fit = gaussian_bottleneck(*blocks, beta)
        assert len(fit.projection) == (fit.critical_betas > beta).sum()
        point = naive.gaussian_point(*blocks, fit.projection)
        assert (fit.complexity, fit.relevance) == pytest.approx(point)
        assert fit.frontier(fit.complexity) == pytest.approx(fit.relevance)
        nudged = fit.projection + 0.02 * rng.normal(size=fit.projection.shape)
        complexity, relevance = naive.gaussian_point(*blocks, nudged)
        assert relevance < fit.frontier(complexity)
    noisy = noisy_encoder(*blocks, 0.7)
    point = naive.gaussian_point(*blocks, np.eye(5), 0.7)
    assert (noisy.complexity, noisy.relevance) == pytest.approx(point)


def test_the_default_grid_spans_the_curve():
    curve = gaussian_curve(*covariances(0))
    assert curve.relevance[0] >= 0.99 * curve.ceiling
    assert curve.complexity[-1] == pytest.approx(0, abs=1e-12)


def test_units_copies_and_constants_change_nothing():
    cov_x, cov_y, cov_xy = covariances(1)
    wider = np.vstack([np.diag([1e-9, 1, 1e9, 3, 1]), [1, 1, 0, 0, 0], np.zeros(5)])
    longer = np.vstack([np.eye(3), [2, 0, 0]])
    singular = wider @ cov_x @ wider.T, longer @ cov_y @ longer.T, wider @ cov_xy @ longer.T
    plain, fit = gaussian_bottleneck(cov_x, cov_y, cov_xy, 0.1), gaussian_bottleneck(*singular, 0.1)
    assert (fit.complexity, fit.relevance) == pytest.approx((plain.complexity, plain.relevance))
    assert abs(fit.projection @ wider) == pytest.approx(abs(plain.projection))


@pytest.mark.parametrize("blocks", [(1, 1, 0), (0, 1, 0), (1, 0, 0)])
def test_independence_keeps_nothing(blocks):
    fit = gaussian_bottleneck(*blocks, 0.1)
    assert (fit.complexity, fit.relevance, fit.frontier(1), len(fit.projection)) == (0, 0, 0, 0)
    assert noisy_encoder(*blocks, 1).relevance == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((1, 4, 2, 0.1), "infinite"),
        ((1, 1, 2, 0.1), "no joint distribution"),
        ((np.ones((2, 2)), 1, [0.5, -0.5], 0.1), "no joint distribution"),
        ((0, 1, 0.5, 0.1), "no joint distribution"),
        (([[1, 2], [2, 1]], 1, [0, 0], 0.1), "positive semi-definite"),
        (([[1, 0.5], [0, 1]], 1, [0, 0], 0.1), "symmetric"),
        ((np.eye(2), np.eye(3), np.zeros((3, 2)), 0.1), r"shape \(2, 3\)"),
        ((1, np.nan, 0, 0.1), "NaN"),
        ((*TASK, 0), "above 0"),
        ((*TASK, [0.1, 0.2]), "a finite number"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(FewbitsError, match=cause):
        gaussian_bottleneck(*arguments)


def test_the_transformer_works_in_a_pipeline():
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.normal(size=(20_000, 3)) + 5, columns=["a", "b", "c"]).assign(d=0.1)
    y = x.a + 0.8 * rng.normal(size=len(x))
    model = fewbits.GaussianBottleneck(0.1)
    pipeline = make_pipeline(clone(model), LinearRegression()).fit(x, y)
    assert pipeline.score(x, y) == pytest.approx(1 / 1.64, abs=0.02)
    assert model.fit_transform(x, y).shape == (len(x), 1)
    drawn = np.corrcoef(model.encode(x, rng=1)[:, 0], y)[0, 1]
    assert -np.log2(1 - drawn**2) / 2 == pytest.approx(model.result_.relevance, abs=0.01)
    with pytest.raises(FewbitsError, match="order"):
        model.transform(x[["b", "a", "c", "d"]])
    with pytest.raises(FewbitsError, match="not fitted"):
        clone(model).transform(x)
    with pytest.warns(FewbitsWarning, match="no direction"):
        model.set_params(beta=0.9).fit(x, y)


def test_few_samples_are_flagged():
    x, y = np.random.default_rng(0).normal(size=(2, 40, 5))
    with pytest.warns(FewbitsWarning, match="chance"):
        fewbits.sample_covariances(x, y)
    with pytest.raises(FewbitsError, match="more samples"):
        fewbits.sample_covariances(x[:8], y[:8])
