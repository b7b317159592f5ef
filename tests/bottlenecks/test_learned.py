import copy
import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_digits, make_classification
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import fewbits
from fewbits import BetaVAE, BottleneckClassifier, BottleneckRegressor, FewbitsError
from fewbits.bottleneck.network import Network
from naive import bottleneck as naive

SMALL = {"size": 2, "hidden": (16,), "epochs": 20}


@pytest.fixture(autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def test_the_layer_drops_into_a_network():
    torch.manual_seed(0)
    layer, inputs = fewbits.BottleneckLayer(3, 2), torch.randn(5, 4, 3)
    network = torch.nn.Sequential(layer, torch.nn.Linear(2, 1))
    assert not torch.equal(network(inputs), network(inputs))
    mean, spread = layer.linear(inputs).chunk(2, -1)
    code = torch.distributions.Normal(mean, torch.nn.functional.softplus(spread))
    divergence = torch.distributions.kl_divergence(code, torch.distributions.Normal(0, 1))
    assert layer.rate.item() == pytest.approx(divergence.sum().item() / 5, rel=1e-4)
    layer.rate.backward()
    assert layer.linear.weight.grad.abs().min() > 0
    assert torch.equal(copy.deepcopy(layer).eval()(inputs), mean)
    assert layer.to("meta")(inputs.to("meta")).device.type == "meta"


@pytest.mark.parametrize("beta", [0.1, 0.3, 0.5, 0.8])
def test_learned_points_meet_the_gaussian_frontier(beta):
    x, noise = np.random.default_rng(1).normal(size=(2, 25_000))
    y = x + 0.8 * noise
    model = BottleneckRegressor(beta, **SMALL, batch_size=250, holdout=0.8).fit(x, y)
    point, exact = model.evaluation_, fewbits.gaussian_bottleneck(1, 1.64, 1, beta)
    below = exact.frontier(point.rate) - point.relevance
    assert -3 * point.relevance_error < below < 0.03 / np.log(2)
    assert point.rate == pytest.approx(exact.complexity, abs=0.1)


def test_correlated_targets_meet_their_frontier_too():
    rng = np.random.default_rng(2)
    x, mixing = rng.normal(size=(25_000, 3)), np.array([[1, 1], [0, 0.5], [0, 0]])
    y = x @ mixing + rng.normal(size=(25_000, 2)) @ np.array([[0.8, 0.7], [0, 0.4]])
    model = BottleneckRegressor(0.2, **SMALL, batch_size=250, holdout=0.8).fit(x, y)
    point = model.evaluation_
    exact = fewbits.gaussian_bottleneck(*fewbits.sample_covariances(x, y), 0.2)
    below = exact.frontier(point.rate) - point.relevance
    assert -3 * point.relevance_error < below < 0.03 / np.log(2)
    assert model.predict(np.eye(3)) == pytest.approx(mixing, abs=0.3)


def test_relevance_is_a_lower_bound_for_a_target_that_is_not_gaussian():
    x = np.random.default_rng(0).choice([-1.0, 1.0], 2000)
    assert 0.9 < BottleneckRegressor(**SMALL).fit(x, x).evaluation_.relevance <= 1


def test_a_price_cuts_the_rate_on_digits_at_no_cost_in_accuracy():
    model = BottleneckClassifier(epochs=40)
    sweep = model.sweep(*load_digits(return_X_y=True), betas=[1e-6, 0.01])
    assert sweep.rate[1] <= sweep.rate[0] / 5
    assert sweep.score[0] > 0.96
    assert sweep.score[1] >= sweep.score[0] - 0.01
    assert 3 < sweep.relevance[1] < np.log2(10)


def test_the_default_training_does_not_overfit_noisy_labels():
    x, y = make_classification(600, 30, flip_y=0.3, random_state=0)
    assert BottleneckClassifier(hidden=(32,)).fit(x, y).evaluation_.distortion < 1


def test_the_classifier_is_repeatable_and_blind_to_names_and_units():
    x = np.random.default_rng(0).normal(size=(300, 2))
    y = np.where(x[:, 0] > 0, "up", "down")
    stream = torch.get_rng_state()
    model = BottleneckClassifier(**SMALL, batch_size=32).fit(x, y)
    assert torch.equal(stream, torch.get_rng_state())
    assert model.predict([[2, 0], [-2, 0]]).tolist() == ["up", "down"]
    other = pickle.loads(pickle.dumps(clone(model).fit(1024 * x, y == "down")))
    assert other.predict_proba(1024 * x)[:, ::-1] == pytest.approx(model.predict_proba(x))
    assert is_classifier(model)
    assert cross_val_score(model, x, y, cv=2).min() > 0.9
    shuffled = clone(model).fit(x, np.roll(y, 1)).evaluation_
    assert shuffled.relevance <= 2 * shuffled.relevance_error


@pytest.mark.parametrize("wild", [1, 60])
def test_a_wild_value_does_not_hide_its_column(wild):
    x = np.random.default_rng(0).normal(size=(600, 3))
    y = x[:, 0].copy()
    x[:wild, 0] = -9999
    for model, target in ((BottleneckClassifier, y > 0), (BottleneckRegressor, y)):
        fitted = model(**SMALL, batch_size=32, holdout=0).fit(x, target)
        assert fitted.score(x[wild:], target[wild:]) > 0.9
    assert BetaVAE(**SMALL).fit(x).predict(x).shape == x.shape
    for model in (BottleneckRegressor(**SMALL), fewbits.GaussianBottleneck(1e-6)):
        with pytest.warns(fewbits.FewbitsWarning, match="-9999 swamp the rest of column 0 of y"):
            model.fit(x[:, 1:], x[:, 0])


@pytest.mark.parametrize("likelihood", ["categorical", "bernoulli", "gaussian", "correlated"])
def test_contrasts_are_the_likelihoods_of_all_pairs(likelihood):
    torch.manual_seed(0)
    network = Network([2], [2, 3], likelihood, torch.Generator())
    network.spread = torch.nn.Parameter(torch.randn(3, 3) / 5)
    outputs, targets = torch.randn(6, 3), torch.rand(6, 3)
    gaps = network.contrasts(outputs, targets) - network.log_likelihood(outputs, targets[:, None])
    assert gaps.max() - gaps.min() < 1e-4


@pytest.mark.parametrize("model", [BottleneckRegressor(**SMALL), fewbits.GaussianBottleneck()])
def test_a_pipeline_can_ask_for_dataframes(model):
    values = np.random.default_rng(0).normal(size=(200, 3))
    x, y = pd.DataFrame(values[:, :2], range(7, 207), ["a", "b"]), values.sum(1)
    expected = clone(model).fit_transform(x, y)
    pipeline = make_pipeline(clone(model)).set_output(transform="pandas")
    found = clone(pipeline).fit_transform(x, y)
    assert (found.index.equals(x.index), found.columns[0]) == (True, "z0")
    assert np.array_equal(found, expected)
    assert pipeline.fit(x, y).feature_names_in_.tolist() == ["a", "b"]
    assert pipeline.set_output(transform="polars").transform(x).columns == list(found.columns)
    with config_context(transform_output="pandas"):
        assert clone(model).fit(x, y).encode(x).index.equals(x.index)


def test_the_recorder_cuts_a_measured_target_into_ranges():
    x, y = np.random.default_rng(0).normal(size=(2, 1000))
    recorder = fewbits.PlaneRecorder(torch.nn.Identity(), x[:, None], y, noise=0.3)
    recorder.record()
    assert recorder.result().ceiling == pytest.approx(np.log2(20))
    assert recorder.result().relevance.item() < 0.2


def test_a_vae_spends_its_rate_where_the_variance_is():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 1)) + 0.05 * rng.normal(size=(3000, 8)) + 10
    model = BetaVAE(**SMALL).fit(x)
    # Reverse water-filling: one direction of variance 8, coded down to the decoder's 1.
    assert model.evaluation_.rate == pytest.approx(np.log2(8) / 2, abs=0.15)
    assert model.evaluation_.relevance < model.evaluation_.rate + 0.1
    assert np.abs(model.predict(x) - x).mean() < 0.2


