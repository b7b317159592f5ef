"""Information bottleneck.

Curves solve the same 50 values of β as embo, whose own β runs from 1 to the stated limit. It keeps
all its points, its other settings are its defaults, and each side has one core. The note gives the
least and the mean of our objective I(Z;Y) − β·I(Z;X) minus embo's, in bits. Clusterings of
synthetic word counts have 10 restarts and the same number of threads, and weigh rows by their
totals. The note gives the I(Z;Y) of each side's groups. The held-out score, which is on by default,
takes 10 more runs that the peer does not make.
"""

from concurrent.futures import ThreadPoolExecutor

import embo
import numpy as np
import scipy.sparse
from sib import SIB

import fewbits
from fewbits.bottleneck.joint import information
from harness import Row, timed


def random_table(shape):
    return np.random.default_rng(7).dirichlet(np.full(np.prod(shape), 0.5)).reshape(shape)


def banded_table(shape):
    """A noisy ordinal channel, whose curve has many phase transitions."""
    offsets = np.linspace(0, 1, shape[0])[:, None] - np.linspace(0, 1, shape[1])
    table = (np.exp(-((offsets / 0.2) ** 2)) + 0.01) * np.random.default_rng(7).gamma(4, size=shape)
    return table / table.sum()


def curve_row(make, shape, limit, *, deterministic=False):
    table = make(shape)
    settings = {"minbeta": 1, "maxbeta": limit, "numbeta": 50, "ensure_monotonic_bound": False}

    def run_peer():
        peer = embo.InformationBottleneck(pxy=table, alpha=int(not deterministic), **settings)
        return np.array(peer.get_bottleneck())

    peer, (complexity, relevance, entropy, inverses) = timed(run_peer, warm=False)
    betas = 1 / inverses
    ours, curve = timed(
        lambda: fewbits.bottleneck_curve(table, betas, deterministic=deterministic), budget=0.3
    )
    cost = entropy if deterministic else complexity
    lead = curve.relevance - betas * curve.complexity - (relevance - betas * cost)
    kind = make.__name__.removesuffix("_table")
    task = f"{curve.method} curve, {kind} {shape[0]}×{shape[1]}, limit {limit}"
    return Row(task, ours, "embo", peer, 50, f"least {lead.min():+.1e}, mean {lead.mean():+.1e}")


def documents(rows, words, topics, length):
    """Word counts of documents that each mix one topic with a common Zipf background."""
    rng = np.random.default_rng(7)
    background = 1 / np.arange(10, words + 10)
    mixtures = 0.7 * background / background.sum() + 0.3 * rng.dirichlet(
        np.full(words, 0.05), topics
    )
    tokens = np.vstack([rng.choice(words, (rows // topics, length), p=p) for p in mixtures])
    cells = np.repeat(np.arange(rows), length), rng.permutation(tokens).ravel()
    return scipy.sparse.csr_matrix((np.ones(rows * length), cells), (rows, words))


def cluster_rows(counts, k, threads):
    def kept(labels):
        members = scipy.sparse.csr_matrix(np.eye(k)[labels].T)
        return information((members @ counts).toarray()) / np.log(2)

    model = SIB(k, n_init=10, n_jobs=threads, uniform_prior=False, random_state=0)
    if threads > 1:
        # Its worker processes start outside the timing.
        SIB(2, n_jobs=threads).fit(counts[:50])
    peer, _ = timed(lambda: model.fit(counts), warm=False)
    fewbits.bottleneck_clusters(counts[:50], 2)
    for folds, scoring in ((None, ""), (5, ", with the held-out score")):
        with ThreadPoolExecutor(threads) as pool:
            ours, found = timed(
                lambda folds=folds: fewbits.bottleneck_clusters(
                    counts, k, folds=folds, executor=pool
                ),
                warm=False,
            )
        task = (
            f"{k} clusters of {counts.shape[0]:,}×{counts.shape[1]:,}, threads: {threads}{scoring}"
        )
        note = f"{kept(found.labels):.5f} bits against {kept(model.labels_):.5f}"
        yield Row(task, ours, "sib-clustering", peer, 2, note)


def rows():
    yield curve_row(random_table, (32, 16), 5)
    yield curve_row(random_table, (32, 16), 50)
    yield curve_row(banded_table, (32, 16), 20)
    yield curve_row(random_table, (256, 32), 10)
    yield curve_row(banded_table, (256, 32), 20)
    yield curve_row(random_table, (32, 16), 10, deterministic=True)
    yield curve_row(random_table, (256, 32), 10, deterministic=True)
    large = documents(10_000, 5_000, 20, 60)
    yield from cluster_rows(large, 20, 1)
    yield from cluster_rows(large, 20, 2)
    yield from cluster_rows(documents(2_000, 1_000, 4, 30), 4, 1)
