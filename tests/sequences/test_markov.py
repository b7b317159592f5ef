import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fewbits
from fewbits import FewbitsError, FewbitsWarning
from fewbits.sequences.counts import count_contexts, descend
from naive import sequences as naive
from naive.strategies import gappy


@given(
    gappy(longest=60), st.sampled_from([0, 1, 3, 12, 45]), st.sampled_from([3, 300]), st.booleans()
)
def test_the_engine_counts_as_a_dictionary_does(x, order, size, separate):
    data = fewbits.as_symbols(x + x, alphabet=range(size))
    table, contexts = count_contexts(data, order, separate=separate)
    labels = (*data.alphabet, naive.START)
    groups = [[each] for each in x + x if set(each) - {None}] if separate else [x + x]
    for level in descend(table):
        model, found = np.cumsum(level.shared < 0) - 1, {}
        for row, codes in enumerate(contexts.spell(level.origin, level.order)):
            context = tuple(labels[code] for code in codes[::-1])
            for cell in range(level.rows[row], level.rows[row + 1]):
                found[model[row], (context, labels[level.symbols[cell]])] = level.counts[cell]
        assert found == Counter(
            (index, event)
            for index, group in enumerate(groups)
            for event in naive.events(group, level.order)
        )


@pytest.mark.parametrize(
    ("counts", "kt", "laplace"),
    [
        (np.ones((4, 4)), 43.627562, 38.856982),
        (np.eye(4), 8, 8),
        (np.diag([20, 15, 10, 5]), 24.751112, 34.430000),
    ],
)
def test_mixture_code_lengths(counts, kt, laplace):
    assert fewbits.kt_bits(counts) == pytest.approx(kt, abs=1e-6)
    assert fewbits.kt_bits(counts, alpha=1) == pytest.approx(laplace, abs=1e-6)


@given(gappy(), st.integers(0, 4), st.sampled_from([0.1, 0.5, 2.0]))
def test_the_markov_code_is_the_sequential_one(x, order, alpha):
    bits = fewbits.markov_code(x, order, alpha=alpha, alphabet=range(3)).bits
    assert bits == pytest.approx(naive.sequential_bits(naive.events(x, order), 3, alpha))


def test_order_one_reference_values(worked):
    names = ["period2", "period3", "period5", "sticky70", "sticky50", "sticky30", "iid4", "iid8"]
    expected = [11.29, 28.76, 77.69, 946.95, 1259.57, 1482.82, 1633.95, 2495.50]
    assert [fewbits.markov_code(worked[n]).bits for n in names] == pytest.approx(
        expected, abs=0.005
    )


@pytest.mark.parametrize(
    ("name", "bits", "count"),
    [("cycle3_150", 4.2176, 75), ("iid4_500", 510.3736, 250), ("noisy_cycle4_500", 172.4670, 250)],
)
def test_holdout_reference_values(worked, name, bits, count):
    code = fewbits.holdout_code(worked[name])
    assert (code.heldout_bits, code.n_heldout) == (pytest.approx(bits, abs=5e-5), count)


def test_a_symbol_first_seen_in_the_held_out_part_is_codable():
    assert fewbits.holdout_code("aaab", order=0).heldout_bits == pytest.approx(-math.log2(5 / 36))
    held = fewbits.select_order("aa", 0, heldout="b").heldout_bits_by_order
    assert held == pytest.approx([math.log2(6)])


@pytest.mark.parametrize(
    ("order", "train", "heldout"),
    [
        (
            2,
            [10969.87, 9196.30, 6537.72, 6706.67, 6998.40],
            [5568.97, 4600.17, 3123.45, 3158.31, 3219.92],
        ),
        (
            0,
            [11956.91, 11991.33, 12088.58, 12398.03, 12961.28],
            [5962.59, 5966.55, 5985.87, 6046.07, 6251.81],
        ),
    ],
)
def test_order_reference_values(worked, order, train, heldout):
    fit = fewbits.select_order(worked[f"order{order}_train"], 4, worked[f"order{order}_heldout"])
    assert fit.order == order
    assert fit.bits_by_order == pytest.approx(train, abs=0.005)
    assert fit.heldout_bits_by_order == pytest.approx(heldout, abs=0.005)
    assert fit.rank_correlation == pytest.approx(1)


@pytest.mark.parametrize(("length", "size"), [(10, 2), (30, 4), (500, 4), (200, 50), (1000, 900)])
@pytest.mark.parametrize("concentration", [0.3, 100])
def test_noise_selects_order_zero(length, size, concentration):
    rng = np.random.default_rng(0)
    runs = (rng.choice(size, length, p=rng.dirichlet([concentration] * size)) for _ in range(60))
    assert sum(fewbits.select_order(x).order == 0 for x in runs) >= 57


def test_the_margin_stops_a_fall_back_to_uniform(worked):
    fit = fewbits.select_order(worked["iid4_500"], 8)
    assert (np.argmin(fit.bits_by_order), fit.order) == (7, 0)


def test_a_winner_at_the_limit_deepens_the_search_or_says_so():
    x = ("0" * 40 + "1") * 300
    assert fewbits.select_order(x).order == 40
    with pytest.warns(FewbitsWarning, match="highest tried"):
        fewbits.select_order("0011" * 50, 2)


@pytest.mark.filterwarnings("ignore::fewbits.FewbitsWarning")
@pytest.mark.parametrize(("alphabet", "length"), [("ab", 8), ("abc", 5)])
@pytest.mark.parametrize(
    ("code", "complete"),
    [
        (lambda x, **given: fewbits.markov_code(x, 2, **given), True),
        (lambda x, **given: fewbits.context_tree(x, 3, **given), True),
        (lambda x, **given: fewbits.holdout_code(x, 1, **given), True),
        (lambda x, **given: fewbits.two_part_code(x, 0, **given), False),
        (lambda x, **given: fewbits.two_part_code(x, 2, **given), False),
        (lambda x, **given: fewbits.select_order(x, **given), False),
    ],
)
def test_kraft_inequality(code, complete, alphabet, length):
    messages = itertools.product(alphabet, repeat=length)
    total = sum(2 ** -code(list(x), alphabet=alphabet).bits for x in messages)
    assert total == pytest.approx(1) if complete else 0 < total <= 1


def test_the_two_part_code_is_close_to_the_mixture(worked):
    x = worked["order2_train"]
    two_part, mixture = fewbits.two_part_code(x, 2), fewbits.markov_code(x, 2)
    assert two_part.data_bits >= mixture.data_bits
    assert mixture.bits < two_part.bits < mixture.bits + 17 * 10


@pytest.mark.parametrize(
    "call",
    [
        lambda: fewbits.select_order("ab", -1),
        lambda: fewbits.two_part_code("ab", 1.5),
        lambda: fewbits.context_tree("ab", 10**9),
        lambda: fewbits.holdout_code("ab", split=1),
        lambda: fewbits.kt_bits([1, -1]),
        lambda: fewbits.kt_bits([1], alpha=0),
    ],
)
def test_bad_options(call):
    with pytest.raises(FewbitsError):
        call()
