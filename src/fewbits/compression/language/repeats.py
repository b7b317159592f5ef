"""Finds the tokens that followed the present context earlier in the document, near or far."""

from typing import NamedTuple

import numpy as np

from fewbits.compression.exact import log2
from fewbits.core.jit import kernel, step
from fewbits.core.types import Array

# Stands before each run of tokens, so that no context reaches into tokens not yet decoded.
BOUNDARY = -1

# A chain links the places whose contexts of one order hash alike. Each chain answers for matches
# from its order up to the next.
_ORDERS = (1, 2, 4, 8, 33)
_CHAINS = len(_ORDERS) - 1
_DEPTH = 32
_GRADES = np.searchsorted([2, 3, 4, 5, 7, 10, 16, 32], np.arange(_ORDERS[-1]), "right")
_LENGTH, _IN_VIEW, _AT_LENGTH, _IN_ALL = range(4)

MOST_CANDIDATES = _CHAINS * _DEPTH
KINDS = 2 * (int(_GRADES[-1]) + 1)
FEATURES = 6


class Repeats(NamedTuple):
    """The `tokens`, indexed in the order that they are coded in, and the latest `candidates`."""

    tokens: Array
    heads: Array
    links: Array
    candidates: Array
    matches: Array
    # How many tokens back the network sees for itself.
    window: int


def new_repeats(tokens: Array, window: int) -> Repeats:
    """An empty index of `tokens`, which start with a `BOUNDARY`."""
    return Repeats(
        tokens,
        np.zeros((_CHAINS, 2 * len(tokens) + 1), np.int32),
        np.zeros((_CHAINS, len(tokens)), np.int32),
        np.empty(MOST_CANDIDATES, np.int32),
        np.empty((MOST_CANDIDATES, 4), np.int64),
        window,
    )


@kernel
def add_given(repeats: Repeats, stop: int) -> None:
    """Index the tokens before `stop`, which are never coded."""
    for at in range(1, stop):
        add_token(repeats, at, repeats.tokens[at])


@step
def add_token(repeats: Repeats, at: int, token: int) -> None:
    """Record that `token` came at `at`."""
    repeats.tokens[at] = token
    for chain in range(_CHAINS):
        bucket = _bucket(repeats, at, chain)
        repeats.links[chain, at] = repeats.heads[chain, bucket]
        repeats.heads[chain, bucket] = at


@step
def _bucket(repeats: Repeats, at: int, chain: int) -> int:
    mixed = 0
    for back in range(1, _ORDERS[chain] + 1):
        if repeats.tokens[at - back] == BOUNDARY:
            break
        mixed = (mixed * 48271 + repeats.tokens[at - back] + 1) % 2147483647
    return int(mixed % repeats.heads.shape[1])


@step
def find_candidates(repeats: Repeats, at: int) -> int:
    """List the tokens that followed a context like the one before `at`, and return how many."""
    tokens, count = repeats.tokens, 0
    for chain in range(_CHAINS):
        place = repeats.heads[chain, _bucket(repeats, at, chain)]
        for _ in range(_DEPTH):
            if not place:
                break
            length = 0
            while (
                length < _ORDERS[-1] - 1
                and BOUNDARY != tokens[at - 1 - length] == tokens[place - 1 - length]
            ):
                length += 1
            if _ORDERS[chain] <= length < _ORDERS[chain + 1]:
                count = _note(repeats, count, place, length, at)
            place = repeats.links[chain, place]
    return count


@step
def _note(repeats: Repeats, count: int, place: int, length: int, at: int) -> int:
    candidate = 0
    while candidate < count and repeats.candidates[candidate] != repeats.tokens[place]:
        candidate += 1
    match = repeats.matches[candidate]
    if candidate == count:
        repeats.candidates[candidate] = repeats.tokens[place]
        match[_LENGTH] = match[_IN_ALL] = 0
    if length > match[_LENGTH]:
        match[_LENGTH], match[_IN_VIEW], match[_AT_LENGTH] = length, False, 0
    if length == match[_LENGTH]:
        match[_IN_VIEW] |= 0 < at - place < repeats.window
        match[_AT_LENGTH] += 1
    match[_IN_ALL] += 1
    return max(count, candidate + 1)


@step
def describe(repeats: Repeats, candidate: int, count: int, surprise: float, features: Array) -> int:
    """Fill in the features of a candidate that would cost `surprise` bits, and return its kind."""
    length, in_view, at_length, in_all = repeats.matches[candidate]
    rivals = 0
    for other in range(count):
        if repeats.matches[other, _LENGTH] >= length:
            rivals += repeats.matches[other, _AT_LENGTH]
    features[0], features[1], features[2] = 1, log2(in_all) / 2, at_length / rivals
    # The less the network expects a token, the more its history counts.
    for k in range(FEATURES // 2):
        features[FEATURES // 2 + k] = features[k] * min(surprise, 24) / 8
    return int(2 * _GRADES[length] + in_view)
