import numpy as np
import pytest
from hypothesis import given

import fewbits
from fewbits import FewbitsWarning, sources
from fewbits.sequences.markov import first_limit
from naive.strategies import gappy


def test_an_order_two_chain(worked):
    found = fewbits.analyze(worked["order2_train"], prove=True)
    bits = [code.bits for code in found.codes]
    assert (found.order, found.tree.map_depth, bits) == (2, 2, sorted(bits))
    assert "Uniform" in [code.name for code in found.codes]
    assert [proof.agrees for proof in found.proofs] == [True] * 3
    assert found.control.p_value < 0.01
    assert "memory of 2 symbols" in found.conclusion


def test_noise(worked):
    found = fewbits.analyze(worked["iid4_500"])
    assert (found.order, found.contexts, found.codes[0].name) == (0, (), "Uniform")
    assert found.control.p_value > 0.05 and found.conclusion.startswith("No memory")


def test_memory_that_no_model_can_pay_for_is_still_reported():
    rng = np.random.default_rng(0)
    words = rng.zipf(1.3, 6000) % 2000
    words[1::6] = words[::6] + 1
    found = fewbits.analyze(words)
    assert found.order == 0 and found.conclusion.startswith("There is memory")
    assert fewbits.analyze(rng.permutation(words)).conclusion.startswith("No memory")


def test_pooling_unlike_animals_is_seen_through():
    animals = [
        sources.iid(2000, [p, 1 - p], rng=i) for i, p in enumerate(np.linspace(0.1, 0.9, 12))
    ]
    assert fewbits.select_order(animals).order >= 4
    found = fewbits.analyze(animals, prove=True)
    assert (found.order, found.per_sequence, found.codes[0].per_sequence) == (0, True, True)
    assert all(proof.agrees for proof in found.proofs)
    assert "differ" in found.conclusion


@pytest.mark.filterwarnings("ignore::fewbits.FewbitsWarning")
@given(gappy())
def test_every_listed_code_is_real(x):
    for code in fewbits.analyze(x).codes:
        assert code.model_bits >= 0 <= code.data_bits
        assert abs(fewbits.prove(code, x).written_bits - code.bits) <= 16


@pytest.mark.parametrize("x", ["a", "a" * 1000, [["a"], [], [None, "a"]]])
def test_one_label_is_free(x):
    found = fewbits.analyze(x, prove=True)
    assert (found.order, found.codes[0].bits, found.entropy_rate.interval) == (0, 0, (0, 0))


def test_a_winner_at_the_limit_is_pursued_or_reported():
    x = ("0" * 30 + "1") * 200
    assert fewbits.analyze(x).order == 30
    with pytest.warns(FewbitsWarning, match="limit"):
        fewbits.analyze("0001" * 200, depth=3)


def test_relabelling_changes_no_figure(worked):
    x = worked["sticky70"]
    one, other = (fewbits.analyze(each) for each in (x, x.translate(str.maketrans("0123", "zaqb"))))
    assert one.entropy_rate.to_dict() == other.entropy_rate.to_dict()
    assert one.control.to_dict() == other.control.to_dict()
    assert one.machine.bits == other.machine.bits


def test_short_unlike_sequences_invent_no_memory_but_real_memory_shows():
    rng = np.random.default_rng(0)
    coins = [rng.random(10) < p for p in rng.beta(3, 3, 2000)]
    dice = [rng.choice(6, 40, p=rng.dirichlet([3] * 6)) for _ in range(400)]
    for x in (coins, dice, [[0] * 100, [1] * 100]):
        found = fewbits.analyze(x)
        assert found.order == 0 and "shows no memory" in found.conclusion
    assert fewbits.analyze(sources.sticky(20_000, 0.05, rng=0).reshape(-1, 20)).order == 1


@pytest.mark.parametrize("cycle", [[0] * 40 + [1], list(range(6))])
def test_cycles_have_memory_and_a_supported_machine(cycle):
    found = fewbits.analyze(cycle * 100)
    assert found.entropy_rate.value < 0.001 and not found.conclusion.startswith("No memory")
    assert (len(found.machine.states), found.machine.caveat) == (len(cycle), None)


def test_a_change_for_good_supports_no_machine():
    assert "not stationary" in fewbits.analyze([0] * 500 + [1] * 500).machine.caveat


def test_the_control_measures_each_shuffle_as_it_would_alone():
    x = [[*sources.sticky(40, rng=0), None, 0, 1], [], list(sources.sticky(30, rng=1))]
    control, random = fewbits.analyze(x, rng=3).control, np.random.default_rng(3)
    limit = first_limit(fewbits.as_symbols(x)) - 2
    for bits in control.shuffled_bits[:5]:
        shuffle = fewbits.surrogate(x, rng=random)
        alone = min(fewbits.markov_code(shuffle, order).bits for order in range(1, limit + 1))
        assert bits == pytest.approx(alone)
