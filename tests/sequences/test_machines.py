import math
from pathlib import Path

import numpy as np
import pytest

import fewbits
from fewbits import EpsilonMachine, FewbitsError, FewbitsWarning, sources

SAVED = Path(__file__).parent / "machine_v1.json"


@pytest.mark.parametrize(
    ("source", "states", "measures"),
    [
        (lambda n, rng: sources.iid(n, [0.5, 0.25, 0.25], rng=rng), 1, (1.5, 0, 0)),
        (sources.golden_mean, 2, (2 / 3, 0.918296, 0.251629)),
        (sources.even, 2, (2 / 3, 0.918296, 0.918296)),
        (sources.random_random_xor, 5, (2 / 3, 2.251629, 2.251629)),
        (sources.logistic_map, 1, (1, 0, 0)),
    ],
)
def test_known_processes(source, states, measures):
    machines = [fewbits.epsilon_machine(source(10**5, rng=seed)) for seed in range(20)]
    assert sum(len(machine.states) == states for machine in machines) >= 19
    found = [(m.entropy_rate, m.statistical_complexity, m.excess_entropy) for m in machines]
    assert np.median(found, axis=0) == pytest.approx(measures, abs=0.002)


@pytest.mark.parametrize("period", range(2, 9))
def test_cycles(period):
    words = np.random.default_rng(0).integers(2, size=(12, period))
    irregular = [w for w in words if len({tuple(np.roll(w, i)) for i in range(period)}) == period]
    for pattern in (period, [0] * (period - 1) + [1], *irregular):
        m = fewbits.epsilon_machine(sources.periodic(10**5, pattern))
        found = len(m.states), m.entropy_rate, m.statistical_complexity, m.excess_entropy
        assert found == pytest.approx((period, 0, math.log2(period), math.log2(period)))


def test_the_state_is_found_again_after_each_break():
    x = sources.random_random_xor(60_000, rng=0).reshape(-1, 60)[::2]
    machine = fewbits.epsilon_machine(x)
    assert (len(machine.states), machine.caveat) == (5, None)


def test_a_chain_over_many_labels_has_a_state_for_each():
    machine = fewbits.epsilon_machine(sources.sticky(100_000, 0.5, 60, rng=0))
    assert (len(machine.states), machine.caveat) == (60, None)
    assert machine.excess_entropy == pytest.approx(math.log2(60) - machine.entropy_rate, abs=0.01)


def test_a_label_that_appears_late_is_not_missed():
    x = np.append(sources.iid(150_000, rng=0), sources.iid(150_000, [0.49, 0.49, 0.02], rng=1))
    assert 2 in {each.symbol for each in fewbits.epsilon_machine(x).transitions}


@pytest.mark.parametrize(
    "x",
    [
        "abcab",
        np.bitwise_count(np.arange(20_000)) % 2,
        np.stack([sources.sticky(20_000, 0.9, 20, rng=seed) for seed in (0, 1)], axis=1).ravel(),
    ],
    ids=["short", "Thue-Morse", "interleaved"],
)
def test_it_says_when_the_data_support_no_machine(x):
    with pytest.warns(FewbitsWarning, match="do not support"):
        assert fewbits.epsilon_machine(x).caveat


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("stay", "states"), [(1 / 30, 1), (0.9, 30)])
def test_a_true_machine_of_many_labels_has_no_caveat(stay, states, seed):
    machine = fewbits.epsilon_machine(sources.sticky(20_000, stay, 30, rng=seed))
    assert (len(machine.states), machine.caveat) == (states, None)


def test_samples_obey_the_machine_and_json_is_lossless():
    labels = [("a", 1), "b"]
    machine = fewbits.epsilon_machine([labels[s] for s in sources.even(5000, rng=0)])
    restored = EpsilonMachine.from_json(machine.to_json())
    assert (restored.to_dict(), restored.transitions) == (machine.to_dict(), machine.transitions)
    text = "".join(str(labels.index(label)) for label in restored.sample(2000, rng=0))
    assert {len(ones) % 2 for ones in text.split("0")[1:-1]} == {0}


def test_a_stored_machine_opens():
    machine = EpsilonMachine.from_json(SAVED.read_text())
    found = machine.entropy_rate, machine.statistical_complexity, machine.excess_entropy
    assert found == pytest.approx((2 / 3, 0.918296, 0.251629), abs=1e-6)


@pytest.mark.parametrize(
    ("old", "new"),
    [('"version": 1', '"version": 2'), ("[0, 1]", "[0, 2]"), ("500", "-5"), ("}", "")],
)
def test_a_damaged_machine_is_refused(old, new):
    with pytest.raises(FewbitsError, match="not a saved machine"):
        EpsilonMachine.from_json(SAVED.read_text().replace(old, new))
