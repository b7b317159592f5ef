import itertools

import numpy as np
import pytest

import fewbits
from fewbits import sources

RUNS = 30


def chain(table):
    """A Markov source and its exact rate."""
    rows = np.reshape(table, (-1, len(table)))
    moves = np.zeros((len(rows), len(rows)))
    for state, symbol in np.ndindex(rows.shape):
        moves[state, (state * len(table) + symbol) % len(rows)] += rows[state, symbol]
    stationary = np.linalg.matrix_power(moves, 1024)[0]
    rate = stationary @ [fewbits.entropy(probabilities=row) for row in rows]
    return lambda n, rng: sources.markov(n, table, rng=rng), rate


FINITE = {
    "coin": chain([0.5, 0.5]),
    "cycle": (lambda n, rng: sources.periodic(n, 5), 0),
    "sticky": chain(0.7 * np.eye(4) + 0.075),
    "order 2": chain(np.random.default_rng(0).dirichlet(np.ones(4), (4, 4))),
    "golden mean": (sources.golden_mean, 2 / 3),
    "logistic": (sources.logistic_map, 1),
}
ALL = FINITE | {"even": (sources.even, 2 / 3), "xor": (sources.random_random_xor, 2 / 3)}


@pytest.mark.parametrize(
    ("name", "n"), [*itertools.product(FINITE, [1000, 10_000]), ("even", 1000), ("xor", 3000)]
)
def test_the_interval_covers_the_truth(name, n):
    source, truth = ALL[name]
    intervals = np.array([fewbits.entropy_rate(source(n, rng=s)).interval for s in range(RUNS)])
    assert ((intervals[:, 0] <= truth) & (truth <= intervals[:, 1])).mean() >= 0.9
    assert np.diff(intervals).mean() < 10 / np.sqrt(n)


@pytest.mark.parametrize("n", [1000, 10_000])
def test_it_beats_every_plugin_and_lempel_ziv(n):
    errors = []
    for source, truth in ALL.values():
        for x in (source(n, rng=seed) for seed in range(4)):
            curve = fewbits.entropy_curve(x, 12)
            rivals = [fewbits.lempel_ziv_rate(x), *curve.per_symbol, *curve.differences]
            errors.append(np.abs(np.array([fewbits.entropy_rate(x).value, *rivals]) - truth))
    ours, *others = np.log(np.maximum(errors, 0.001)).mean(axis=0)
    assert ours < min(others)


def test_hidden_states_set_the_rate_where_they_code_shorter():
    x = sources.random_random_xor(10_000, rng=0)
    for rate in (fewbits.entropy_rate(x), fewbits.analyze(x).entropy_rate):
        assert rate.value == pytest.approx(2 / 3, abs=0.002)


@pytest.mark.parametrize(("n", "size"), [(100, 50), (300, 256), (2000, 1000)])
def test_undersampled_alphabets_are_covered(n, size):
    rates = [fewbits.entropy_rate(sources.iid(n, size, rng=seed)) for seed in range(15)]
    assert sum(rate.interval[0] <= np.log2(size) <= rate.interval[1] for rate in rates) >= 14
    assert np.mean([rate.value for rate in rates]) == pytest.approx(np.log2(size), abs=0.2)


@pytest.mark.parametrize("length", [2, 5, 20])
def test_the_openings_of_short_sequences_do_not_raise_the_rate(length):
    chains = sources.sticky(20_000, 0.8, 2, rng=1).reshape(-1, length)
    rate, truth = fewbits.entropy_rate(list(chains)), fewbits.entropy(probabilities=[0.9, 0.1])
    assert rate.interval[0] < truth < rate.interval[1] < rate.interval[0] + 0.1
