"""Probes, prequential codes and model scoring."""

import json
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import scale

import fewbits as fb
from harness import Case
from inputs import PROSE, random, saved_table, table


def clusters(rows, width, classes):
    rng = random()
    labels = rng.integers(classes, size=rows)
    centres = 0.3 * rng.standard_normal((classes, width), np.float32)
    return rng.standard_normal((rows, width), np.float32) + centres[labels], labels


def hashed_words(n):
    """Twenty words a row, from a Zipf law."""
    rng = random()
    columns, starts = rng.zipf(1.2, 20 * n) % 2**14, np.arange(0, 20 * n + 1, 20)
    counts = sparse.csr_array((np.ones(20 * n), columns, starts), (n, 2**14))
    counts.sum_duplicates()
    return counts, counts @ rng.normal(size=2**14) > rng.logistic(size=n)


def tied(n):
    frame = table(n)
    return frame[["tied", "y", "constant"]], frame.label


def probe_case(what, size, make, tiny=100, **options):
    def peer(data):
        features, labels = data
        learner = LogisticRegression()
        ready = features if sparse.issparse(features) else scale(features)
        return fb.prequential_code(learner, ready, labels, first_block=4, **options)

    def call(data):
        return fb.probe(*data, **options)

    return Case("probe", what, size, make, call, tiny, "scikit-learn", peer)


def records(n):
    return [
        {"step": step, "train": {"tokens": 4096 * step, "loss": 2 + 8 / step}, "split": "train"}
        for step in range(1, n + 1)
    ]


def saved_log(n):
    Path("log").write_text("\n".join(map(json.dumps, records(n))))
    return ["log"]


def lines(n):
    return [PROSE[at : at + 40] for at in range(0, 40 * n, 40)]


def saved_text(n):
    Path("text").write_bytes(PROSE[:n])
    return ["text"]


def cases():
    once = {"orders": 1, "control": False}
    yield probe_case("dataframe, ties, string labels", 10**4, tied)
    yield probe_case("200 rows, by features", 10**4, lambda n: clusters(200, n, 2))
    yield probe_case(
        "4,000 × 128, by classes, one order", 20, lambda n: clusters(4000, 128, n), 2, **once
    )
    yield probe_case("sparse, hashed words, one order", 10**4, hashed_words, **once)
    yield Case(
        "prequential_code",
        "naive Bayes, dataframe",
        10**4,
        tied,
        lambda data: fb.prequential_code(GaussianNB(), *data),
    )
    yield Case("training_code", "nested records", 10**4, records, fb.training_code)
    yield Case("score", "texts of 40 bytes", 100, lines, fb.score, tiny=1)
    yield Case(
        "fewbits probe",
        "CSV with IDs",
        10**4,
        lambda n: [saved_table(n), "--labels", "label"],
    )
    yield Case("fewbits prequential", "JSON Lines", 10**4, saved_log)
    yield Case("fewbits score", "prose", 4 * 10**4, saved_text)
