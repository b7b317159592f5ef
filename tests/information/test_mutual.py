import itertools
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

from fewbits import FewbitsError, FewbitsWarning, gaussian_information
from fewbits import mutual_information as mi
from fewbits.experiments.claims import beyond_normal
from fewbits.experiments.runner import run_experiment
from fewbits.views.html import fragment
from naive import bottleneck

pytestmark = pytest.mark.filterwarnings("error::fewbits.FewbitsWarning")

KINDS = {
    "continuous": lambda v: v,
    "rounded": lambda v: v.round(1),
    "whole": np.round,
    "zero-inflated": lambda v: np.maximum(v, 0.5) - 0.5,
    "boolean": lambda v: v > 0.3,
    "labels": lambda v: np.digitize(v, [-1, 0, 0.5]).astype(str),
    "many labels": lambda v: (v * 40).astype(int).astype(str),
}
PAIRS = list(itertools.combinations_with_replacement(KINDS, 2))


def gaussian(rho, n=2000, seed=0):
    x, noise = np.random.default_rng(seed).normal(size=(2, n))
    return x, rho * x + math.sqrt(1 - rho**2) * noise


def entropy(labels):
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    return -shares @ np.log2(shares)


@pytest.mark.parametrize(("rho", "nats"), [(0, 0), (0.3, 0.0472), (-0.7, 0.3367), (0.95, 1.1640)])
def test_gaussians(rho, nats):
    assert gaussian_information(rho, unit="nats") == pytest.approx(nats, abs=5e-5)
    assert gaussian_information([[4, 6 * rho], [6 * rho, 9]]) == pytest.approx(
        gaussian_information(rho)
    )
    for method in ("auto", "gaussian", "copula", "ksg"):
        found = mi(*gaussian(rho, 20_000), method=method, unit="nats")
        assert found == pytest.approx(nats, abs=0.02)


def test_reference_tasks_have_their_published_values():
    truths = {task.name: round(task.truth, 4) for task in beyond_normal.tasks()}
    assert len(truths) == 33
    assert [truths[f"Dense {d} × {d}"] for d in (2, 3, 5)] == [0.2939, 0.4133, 0.5928]
    assert [truths[f"Student {d} × {d}, ν = {d}"] for d in (1, 2, 3)] == [0.2242, 0.1931, 0.1787]
    assert [truths[f"Uniform plus noise of {w}"] for w in (0.1, 0.75)] == [1.7094, 0.3333]


def test_beyond_normal_error_is_below_plain_ksg():
    tasks = beyond_normal.tasks()
    found = np.array([beyond_normal.estimates(10_000, (7, i)) for i in range(len(tasks))])
    auto, plain = np.abs(found.T[:2] - [task.truth for task in tasks]).mean(axis=1)
    assert auto < 0.8 * plain


@pytest.mark.parametrize("name", ["gaussian-information", "beyond-normal"])
def test_experiments(name):
    outcome = run_experiment(name, quick=True)
    assert outcome.verdict != "FALSIFIED"
    assert all(check.comparison.verdict == "CONFIRMED" for check in outcome.checks if check.control)
    assert "truth" in fragment(outcome)


def test_ksg_matches_scikit_learn():
    x, y = gaussian(0.6)
    x, classes = np.exp(x) * 1000, np.digitize(y, [-1, 1])
    for k in (3, 7):
        theirs = mutual_info_regression(x[:, None], y, n_neighbors=k, random_state=0)
        assert mi(x, y, method="ksg", k=k, unit="nats") == pytest.approx(theirs[0], abs=1e-9)
    theirs = mutual_info_classif(x[:, None], classes, random_state=0)
    ours = mi(x, classes, method="ksg", categorical="y", unit="nats")
    assert ours == pytest.approx(theirs[0], abs=1e-9)


