import itertools

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from fewbits.coding import coder
from fewbits.core.jit import kernel
from fewbits.learning import logistic, ridge
from fewbits.learning.blockwise import label_bits, schedule
from fewbits.learning.designs import design
from fewbits.learning.products import back_project, project
from naive.label_codes import distributions


class Fixed:
    variants = 1

    def __init__(self, forecasts):
        self.forecasts = forecasts

    def fit(self, labels, best, last):
        return [0]

    def forecast(self, variant, rows):
        return np.log(self.forecasts[rows].T)


def dense(features):
    return features.values * features.scales[:, None].astype(float)


@kernel
def code(state, symbol, cumulative):
    return coder.code_symbol(state, symbol, cumulative)


def test_the_length_is_what_the_coder_writes_and_reads_back():
    random = np.random.default_rng(0)
    forecasts = random.dirichlet([0.5] * 3, 300)
    labels = np.array([random.choice(3, p=row) for row in forecasts])
    plan = schedule(np.arange(300), None, 4, 0)
    bits = label_bits(Fixed(forecasts), labels, 3, plan)
    chances = list(distributions(forecasts, labels, 3, plan.ends))
    assert bits == pytest.approx(-np.log2(np.array(chances)[np.arange(300), labels]), abs=1e-5)

    encoder = coder.encoder(1000)
    for label, row in zip(labels, chances, strict=True):
        code(encoder, label, np.append(0, row.cumsum()))
    stream = coder.finish(encoder)
    assert 0 <= 8 * len(stream) - bits.sum() <= 16
    decoder = coder.decoder(stream)
    assert [code(decoder, 0, np.append(0, row.cumsum())) for row in chances] == list(labels)


@pytest.mark.parametrize("groups", [None, np.array([0, 0, 1, 2, 2, 2, 3])])
def test_the_probes_code_meets_krafts_equality(groups):
    inputs = design(np.random.default_rng(1).normal(size=(7, 2)))
    plan = schedule(inputs.rows, groups, 1, 0)
    assert len(plan.ends) > 1
    lengths = [
        label_bits(logistic.LinearProbe(inputs, plan.order, 2), np.array(labels), 2, plan).sum()
        for labels in itertools.product((0, 1), repeat=7)
    ]
    assert np.exp2(-np.array(lengths)).sum() == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_no_group_straddles_a_block(seed):
    groups = np.random.default_rng(seed).geometric(0.2, 200)
    plan = schedule(np.arange(200), groups, 4, seed)
    blocks = [set(block) for block in np.split(groups[plan.order], plan.ends[:-1])]
    assert sorted(plan.order) == list(range(200))
    assert len(blocks) > 1
    assert sum(map(len, blocks)) == len(set(groups)) == plan.opens.sum()


@pytest.mark.parametrize(("count", "classes"), [(1, 1), (4, 2), (7, 3), (37, 11)])
def test_products_match_numpy(count, classes):
    random = np.random.default_rng(count)
    inputs = design(random.standard_t(2, (40, 45))).features
    features = dense(inputs)
    weights = random.standard_normal((classes, 48), np.float32)
    rows = random.permutation(40)[:count]
    # A class along a row, and errors of one sign, make the largest sums.
    weights[0] = features[rows[0]]
    scores, sums = np.empty((classes, count), np.float32), weights.copy()
    project(weights, inputs, rows, scores)
    back_project(abs(scores), inputs, rows, sums)
    assert scores == pytest.approx(weights @ features[rows].T, abs=0.01)
    expected = weights + abs(scores) @ features[rows]
    assert sums == pytest.approx(expected, abs=2e-4 * abs(expected).max())


def test_the_fit_reaches_scikit_learns_optimum(monkeypatch):
    monkeypatch.setattr(ridge, "TOLERANCE", 1e-9)
    random = np.random.default_rng(2)
    labels = random.integers(3, size=400)
    matrix = (random.normal(size=(400, 70)) + np.eye(70)[labels]) @ random.normal(size=(70, 70))
    inputs = design(matrix)
    start = np.zeros((3, inputs.features.values.shape[1]), np.float32)
    weights = ridge.fit_ridge(inputs, np.arange(400), labels, start[:, :1], 5.0, start)
    peer = LogisticRegression(C=1 / 5, fit_intercept=False, tol=1e-10, max_iter=2000)
    assert weights == pytest.approx(peer.fit(dense(inputs.features), labels).coef_, abs=5e-3)
