"""Codes, entropies and causal states of sequences, and the binning that makes sequences."""

from functools import partial
from pathlib import Path

import lzcomplexity
import numpy as np
import ordpy
import pandas as pd
import pyinform
import scipy.stats

import fewbits as fb
from harness import Case
from inputs import PROSE, constant, huge_alphabet, random, short_sequences, string_labels


def gappy(n):
    return np.where(random().random(n) < 0.2, np.nan, fb.sources.sticky(n, rng=0))


def near_copies(n):
    """Ten copies of a genome, with a base in a hundred redrawn."""
    rng = random()
    copies = np.resize(rng.integers(4, size=n // 10), n)
    return np.where(rng.random(n) < 0.01, rng.integers(4, size=n), copies)


def as_text(codes):
    return (codes + ord("0")).astype(np.uint8).tobytes().decode()


def prose(n):
    return np.resize(np.frombuffer(PROSE, np.uint8), n)


def spike_counts(n):
    return tuple(random().poisson(0.3, (2, n)).astype(np.int32))


def two_distributions(n):
    return tuple(random().dirichlet(np.ones(n), 2))


def tied_numbers(n):
    return random().lognormal(size=n).round(1)


def event_trains(n):
    return list(random().exponential(size=(n // 20, 20)).cumsum(axis=1))


def word_tree(n):
    return fb.context_tree(huge_alphabet(n), 3)


def reads(n):
    lines = np.array(list("ACGT"))[near_copies(n)].reshape(-1, 100)
    Path("reads.fasta").write_text("".join(f">read\n{''.join(line)}\n" for line in lines))
    return ["reads.fasta", "--prove"]


def cases():
    yield from models()
    yield from entropies()
    yield from controls()
    yield from binning()


def models():
    yield Case("analyze", "string labels in a list", 10**5, string_labels, fb.analyze)
    yield Case("analyze", "a huge alphabet", 10**5, huge_alphabet, fb.analyze)
    yield Case("fewbits analyze", "reads of 100, proved", 5 * 10**4, reads)
    yield Case("kt_bits", "rows of 10", 10**5, lambda n: prose(n).reshape(-1, 10), fb.kt_bits)
    yield Case("markov_code", "order 30, gaps", 10**5, gappy, partial(fb.markov_code, order=30))
    yield Case("two_part_code", "a huge alphabet", 10**5, huge_alphabet, fb.two_part_code)
    yield Case("holdout_code", "sequences of 10", 10**5, short_sequences, fb.holdout_code)
    yield Case("select_order", "constant", 10**5, constant, fb.select_order)
    yield Case("context_tree", "near-copies", 10**5, near_copies, fb.context_tree)
    yield Case("prove", "a tree, a huge alphabet", 10**5, word_tree, lambda t: fb.prove(t, t.data))
    yield Case(
        "epsilon_machine",
        "60 labels",
        10**5,
        lambda n: fb.sources.sticky(n, 0.5, 60, rng=0),
        fb.epsilon_machine,
    )
    yield Case(
        "EpsilonMachine.sample",
        "five states",
        10**5,
        lambda n: (fb.epsilon_machine(fb.sources.random_random_xor(10**4, rng=0)), n),
        lambda given: given[0].sample(given[1], rng=0),
    )


def entropies():
    yield Case("surprisal", "an array", 10**5, lambda n: random().random(n), fb.surprisal)
    yield Case(
        "entropy",
        "spike counts",
        10**5,
        lambda n: spike_counts(n)[0],
        fb.entropy,
        peer_name="pyinform",
        peer=partial(pyinform.block_entropy, k=1),
    )
    yield Case(
        "cross_entropy",
        "samples, a huge alphabet",
        10**5,
        huge_alphabet,
        lambda x: fb.cross_entropy(x[::2], x, samples=True),
    )
    yield Case(
        "kl_divergence",
        "two distributions",
        10**5,
        two_distributions,
        lambda pair: fb.kl_divergence(*pair),
        peer_name="SciPy",
        peer=lambda pair: scipy.stats.entropy(*pair, base=2),
    )
    yield Case("nsb_entropy", "a huge alphabet", 10**5, huge_alphabet, fb.nsb_entropy)
    yield Case(
        "block_entropy",
        "L = 40, a huge alphabet",
        10**5,
        huge_alphabet,
        partial(fb.block_entropy, length=40),
    )
    yield Case("entropy_curve", "gaps", 10**5, gappy, partial(fb.entropy_curve, max_length=8))
    yield Case("entropy_rate", "prose", 4 * 10**4, prose, fb.entropy_rate)
    yield Case(
        "lempel_ziv",
        "near-copies, as text",
        10**5,
        lambda n: as_text(near_copies(n)),
        fb.lempel_ziv,
        peer_name="lzcomplexity",
        peer=lzcomplexity.factorization,
    )
    yield Case("lempel_ziv_rate", "a huge alphabet", 10**5, huge_alphabet, fb.lempel_ziv_rate)
    yield Case(
        "transfer_entropy",
        "spike counts, history 2",
        10**5,
        spike_counts,
        lambda pair: fb.transfer_entropy(*pair, history=2),
        peer_name="pyinform",
        peer=lambda pair: pyinform.transfer_entropy(*pair, k=2),
    )


def controls():
    yield Case("transfer_test", "gaps", 10**4, gappy, lambda x: fb.transfer_test(x[::-1], x))
    yield Case(
        "compression_gain",
        "order 2, a huge alphabet",
        3 * 10**3,
        huge_alphabet,
        partial(fb.compression_gain, order=2),
    )
    yield Case(
        "surrogate",
        "order 2, sequences of 10",
        10**5,
        short_sequences,
        partial(fb.surrogate, order=2, rng=0),
    )
    yield Case(
        "complexity_plane",
        "ten sequences",
        10**5,
        lambda n: near_copies(n).reshape(10, -1),
        fb.complexity_plane,
    )
    yield Case(
        "ordinal_plane",
        "ties",
        10**4,
        tied_numbers,
        lambda x: fb.ordinal_plane([x]),
        peer_name="ordpy",
        peer=partial(ordpy.complexity_entropy, dx=4),
    )


def binning():
    yield Case(
        "quantile_bins",
        "ties",
        10**5,
        tied_numbers,
        partial(fb.quantile_bins, bins=8),
        peer_name="pandas",
        peer=partial(pd.qcut, q=8, labels=False, duplicates="drop"),
    )
    yield Case(
        "equal_width_bins",
        "gaps",
        10**5,
        gappy,
        partial(fb.equal_width_bins, bins=8),
        peer_name="pandas",
        peer=partial(pd.cut, bins=8, labels=False),
    )
    yield Case(
        "ordinal_patterns",
        "length 6, ties",
        10**5,
        tied_numbers,
        partial(fb.ordinal_patterns, length=6),
    )
    yield Case("bin_events", "trains of 20", 10**5, event_trains, partial(fb.bin_events, width=0.2))