@pytest.mark.parametrize(
    ("model", "y", "cause"),
    [
        (BottleneckClassifier(), None, "labels y"),
        (BottleneckClassifier(), np.arange(50) / 7, "BottleneckRegressor"),
        (BottleneckClassifier(), [None, *[0] * 49], "missing"),
        (BottleneckClassifier(), [0, 1], "must match"),
        (BottleneckRegressor(), np.ones(50), "constant"),
        (BottleneckRegressor(beta=-1), np.arange(50), "beta"),
        (BetaVAE(likelihood="bernoulli"), None, "from 0 to 1"),
        (BetaVAE(device="abacus"), None, "device"),
        (BetaVAE(learning_rate=1e12, epochs=5), None, "diverged"),
    ],
)
def test_bad_input_names_its_cause(model, y, cause):
    with pytest.raises(FewbitsError, match=cause):
        model.fit(np.arange(100).reshape(50, 2), y)


@pytest.mark.parametrize("noise", [0.05, 0.5, 3])
def test_the_recorder_brackets_the_true_informations(noise):
    x = np.random.default_rng(0).normal(size=600)
    labels = (x > 0.3).astype(int)
    recorder = fewbits.PlaneRecorder(torch.nn.Identity(), x[:, None], labels, noise=noise)
    recorder.record()
    path = recorder.result()
    complexity, relevance = naive.mixture_information(x, labels, noise)
    assert path.complexity_bounds[0, 0, 0] <= complexity <= path.complexity_bounds[0, 0, 1]
    assert path.relevance_bounds[0, 0, 0] <= relevance <= path.relevance_bounds[0, 0, 1]
    assert (path.complexity.item(), path.relevance.item()) == pytest.approx(
        (complexity, relevance), abs=0.1
    )


def test_recording_sees_each_call_and_leaves_the_module_alone():
    shared = torch.nn.ReLU(inplace=True)
    norm = torch.nn.BatchNorm1d(1)
    network = torch.nn.Sequential(norm, shared, torch.nn.Dropout().eval(), shared)
    x = np.array([[-20.0], [-10], [10], [20]])
    recorder = fewbits.PlaneRecorder(network, x, list("aabb"), noise=0.1)
    stream = torch.get_rng_state()
    recorder.record(7)
    path = recorder.result()
    assert (path.layers, path.steps.tolist()) == (("0", "1", "2", "1 #2"), [7])
    assert path.complexity[0] == pytest.approx([2, 1.5, 1.5, 1.5])
    assert path.relevance[0] == pytest.approx([1, 1, 1, 1])
    assert [layer.training for layer in network] == [True, True, False, True]
    assert (norm.num_batches_tracked, len(norm._forward_hooks)) == (0, 0)
    assert torch.equal(stream, torch.get_rng_state())
    with pytest.raises(FewbitsError, match="a layer must be one of"):
        fewbits.PlaneRecorder(network, x, list("aabb"), noise=0.1, layers=["head"])
