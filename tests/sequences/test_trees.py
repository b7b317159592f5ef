import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fewbits
from naive import sequences as naive
from naive.strategies import gappy

pytestmark = pytest.mark.filterwarnings("ignore:the leaves rest")


@given(
    st.sampled_from([(2, 3), (3, 2), (2, 0)]).flatmap(
        lambda s: st.tuples(st.just(s), gappy(s[0], 40))
    )
)
def test_weighting_equals_enumeration(case):
    (size, depth), x = case
    tree = fewbits.context_tree(x, depth, alphabet=range(size))
    whole = naive.tree_joints(x, range(size), depth, given_starts=False)
    assert tree.bits == pytest.approx(-math.log2(sum(whole.values())))
    assert tree.surprise().sum() == pytest.approx(tree.bits)
    joints = naive.tree_joints(x, range(size), depth, given_starts=True)
    evidence = sum(joints.values())
    assert tree.evidence_bits == pytest.approx(-math.log2(evidence), abs=1e-9)
    ranked = tree.top(100)
    assert ranked[0] == (tree.leaves, tree.posterior)
    assert len({frozenset(each.leaves) for each in ranked}) == len(ranked) == len(joints)
    expected = sorted((joint / evidence for joint in joints.values()), reverse=True)
    assert [each.posterior for each in ranked] == pytest.approx(expected, rel=1e-4)
    for leaves, posterior in ranked:
        assert posterior == pytest.approx(joints[frozenset(leaves)] / evidence, rel=1e-4)


@given(gappy(), st.lists(st.integers(0, 2), max_size=5), st.sampled_from([0, 2, 40]))
def test_prediction_is_the_ratio_of_code_lengths(x, ending, depth):
    def fit(last):
        return fewbits.context_tree([*x, last], depth, alphabet=range(3))

    tree = fit(ending)
    expected = {s: 2 ** (tree.bits - fit([*ending, s]).bits) for s in range(3)}
    assert tree.predict(ending) == pytest.approx(expected, rel=1e-5)
    assert tree.predict() == tree.predict(ending)
    assert fit([*ending, None]).predict() == tree.predict([])


@pytest.mark.parametrize(
    ("name", "leaves", "depth", "posteriors", "evidence"),
    [
        ("MN908947.fasta", 13, 3, [0.963032, 0.026944, 0.009498], 57569.461212),
        ("pewee.txt", 11, 4, [0.124360, 0.021713, 0.017488], 529.747207),
        ("sp500.txt", 43, 5, [0.466812], 28227.126508),
    ],
)
def test_published_trees(public_data, name, leaves, depth, posteriors, evidence):
    tree = fewbits.context_tree(fewbits.read_symbols(public_data / "sequences" / name))
    assert (len(tree.leaves), tree.map_depth) == (leaves, depth)
    assert tree.evidence_bits == pytest.approx(evidence, abs=1e-5)
    assert [t.posterior for t in tree.top(len(posteriors))] == pytest.approx(posteriors, abs=1e-6)


def test_samples_have_the_statistics_of_the_data(worked):
    x = worked["order2_train"]
    sample = fewbits.context_tree(x).sample(30_000, rng=0)
    rates = [fewbits.markov_code(each, 2).data_bits / len(each) for each in (x, sample)]
    assert rates[1] == pytest.approx(rates[0], abs=0.04)
    assert fewbits.select_order(sample).order == 2


def test_relabelling_changes_nothing(worked):
    x = worked["sticky50"]
    renamed = np.array([90, -4, 7, 0])[list(map(int, x))]
    for code in (fewbits.context_tree, fewbits.two_part_code, fewbits.select_order):
        assert code(x).bits == code(renamed).bits


def test_a_large_best_tree_is_the_first_of_the_top():
    x = np.resize(np.random.default_rng(0).integers(4, size=300), 6000).reshape(3, -1)
    tree = fewbits.context_tree(x, 7, alphabet=range(5))
    assert len(tree.leaves) > 300 and tree.top(1)[0].leaves == tree.leaves
