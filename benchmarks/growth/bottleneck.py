"""Gaussian, discrete and learned bottlenecks."""

import numpy as np
import scipy.sparse
import torch
from sib import SIB
from sklearn.cross_decomposition import CCA

import fewbits as fb
from harness import Case
from inputs import random, saved_table, table


def samples(n):
    """Twenty columns with ties, a constant and a code for "missing", and two targets."""
    rng = random()
    x = rng.normal(size=(n, 20)).round(1)
    y = x[:, :2] + rng.normal(size=(n, 2))
    x[:, -1], x[::50, -2] = 1, -9999
    return x, y


def covariances(size):
    """Half of X's dimensions are redundant."""
    mixing = random().normal(size=(size, size // 2))
    return mixing @ mixing.T, 2 * np.eye(size // 2), mixing


def word_counts(n):
    words = random().zipf(1.3, (n, 20)) % 2000 + np.arange(n)[:, None] % 5
    return scipy.sparse.csr_matrix((np.ones(words.size), (np.arange(n).repeat(20), words.ravel())))


def record(pair):
    recorder = fb.PlaneRecorder(torch.nn.Tanh(), pair[0], pair[1][:, 0], noise=0.3)
    recorder.record()
    return recorder.result()


def discrete_cases():
    yield Case(
        "bottleneck_clusters",
        "IDs, choosing k",
        10**4,
        table,
        lambda t: fb.bottleneck_clusters(x=t.id, y=t.label),
    )
    yield Case(
        "bottleneck_clusters",
        "Zipf word counts",
        2000,
        word_counts,
        lambda counts: fb.bottleneck_clusters(counts, 5),
        peer_name="sib-clustering",
        peer=SIB(5, n_init=10, n_jobs=1, uniform_prior=False, random_state=0).fit,
    )
    yield Case(
        "bottleneck_curve",
        "measurements against labels",
        10**4,
        table,
        lambda t: fb.bottleneck_curve(x=t.y, y=t.label),
    )
    options = "--input", "y", "--target", "label"
    yield Case("fewbits bottleneck", "CSV", 10**4, lambda n: [saved_table(n), *options])


def gaussian_cases():
    for name, call in {
        "gaussian_bottleneck": lambda blocks: fb.gaussian_bottleneck(*blocks, 0.1),
        "gaussian_curve": lambda blocks: fb.gaussian_curve(*blocks),
        "noisy_encoder": lambda blocks: fb.noisy_encoder(*blocks, [0.1, 1, 10]),
    }.items():
        yield Case(name, "singular covariance, dimensions", 50, covariances, call, tiny=2)
    yield Case(
        "sample_covariances", "20 columns", 10**4, samples, lambda s: fb.sample_covariances(*s)
    )
    yield Case(
        "GaussianBottleneck",
        "20 columns",
        10**4,
        samples,
        lambda pair: fb.GaussianBottleneck().fit_transform(*pair),
        peer_name="scikit-learn's CCA",
        peer=lambda pair: CCA(2).fit_transform(*pair),
    )
    for gap in (fb.conjectured_gap, fb.vc_style_gap, fb.xu_raginsky_bound):
        yield Case(
            gap.__name__, "a list", 10**4, lambda n: [*range(1, n + 1)], lambda n, f=gap: f(2, n)
        )
    yield Case("generalisation_curves", "n", 10**4, int, lambda n: fb.generalisation_curves(2, n))


def learned_cases():
    for name, fit in {
        "BottleneckClassifier": lambda s: fb.BottleneckClassifier().fit(s[0], s[1][:, 0] > 0),
        "BottleneckRegressor": lambda s: fb.BottleneckRegressor().fit(*s),
        "BetaVAE": lambda s: fb.BetaVAE().fit(s[0]),
    }.items():
        yield Case(name, "20 columns with wild values", 3000, samples, fit)
    yield Case(
        "BottleneckLayer",
        "forward and backward",
        10**4,
        lambda n: (fb.BottleneckLayer(20, 8), torch.randn(n, 20)),
        lambda pair: (pair[0](pair[1]).sum() + pair[0].rate).backward(),
    )
    yield Case("PlaneRecorder", "a measured target", 1000, samples, record)


def cases():
    yield from discrete_cases()
    yield from gaussian_cases()
    yield from learned_cases()
