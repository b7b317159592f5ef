"""Mutual information and ranking.

Default options on both sides, through the public calls. Each y is its x plus as much Gaussian
noise. In the tables, 5 of the 50 Gaussian columns add up to the target, with noise; the correlated
table mixes 10 factors into all 50. Peers run once, with no warm-up, where they take over a second.
"""

import functools

import numpy as np
from npeet_plus import mi
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

import fewbits
from harness import Row, timed


def estimate(task, target, *variables):
    ours, value = timed(lambda: fewbits.mutual_information(*variables), budget=0.5)
    peer, theirs = timed(lambda: mi(*variables), budget=0.3, warm=False)
    return Row(task, ours, "npeet-plus", peer, target, f"{value:.3f} and {theirs:.3f} bits")


def ranking(task, table, target, peer_call):
    peer, _ = timed(lambda: peer_call(table, target), budget=0, warm=False)
    call = functools.partial(fewbits.rank, table, target)
    ours, _ = timed(lambda: call(permutations=0), budget=0.5)
    yield Row(f"{task}, scores", ours, "scikit-learn", peer, 10)
    fewbits.rank(table[:200], target[:200])
    ours, found = timed(call, budget=0, warm=False)
    note = f"{len(found.significant)} significant, {len(found.selected)} selected"
    yield Row(f"{task}, with p-values and selection", ours, "scikit-learn", peer, 1, note)


def rows():
    rng = np.random.default_rng(0)

    def pair(n, dimensions=1):
        x = rng.normal(size=(n, dimensions))
        return x, x + rng.normal(size=x.shape)

    for n, target in ((10**3, 8), (10**5, 8), (10**6, 15)):
        yield estimate(f"1 × 1, {n:,} rows", target, *pair(n))
    x, y = pair(10**5)
    yield estimate("Conditional, 100,000 rows", 2, x, y, x + rng.normal(size=x.shape))
    yield estimate("3 × 3, 100,000 rows", 2, *pair(10**5, 3))
    yield estimate("Rounded to whole numbers, 100,000 rows", 2, x.round(), y.round())

    table = rng.normal(size=(20_000, 50))
    target = table[:, :5].sum(axis=1) + rng.normal(size=len(table))
    yield from ranking("20,000 × 50", table, target, mutual_info_regression)
    classes = np.digitize(target, (-1, 1))
    yield from ranking("20,000 × 50, 3 classes", table, classes, mutual_info_classif)
    mixed = table[:, :10] @ rng.normal(size=(10, 50)) + rng.normal(size=table.shape)
    yield from ranking("20,000 × 50, correlated", mixed, target, mutual_info_regression)