@pytest.mark.parametrize(("first", "second"), PAIRS)
@pytest.mark.parametrize("rho", [0.15, 0.8])
def test_symmetric_repeatable_and_bounded(first, second, rho):
    x, y = gaussian(rho)
    x, y = KINDS[first](x), KINDS[second](y)
    found = mi(x, y)
    assert found == mi(x, y) == mi(y, x)
    assert found == pytest.approx(mi(x[::-1], y[::-1]), abs=1e-9)
    assert 0 <= found <= min(entropy(x), entropy(y), gaussian_information(rho) + 0.05)
    assert found > 0.2 or rho < 0.5 or first == "many labels"


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_ties_and_labels_do_not_inflate_noise(first, second):
    samples = (gaussian(0, seed=seed) for seed in range(10))
    assert np.mean([mi(KINDS[first](x), KINDS[second](y)) for x, y in samples]) < 0.005


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("constant", [1.5, "a", True])
def test_a_constant_gives_exactly_zero(kind, constant):
    x, z = gaussian(0.5, 200)
    assert mi(KINDS[kind](x), [constant] * 200) == mi([constant] * 200, KINDS[kind](x), z) == 0


@pytest.mark.parametrize("kind", list(KINDS)[:4])
@pytest.mark.parametrize("rho", [0.1, 0.7])
def test_only_the_order_of_numbers_matters(kind, rho):
    x, y = gaussian(rho, 2001)
    x, z = KINDS[kind](x), np.sin(y * 3)
    ranks = np.unique(x, return_inverse=True)[1]
    changes = [x * 1e-9, x + 1000, -np.exp(x), x**3, x.astype(np.float32), ranks, x[:, None]]
    for changed in [*changes, x.tolist(), x[:, None].tolist(), pd.DataFrame({"x": x})]:
        assert mi(changed, y) == pytest.approx(mi(x, y), abs=1e-6)
    assert mi(-x, y, z) == pytest.approx(mi(x, y, z), abs=1e-6)
    assert mi(np.c_[-x, z], y) == pytest.approx(mi(np.c_[z, x], y), abs=1e-6)


def test_two_values_are_the_same_in_any_dtype():
    x, y = gaussian(0.5, 500)
    assert mi(x, y > 0) == mi(x, (y > 0) * 1) == mi(x, np.where(y > 0, "yes", "no"))


@pytest.mark.parametrize("outlier", [999999, np.inf])
def test_an_outlier_barely_moves_it(outlier):
    x, y = gaussian(0.7)
    assert mi(np.append(outlier, x[1:]), y) == pytest.approx(mi(x, y), abs=0.01)


@pytest.mark.parametrize(
    ("kind", "method"),
    [
        ("continuous", "auto"),
        ("zero-inflated", "auto"),
        ("continuous", "copula"),
        ("continuous", "ksg"),
    ],
)
def test_a_continuous_variable_with_itself_is_saturated(kind, method):
    x = KINDS[kind](gaussian(0)[0])
    with pytest.warns(FewbitsWarning, match="saturated"):
        assert 2 < mi(x, x, method=method) < math.log2(len(x) + 1)


@pytest.mark.parametrize("method", ["auto", "discrete"])
@pytest.mark.parametrize("kind", ["whole", "labels"])
def test_a_discrete_variable_with_itself_is_its_entropy(kind, method):
    x = KINDS[kind](gaussian(0)[0])
    assert mi(x, x, method=method) == pytest.approx(entropy(x), abs=0.01)
    assert mi("aabb", "xxyy", method=method) == pytest.approx(1)
    assert mi(np.arange(len(x)).astype(str), x, method=method) == 0


def test_a_weak_dependence_is_not_lost_in_noise():
    x, y = gaussian(0.12, 10_000)
    assert mi(x, y) == pytest.approx(gaussian_information(0.12), abs=0.004)
    assert mi(x, y > 0) == pytest.approx(0.0066, abs=0.004)


def test_a_few_odd_rows_do_not_pass_for_a_correlation():
    rng = np.random.default_rng(0)
    x, y, shock = rng.normal(size=(3, 4000))
    shock *= rng.random(4000) < 0.01
    wobble = rng.normal(size=(2, 4000)) / 1000
    assert mi(np.c_[x, x + shock + wobble[0]], np.c_[y, y + shock + wobble[1]]) < 0.15


@pytest.mark.parametrize("method", ["auto", "ksg", "gaussian", "copula"])
def test_conditioning(method):
    a, b, c = np.random.default_rng(0).normal(size=(3, 5000))
    assert mi(a + c, b + c, c, method=method) < 0.03
    assert mi(a, b, a + b + c, method=method) == pytest.approx(gaussian_information(0.5), abs=0.04)
    assert mi(a, a + b, a, method=method) < 0.01


