"""Turns a tuning's lists of features into contexts, all at once, a vector lane each.

A context is a sum of features, each times a factor. A hashed context has random factors. A direct
context or a selector has place values, so the sum numbers its cell or its set of weights.
"""

import functools
import hashlib
from typing import Any, NamedTuple

import numpy as np

from fewbits.compression.mix.features import FEATURES, N_BIT_FEATURES, N_FEATURES, Memory
from fewbits.compression.mix.tunings import DIRECT, HASHED, SELECTORS, Profile
from fewbits.core.aligned import aligned_zeros
from fewbits.core.jit import step
from fewbits.core.simd import load, store
from fewbits.core.types import Array

_NUMBERED = DIRECT + SELECTORS
_LANES, _PART = HASHED + _NUMBERED, 8
# A row of factors for each feature, then a row of constants.
_ROW_OF = {name: row for row, name in enumerate((*FEATURES, ""))}
_ROWS = len(_ROW_OF)


class Contexts(NamedTuple):
    """Each lane's sum over whole bytes, and then this bit's direct contexts and selectors."""

    factors: Array
    by_byte: Array
    by_bit: Array


def hash_factors(context: str) -> Array:
    """A hashed context's factor for each feature, and then its constant."""
    factors = np.zeros(_ROWS, np.uint32)
    for name in (*context.split(), ""):
        digest = hashlib.sha256(f"{context}/{name}".encode()).digest()
        factors[_ROW_OF[name]] = int.from_bytes(digest[:4]) | 1
    return factors


@functools.cache
def _factors(profiles: tuple[Profile, ...], first_cell: int) -> tuple[Array, int, int]:
    factors = np.zeros((len(profiles), _ROWS, _LANES), np.uint32)
    used = {"cells": first_cell, "sets": 0}
    for table, profile in zip(factors, profiles, strict=True):
        for lane, context in enumerate(profile.hashed):
            table[:, lane] = hash_factors(context)
        for lane, context in enumerate(profile.direct + profile.selectors, HASHED):
            kind = "cells" if lane < HASHED + DIRECT else "sets"
            table[_ROW_OF[""], lane], size = used[kind], 1
            for name in reversed(context.split()):
                table[_ROW_OF[name], lane] = size
                size *= FEATURES[name]
            used[kind] += size
    return factors.ravel(), used["cells"], used["sets"]


def new_contexts(profiles: tuple[Profile, ...], first_cell: int) -> tuple[Contexts, int, int]:
    """The contexts before any byte, and how many cells and sets of weights they can name."""
    factors, cells, sets = _factors(profiles, first_cell)
    by_byte = aligned_zeros(_LANES, np.uint32)
    by_byte[:] = factors[N_FEATURES * _LANES :][:_LANES]
    return Contexts(factors, by_byte, aligned_zeros(_NUMBERED, np.uint32)), cells, sets


@step
def add_byte_features(contexts: Contexts, memory: Memory) -> None:
    """Start the sums for a new byte."""
    first = memory.seen[0].profile * _ROWS
    # LLVM would carry one vector of all the lanes round the loop a lane at a time.
    for lane in range(0, _LANES, _PART):
        factors = contexts.factors[first * _LANES + lane :]
        sums = load(factors, N_FEATURES * _LANES, _PART)
        for row in range(N_BIT_FEATURES, N_FEATURES):
            sums = sums + load(factors, row * _LANES, _PART) * memory.values[row]
        store(contexts.by_byte, lane, sums)


@step
def hashed_contexts(contexts: Contexts) -> Any:
    """The vector of hashed contexts. They use no bit features."""
    return load(contexts.by_byte, 0, HASHED)


@step
def add_bit_features(contexts: Contexts, memory: Memory) -> None:
    """Finish the sums for a new bit."""
    first = memory.seen[0].profile * _ROWS
    sums = load(contexts.by_byte, HASHED, _NUMBERED)
    for row in range(N_BIT_FEATURES):
        factors = load(contexts.factors, (first + row) * _LANES + HASHED, _NUMBERED)
        sums = sums + factors * memory.values[row]
    store(contexts.by_bit, 0, sums)
