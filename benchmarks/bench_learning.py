"""Probes and model scoring.

The probe's peer is `prequential_code` with scikit-learn's `LogisticRegression` at its defaults, on
blocks of the same sizes, with standardised features and the same calibration. Sparse features
reach it as they are. Its BLAS has one thread, which is its faster setting here. The token
embeddings are distilgpt2's, labelled by their token's length. The words are those of passages of
Python's manual, labelled by the tenth that they lie in. The scoring peer is a plain transformers
loop over the same windows, four at a time. Both sides load their model inside the timed call.
"""

import math
import warnings
from pydoc_data.topics import topics

import numpy as np
import torch
from scipy.sparse import issparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder, scale
from transformers import AutoModelForCausalLM, AutoTokenizer

import fewbits
from harness import Row, timed
from inputs import PROSE

MODEL = "distilbert/distilgpt2"
WINDOW = 1024


def clusters(rows, width, classes, signal):
    random = np.random.default_rng(0)
    labels = random.integers(classes, size=rows)
    centres = signal * random.standard_normal((classes, width), np.float32)
    return random.standard_normal((rows, width), np.float32) + centres[labels], labels


def embeddings():
    ids = np.random.default_rng(1).choice(50_000, 20_000, replace=False)
    spellings = AutoTokenizer.from_pretrained(MODEL).convert_ids_to_tokens(ids.tolist())
    weights = AutoModelForCausalLM.from_pretrained(MODEL).get_input_embeddings().weight
    return weights.detach().numpy()[ids], [min(len(token), 10) for token in spellings]


def words(rows):
    size = len(PROSE) // rows
    passages = [PROSE[at : at + size] for at in range(0, rows * size, size)]
    counts = CountVectorizer(decode_error="ignore").fit_transform(passages)
    return counts, np.arange(rows) * 10 // rows


def one_hot(rows, columns, levels):
    random = np.random.default_rng(0)
    features = OneHotEncoder().fit_transform(random.integers(levels, size=(rows, columns)))
    return features, features @ random.normal(size=features.shape[1]) > random.logistic(size=rows)


def probe_row(task, features, labels, **options):
    def peer():
        with warnings.catch_warnings(action="ignore"):
            learner = LogisticRegression()
            ready = features if issparse(features) else scale(features)
            return fewbits.prequential_code(learner, ready, labels, first_block=4, **options)

    ours, found = timed(lambda: fewbits.probe(features, labels, **options))
    theirs, other = timed(peer, warm=False)
    note = f"{found.bits:,.0f} bits against {other.bits:,.0f}"
    return Row(task, ours, "scikit-learn", theirs, 2, note)


def plain_loop(text, stride):
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForCausalLM.from_pretrained(MODEL)
    ids = torch.tensor([tokenizer.bos_token_id, *tokenizer.encode(text, verbose=False)])
    windows, nats = ids.unfold(0, WINDOW + 1, stride), 0.0
    targets = windows[:, 1:].clone()
    targets[1:, : WINDOW - stride] = -100
    with torch.inference_mode():
        for inputs, wanted in zip(windows[:, :-1].split(4), targets.split(4), strict=True):
            logits = model(inputs).logits.flatten(0, 1)
            nats += torch.nn.functional.cross_entropy(logits, wanted.flatten(), reduction="sum")
    return float(nats) / math.log(2)


def score_row(task, tokens, stride):
    # A whole number of windows spares the plain loop any padding.
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    text = tokenizer.decode(tokenizer.encode(topics["specialnames"], verbose=False)[:tokens])
    fewbits.score(text[:2000], f"hf:{MODEL}")
    ours, found = timed(lambda: fewbits.score(text, f"hf:{MODEL}", stride=stride), warm=False)
    theirs, bits = timed(lambda: plain_loop(text, stride), warm=False)
    note = f"{found[0].bits:,.0f} bits against {bits:,.0f}"
    return Row(task, ours, "transformers loop", theirs, 1, note)


def rows():
    once = {"orders": 1, "control": False}
    large = "`probe`, 20,000 × 768, 10 classes"
    yield probe_row(f"{large}, token embeddings, one order", *embeddings(), **once)
    for name, signal in (("overlapping", 0.04), ("separable", 0.2)):
        data = clusters(20_000, 768, 10, signal)
        yield probe_row(f"{large}, {name} clusters, one order", *data, **once)
    rule = np.random.default_rng(3).standard_normal((768, 10))
    noise, _ = clusters(20_000, 768, 10, 0)
    yield probe_row(
        f"{large}, a noiseless rule, one order", noise, (noise @ rule).argmax(1), **once
    )
    yield probe_row("`probe`, 5,000 × 256, 10 classes, defaults", *clusters(5000, 256, 10, 0.1))
    yield probe_row("`probe`, 300 × 20, 3 classes, defaults", *clusters(300, 20, 3, 0.5))
    yield probe_row("`probe`, sparse word counts, 4,000 passages, one order", *words(4000), **once)
    yield probe_row("`probe`, sparse one-hot, 20,000 × 2,000, defaults", *one_hot(20_000, 10, 200))
    yield score_row("`score`, distilgpt2, 2,560 tokens, default stride", 2560, WINDOW // 2)
    yield score_row("`score`, distilgpt2, 4,096 tokens, no overlap", 4096, WINDOW)