def test_mixed_columns_and_xor():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 3000))
    xor = (a > 0) ^ (b > 0)
    assert mi(a > 0, xor) < 0.005
    assert mi(a > 0, xor, b > 0) == pytest.approx(1, abs=0.01)
    assert mi({"a": a > 0, "b": b, "noise": noise}, xor) == pytest.approx(1, abs=0.1)


def test_numbers_can_be_declared_labels():
    x, y = gaussian(0.9)
    ids = x.argsort().argsort()
    assert mi(ids, y) > 1
    assert mi(ids, y, categorical="x") == mi({"id": ids}, y, categorical=["id"]) == 0


def test_rows_with_a_missing_value_are_left_out():
    x, y = gaussian(0.7)
    with pytest.warns(FewbitsWarning, match="left out 1 row"):
        assert mi([None, *x[1:]], y) == mi(x[1:], y[1:])


def test_a_large_tied_sample_on_any_executor():
    x, y = gaussian(0.7, 300_000)
    x = KINDS["zero-inflated"](x)
    with ThreadPoolExecutor(3) as pool:
        assert 0.2 < mi(x, y.round(), executor=pool) == mi(x, y.round()) < 0.49


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: mi([1, 2, 3], [1, 2]), "same number of rows"),
        (lambda: mi([], []), "at least 2"),
        (lambda: mi({}, [1, 2]), "at least one column"),
        (lambda: mi([[1, 2], [3]], [1, 2]), "same number of values"),
        (lambda: mi([1, 2], [1, 2], method="best"), "method must be"),
        (lambda: mi([1, 2], [1, 2], k=2), "from 1 to 1"),
        (lambda: mi([1, 2], [1, 2], k=1, method="copula"), "k is for"),
        (lambda: mi([1, 2], [1, 2], categorical="z"), "categorical"),
        (lambda: mi("abc", [1, 2, 3], method="gaussian"), "needs numbers"),
        (lambda: mi([1, np.inf], [1, 2], method="ksg"), "finite"),
        (lambda: gaussian_information(1.1), "between"),
        (lambda: gaussian_information([[1, 2], [2, 1]]), "semidefinite"),
        (lambda: gaussian_information(np.eye(3)), "split="),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(FewbitsError, match=cause):
        call()


def test_rows_as_tuples_are_a_matrix():
    x, other, noise = np.random.default_rng(0).normal(size=(3, 500))
    expected = mi(np.c_[x, other], x + noise)
    assert mi(list(zip(x, other, strict=True)), x + noise) == expected > 0.3


def test_a_tensor_in_a_graph_is_its_numbers():
    torch = pytest.importorskip("torch")
    x = torch.linspace(-1, 1, 200, requires_grad=True).bfloat16()
    assert mi(x, x > 0) == mi(x.tolist(), (x > 0).tolist()) > 0.9


def test_an_index_in_another_order_is_reported():
    x = pd.Series(np.arange(100) % 2)
    with pytest.warns(FewbitsWarning, match="by position"):
        mi(x, x.sort_values())
    assert mi(x, x.set_axis(x.index + 50)) == pytest.approx(1)


@pytest.mark.parametrize(("columns", "classes"), [(5, 2), (60, 2), (60, 6)])
def test_classes_are_seen_among_many_columns(columns, classes):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(3000, columns)), rng.integers(classes, size=3000)
    assert mi(x, y, categorical="y") < 0.02
    line = np.linspace(-8, 20, 5000)
    density = np.exp(-((line - 2 * np.arange(classes)[:, None]) ** 2) / 2)
    truth = bottleneck.information(density)
    shifted = x + 2 * y[:, None] / columns**0.5
    assert mi(shifted, y, categorical="y") == pytest.approx(truth, abs=0.06)


def test_work_past_the_limits_is_refused(monkeypatch):
    with pytest.raises(FewbitsError, match="in batches"):
        mi(scipy.sparse.eye_array(10**5), np.arange(10**5))
    monkeypatch.setattr("fewbits.information.mutual.MOST_COMPARISONS", 12 * 50**2)
    with pytest.raises(FewbitsError, match="at most 50 rows"):
        mi(np.eye(60, 11), np.arange(60))
