import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

import fewbits
from fewbits import FewbitsError, FewbitsWarning, sources
from naive import sequences as naive
from naive.strategies import gappy

pytestmark = pytest.mark.filterwarnings("ignore:blocks of")

distributions = st.integers(0, 10**6).map(
    lambda seed: np.random.default_rng(seed).dirichlet(np.full(12, 0.4), 2)
)


def test_closed_forms():
    shares = [pd.Series(list(x)).value_counts(normalize=True) for x in ("aaab", "abbb")]
    assert fewbits.kl_divergence(*shares) == pytest.approx(math.log2(3) / 2)
    assert fewbits.surprisal([0.25, 1, 0]).tolist() == [2, 0, math.inf]
    assert fewbits.entropy(probabilities=[0.5, 0.25, 0.25, 0]) == 1.5
    assert fewbits.entropy("aabb", unit="nats") == pytest.approx(math.log(2))
    assert fewbits.cross_entropy({"a": 1}, {"b": 0.75, "a": 0.25}) == 2
    assert fewbits.kl_divergence("ab", "abbb", samples=True) == pytest.approx(1 - math.log2(3) / 2)
    assert fewbits.kl_divergence([0.5, 0.5], [1, 0]) == math.inf


@given(distributions)
def test_information_inequalities(pair):
    p, q = pair

    def entropy(chances):
        return fewbits.entropy(probabilities=chances)

    assert 0 <= entropy(p) <= min(fewbits.cross_entropy(p, q), math.log2(12))
    assert entropy((p + q) / 2) >= (entropy(p) + entropy(q)) / 2
    joint, other = p.reshape(3, 4), q.reshape(3, 4)
    margins = entropy(joint.sum(0)), entropy(joint.sum(1))
    assert max(margins) <= entropy(joint) <= sum(margins)
    assert fewbits.kl_divergence(joint.sum(0), other.sum(0)) <= fewbits.kl_divergence(p, q)
    assert fewbits.kl_divergence(p, q, unit="nats") >= np.abs(p - q).sum() ** 2 / 2


def test_corrections_match_their_formulas():
    def nats(method):
        return fewbits.entropy("aaabbc", method=method, unit="nats")

    assert nats("miller-madow") == pytest.approx(nats("plugin") + 2 / 12)
    one = -np.euler_gamma - math.log(2)  # G(1); G(2) = G(3) = G(1) + 2
    assert nats("grassberger") == pytest.approx(math.log(6) - (one + 5 * (one + 2)) / 6)
    shrunk = np.array([3, 2, 1]) / 6 * 5 / 6
    assert nats("chao-shen") == pytest.approx(
        sum(-shrunk * np.log(shrunk) / (1 - (1 - shrunk) ** 6))
    )


def test_nsb_matches_sampling_from_its_posterior():
    counts, rng = np.array([4, 2, 1, 1, 0, 0]), np.random.default_rng(0)
    grid = np.geomspace(1e-4, 1e5, 4000)
    expected = special.digamma(6 * grid + 1) - special.digamma(grid + 1)
    alphas = np.interp(rng.uniform(0, math.log(6), 200_000), expected, grid)[:, None]
    evidence = special.gammaln(6 * alphas[:, 0]) - special.gammaln(6 * alphas[:, 0] + 8)
    weights = np.exp(evidence + (special.gammaln(counts + alphas) - special.gammaln(alphas)).sum(1))
    draws = rng.gamma(counts + alphas)
    entropies = special.entr(draws / draws.sum(1, keepdims=True)).sum(1)
    found = fewbits.nsb_entropy("aaaabbcd", size=6, unit="nats")
    assert found.value == pytest.approx(np.average(entropies, weights=weights), abs=0.003)
    assert found.std**2 == pytest.approx(np.cov(entropies, aweights=weights), rel=0.03)


@pytest.mark.parametrize("method", ["miller-madow", "grassberger", "chao-shen", "nsb"])
def test_corrections_beat_the_plugin_on_few_samples_and_meet_it_on_many(method):
    def error(n, method):
        x = sources.iid(n, 256, rng=0)
        return abs(fewbits.entropy(x, method=method, alphabet=range(256)) - 8)

    assert error(200, method) < error(200, "plugin")
    assert error(10**6, method) < 0.001


@pytest.mark.parametrize(
    ("name", "expected"),
    [("cycle3_150", [1.5850, 0.7924, 0.5283]), ("iid4_500", [1.9986, 1.9911, 1.9678, 1.8930])],
)
def test_block_entropy_reference_values(worked, name, expected):
    curve = fewbits.entropy_curve(worked[name], len(expected))
    assert curve.per_symbol == pytest.approx(expected, abs=5e-5)
    assert curve.differences.cumsum() == pytest.approx(curve.entropies)


