"""Corrects the network's predictions with what the document has taught so far, and codes by them.

The corrections add to the logits: a temperature, a bias for each token, and a boost for each token
that has followed the present context before. All three are learned by gradient steps on the code
length, which the decoder repeats.
"""

from typing import NamedTuple

import numpy as np

from fewbits.coding.coder import Coder, code_symbol
from fewbits.compression.exact import LANES, LOG2_E, exp2, floats, log2, softmax
from fewbits.compression.language.linear import SPAN
from fewbits.compression.language.repeats import (
    FEATURES,
    KINDS,
    MOST_CANDIDATES,
    Repeats,
    add_token,
    describe,
    find_candidates,
)
from fewbits.core.jit import kernel, step
from fewbits.core.simd import load, store, total
from fewbits.core.types import Array

# Tokens that stand for no bytes never occur, and added ones start out rare.
_NEVER, _RARE = -1000.0, -14.0
_BOOST_LIMIT = 40.0


class Adapter(NamedTuple):
    """What has been learned, and room to work in."""

    biases: Array
    expected: Array
    # Each parameter is a value and the sum of its squared gradients.
    sharpness: Array
    boosts: Array
    weights: Array
    features: Array
    kinds: Array
    coarse: Array
    fine: Array
    P: Array


def new_adapter(lengths: Array, own_tokens: int, P) -> Adapter:
    """An adapter that has learned nothing, for tokens that spell `lengths` bytes."""
    size = len(lengths) + -len(lengths) % SPAN
    biases = np.full(size, _NEVER, np.float32)
    biases[np.flatnonzero(lengths)] = 0
    biases[own_tokens : len(lengths)] = _RARE
    return Adapter(
        biases,
        np.full(size, P[0], np.float32),
        np.array([1.0, P[2]]),
        np.full((KINDS + 1, FEATURES, 2), (0, P[4])),
        np.empty(size, np.float32),
        np.empty((MOST_CANDIDATES, FEATURES)),
        np.empty(MOST_CANDIDATES, np.int64),
        np.zeros(size // SPAN + 1),
        np.zeros(SPAN + 1),
        P,
    )


@kernel
def code_token(coder: Coder, adapter: Adapter, repeats: Repeats, at: int, logits: Array) -> float:
    """Code `repeats.tokens[at]`, or find it if decoding. Learn from it, and return its bits."""
    weights, biases, P = adapter.weights, adapter.biases, adapter.P
    for k in range(0, len(weights), LANES):
        store(weights, k, load(logits, k, LANES) * adapter.sharpness[0] + load(biases, k, LANES))
    whole = float(softmax(weights, weights))
    count = find_candidates(repeats, at)
    for candidate in range(count):
        token, features = repeats.candidates[candidate], adapter.features[candidate]
        kind = describe(repeats, candidate, count, -log2(weights[token] / whole), features)
        boost = 0.0
        for k in range(FEATURES):
            boost += features[k] * (adapter.boosts[kind, k, 0] + adapter.boosts[KINDS, k, 0])
        weights[token] *= exp2(min(max(boost, -_BOOST_LIMIT), _BOOST_LIMIT))
        adapter.kinds[candidate] = kind

    token = _code_weighted(coder, repeats.tokens[at], weights, adapter.coarse, adapter.fine)
    whole = adapter.coarse[-1]
    for candidate in range(count):
        other = repeats.candidates[candidate]
        error = (other == token) - weights[other] / whole
        for k in range(FEATURES):
            gradient = error * adapter.features[candidate, k]
            _climb(adapter.boosts[adapter.kinds[candidate], k], gradient, P[5])
            _climb(adapter.boosts[KINDS, k], gradient, P[6])
    mean_logit = floats(0)
    for k in range(0, len(weights), LANES):
        chances = load(weights, k, LANES) * (1 / whole)
        expected = load(adapter.expected, k, LANES) + chances
        store(adapter.expected, k, expected)
        store(biases, k, load(biases, k, LANES) - chances * P[1] / expected)
        mean_logit = mean_logit + chances * load(logits, k, LANES)
    biases[token] += P[1] / adapter.expected[token]
    adapter.expected[token] += P[7]
    _climb(adapter.sharpness, logits[token] - total(mean_logit), P[3])
    bits = -log2(weights[token] / whole)
    add_token(repeats, at, token)
    return bits


@step
def _climb(parameter: Array, gradient: float, rate: float) -> None:
    """An AdaGrad step."""
    parameter[1] += gradient * gradient
    parameter[0] += rate * gradient / np.sqrt(parameter[1])


@step
def _code_weighted(coder: Coder, token: int, weights: Array, coarse: Array, fine: Array) -> int:
    """Code the token's span and then its place in it, which spares a sum token by token."""
    for span in range(len(coarse) - 1):
        coarse[span + 1] = coarse[span] + total(load(weights, span * SPAN, SPAN))
    first = code_symbol(coder, token // SPAN, coarse) * SPAN
    for k in range(SPAN):
        fine[k + 1] = fine[k] + weights[first + k]
    return first + code_symbol(coder, token - first, fine)
