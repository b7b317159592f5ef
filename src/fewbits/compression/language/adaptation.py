"""Corrects the network's predictions with what the document has taught so far, and codes by them.

The corrections add to the logits: a temperature, a bias for each token, and a boost for each token
that has followed the present context before. All three are learned by gradient steps on the code
length, which the decoder repeats.
"""

from typing import NamedTuple

import numpy as np

from fewbits.coding.coder import Coder, code_symbol
from fewbits.compression.exact import LANES, exp2, floats, log2, softmax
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

# The first biases of tokens that spell nothing, and of those added for bytes that had none.
_NEVER, _RARE = -1000.0, -14.0
_BOOST_LIMIT = 40.0
_FIRST_BOOSTS = (-0.3, 0.15, 0.4, 1.0, 1.4, 1.6)
# Step sizes, and what the sums that divide them start from. Tuned on fiction, a paper and code.
_BIAS_RATE, _BIAS_PRIOR = 1.3, 2.5
_SHARPNESS_RATE, _SHARPNESS_PRIOR = 0.006, 1000.0
_KIND_RATE, _SHARED_RATE, _BOOST_PRIOR = 0.25, 0.1, 2.0


class Adapter(NamedTuple):
    """What has been learned, and room to work in."""

    biases: Array
    # How often each token was expected so far. The more, the less its bias moves.
    expected: Array
    # These parameters are each a value and the sum of its squared gradients.
    sharpness: Array
    boosts: Array  # [kind of match, feature]; the last row counts for every kind
    weights: Array
    features: Array
    kinds: Array
    coarse: Array
    fine: Array


def new_adapter(lengths: Array, own_tokens: int) -> Adapter:
    """An adapter for tokens that spell `lengths` bytes, the first `own_tokens` the model's own."""
    size = len(lengths)
    biases = np.where(lengths, np.where(np.arange(size) < own_tokens, 0, _RARE), _NEVER)
    boosts = np.full((KINDS + 1, FEATURES, 2), (0, _BOOST_PRIOR))
    boosts[KINDS, :, 0] = _FIRST_BOOSTS
    return Adapter(
        biases.astype(np.float32),
        np.full(size, _BIAS_PRIOR, np.float32),
        np.array([1.0, _SHARPNESS_PRIOR]),
        boosts,
        np.empty(size, np.float32),
        np.empty((MOST_CANDIDATES, FEATURES)),
        np.empty(MOST_CANDIDATES, np.int64),
        np.zeros(size // SPAN + 1),
        np.zeros(SPAN + 1),
    )


@kernel
def code_token(coder: Coder, adapter: Adapter, repeats: Repeats, at: int, logits: Array) -> float:
    """Code `repeats.tokens[at]`, or find it if decoding. Learn from it, and return its bits."""
    weights, biases = adapter.weights, adapter.biases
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
            _climb(adapter.boosts[adapter.kinds[candidate], k], gradient, _KIND_RATE)
            _climb(adapter.boosts[KINDS, k], gradient, _SHARED_RATE)
    mean_logit = floats(0)
    for k in range(0, len(weights), LANES):
        chances = load(weights, k, LANES) * (1 / whole)
        expected = load(adapter.expected, k, LANES) + chances
        store(adapter.expected, k, expected)
        store(biases, k, load(biases, k, LANES) - chances * _BIAS_RATE / expected)
        mean_logit = mean_logit + chances * load(logits, k, LANES)
    biases[token] += _BIAS_RATE / adapter.expected[token]
    _climb(adapter.sharpness, logits[token] - total(mean_logit), _SHARPNESS_RATE)
    add_token(repeats, at, token)
    return -log2(weights[token] / whole)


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