@given(gappy(longest=80), st.sampled_from([1, 2, 5, 12]))
def test_block_entropy_counts_blocks_within_runs(x, length):
    if blocks := naive.blocks(x, length):
        assert fewbits.block_entropy(x, length) == pytest.approx(naive.entropy(blocks))
    else:
        with pytest.raises(FewbitsError, match="without a break"):
            fewbits.block_entropy(x, length)


def test_raw_arrays_give_the_same_as_lists():
    x = 3 * sources.sticky(5000, rng=0) - 7
    assert fewbits.block_entropy(x, 3) == pytest.approx(fewbits.block_entropy(x.tolist(), 3))
    expected = naive.transfer_entropy([x[::-1].tolist()], [x.tolist()], 2, 3)
    assert fewbits.transfer_entropy(x[::-1].copy(), x, history=2, lag=3) == pytest.approx(expected)


def test_long_blocks_work_and_warn():
    with pytest.warns(FewbitsWarning, match="undersampled"):
        assert fewbits.block_entropy(sources.iid(100, 4, rng=0), 40) == pytest.approx(math.log2(61))


@pytest.mark.parametrize("gaps", [0, 0.03])
@pytest.mark.parametrize(("history", "lag"), [(0, 1), (1, 1), (2, 4), (17, 2)])
@pytest.mark.parametrize("shape", [(1, 900), (3, 300)])
def test_transfer_entropy_equals_the_oracle(gaps, history, lag, shape):
    rng = np.random.default_rng(0)
    pair = np.where(rng.random((2, *shape)) < gaps, None, rng.random((2, *shape)) < 0.1)
    expected = naive.transfer_entropy(*pair.tolist(), history, lag)
    for source, target in (pair.tolist(), pair.astype(float)):
        found = fewbits.transfer_entropy(source, target, history=history, lag=lag)
        assert found == pytest.approx(expected)


def test_transfer_is_significant_only_where_it_is_real():
    def p_value(source, target):
        return fewbits.transfer_test(source, target, lag=2, surrogates=39).p_value

    chains = [sources.sticky(300, 0.9, rng=seed) for seed in range(41)]
    assert p_value(chains[0], np.roll(chains[0], 2)) <= 0.05
    assert sum(p_value(chains[0], other) <= 0.05 for other in chains[1:]) <= 5


@pytest.mark.parametrize(
    "call",
    [
        lambda: fewbits.entropy(),
        lambda: fewbits.surprisal("a"),
        lambda: fewbits.kl_divergence([1.5, -0.5], [0.5, 0.5]),
        lambda: fewbits.kl_divergence([np.nan, 1], [0.5, 0.5]),
        lambda: fewbits.kl_divergence({"a": 1}, {"a": 1, "b": 1}),
        lambda: fewbits.kt_bits([1, 2], alpha="1"),
        lambda: fewbits.holdout_code("abab", split=None),
        lambda: fewbits.entropy(probabilities=[1, 1]),
        lambda: fewbits.entropy("ab", unit="bans"),
        lambda: fewbits.transfer_entropy("abab", "aba"),
        lambda: fewbits.transfer_entropy("abab", "abab", lag=9),
        lambda: fewbits.block_entropy("ab", 0),
    ],
)
def test_bad_input(call):
    with pytest.raises(FewbitsError):
        call()


@pytest.mark.parametrize("late", [-1, 2, 2**32, 10**4])
@pytest.mark.parametrize("length", [1, 3, 6, 7])
def test_a_label_that_appears_late_in_an_array_is_counted(late, length):
    x = np.append(sources.iid(6000, rng=0).astype(np.int64), [late, 0, 1])
    assert fewbits.block_entropy(x, length) == pytest.approx(
        naive.entropy(naive.blocks([x], length))
    )
    expected = naive.transfer_entropy([x.tolist()], [x[::-1].tolist()], length, 1)
    assert fewbits.transfer_entropy(x, x[::-1].copy(), history=length) == pytest.approx(expected)


@pytest.mark.parametrize("chances", [[0.5, 0.25, 0.25], {"a": 0.5, "b": 0.5}])
def test_a_distribution_given_as_samples_is_pointed_to_its_keyword(chances):
    with pytest.raises(FewbitsError, match="probabilities="):
        fewbits.entropy(chances)


@pytest.mark.parametrize("labels", [(-3, 0, 5), (0, 10**5, 7), (-(2**63), 0, 2**63 - 1)])
def test_samples_in_arrays_are_matched_by_label(labels):
    p, q = np.repeat(labels[1:], [30, 10]), np.repeat(labels, [20, 20, 40])
    expected = 0.75 * math.log2(3) - 0.25
    for pair in ((p, q), (p.tolist(), q), (p, q.tolist())):
        assert fewbits.kl_divergence(*pair, samples=True) == pytest.approx(expected)
    assert fewbits.cross_entropy(q, p, samples=True) == math.inf
    assert fewbits.entropy(q) == pytest.approx(1.5)
