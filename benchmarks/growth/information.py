"""Mutual information and ranking."""

import numpy as np
import scipy.sparse
from npeet_plus import mi
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression
from sklearn.metrics import mutual_info_score

import fewbits as fb
from harness import Case
from inputs import random, saved_table, string_labels, table


def neighbours(n):
    labels = string_labels(n + 1)
    return labels[1:], labels[:-1]


def covariance(size):
    return np.cov(random().normal(size=(size, 2 * size)))


def word_counts(n):
    rng = random()
    return scipy.sparse.csr_array(rng.poisson(0.02, (n, 100))), rng.choice(list("abcd"), n)


def scikit_learn(frame):
    codes = frame.assign(label=frame.label.factorize()[0], id=np.arange(len(frame)))
    # It fails on a discrete column of IDs, so they go in as numbers.
    return mutual_info_regression(codes.drop(columns="y"), frame.y, discrete_features=[1])


def cases():
    yield Case(
        "mutual_information",
        "heavy ties, in a dataframe",
        10**4,
        table,
        lambda t: fb.mutual_information(t.tied, t.y),
        peer_name="npeet-plus",
        peer=lambda t: mi(t[["tied"]].to_numpy(float), t[["y"]].to_numpy()),
    )
    yield Case(
        "mutual_information",
        "lists of string labels",
        10**5,
        neighbours,
        lambda pair: fb.mutual_information(*pair),
        peer_name="scikit-learn",
        peer=lambda pair: mutual_info_score(*pair),
    )
    yield Case(
        "gaussian_information",
        "variables",
        100,
        covariance,
        lambda matrix: fb.gaussian_information(matrix, split=len(matrix) // 2),
        tiny=2,
    )
    yield Case(
        "rank",
        "ties, labels, IDs and a constant",
        10**4,
        table,
        lambda t: fb.rank(t, "y"),
        peer_name="scikit-learn, scores alone,",
        peer=scikit_learn,
    )
    yield Case(
        "information_scores",
        "100 sparse word counts",
        10**4,
        word_counts,
        lambda pair: fb.information_scores(*pair),
        peer_name="scikit-learn",
        peer=lambda pair: mutual_info_classif(*pair),
    )
    yield Case("fewbits rank", "CSV", 10**4, lambda n: [saved_table(n), "--target", "y"])
