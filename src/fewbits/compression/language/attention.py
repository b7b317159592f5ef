"""Grouped-query attention with rotary positions, over a window that slides a block at a time.

The cache holds a segment's first block for good, because Llama models park attention there, and
then a ring of the latest blocks. Queries see the first block as if it came just before the ring
(Xiao et al. 2023, "Efficient streaming language models with attention sinks").
"""

from typing import NamedTuple

import numpy as np

from fewbits.compression.exact import LANES, LOG2_E, cos_sin, exp2, log2, softmax
from fewbits.compression.language.config import Config
from fewbits.compression.matrices import (
    INT16_LIMIT,
    TILE_ROWS,
    Scaled,
    left_factor,
    multiply,
    quantize,
)
from fewbits.core.aligned import aligned_zeros, padded
from fewbits.core.jit import kernel, step
from fewbits.core.simd import load, store
from fewbits.core.types import Array

BLOCK = 32

_CACHE_LIMIT = 127
_BUDGET = float(2**31 // (_CACHE_LIMIT + 1) - 2**15)
_IN_RING, _AT_SINK = range(2)
_HIDDEN = -1e30


class Cache(NamedTuple):
    """Keys and values as right factors. The first axis counts (segment, layer, key head)."""

    keys: Array
    key_scales: Array
    values: Array
    value_scales: Array


class Scratch(NamedTuple):
    """One thread's room for a tile of queries."""

    head: Array
    rounded_head: Array
    queries: Scaled
    scores: Array
    shares: Scaled
    ones: Array
    mixed: Array


def new_cache(config: Config, segments: int, slots: int) -> Cache:
    """An empty cache with `slots` positions for each segment, a multiple of `BLOCK`."""
    count, width = segments * config.layers * config.key_heads, padded(config.head_width, LANES)
    return Cache(
        aligned_zeros((count, slots // LANES, width // 2, LANES, 2), np.int8),
        aligned_zeros((count, slots), np.float32),
        aligned_zeros((count, width // LANES, slots // 2, LANES, 2), np.int8),
        aligned_zeros((count, slots), np.float32),
    )


def new_scratch(config: Config, slots: int) -> Scratch:
    """Room for attention over `slots` positions."""
    width = padded(config.head_width, LANES)
    return Scratch(
        aligned_zeros((width,), np.float32),
        aligned_zeros((width,), np.int16),
        left_factor(TILE_ROWS, width),
        aligned_zeros((TILE_ROWS, slots + LANES), np.float32),
        left_factor(TILE_ROWS, slots + BLOCK),
        np.ones(width, np.float32),
        aligned_zeros((TILE_ROWS, width), np.float32),
    )


@kernel
def rotations(config: Config, position: int, slots: int, turns: Array) -> None:
    """Fill `turns[step, (in ring, at sink), (cosine, sine), pair]` for steps from `position`."""
    evicted = max(position // BLOCK * BLOCK + BLOCK - slots, 0)
    for pair in range(config.head_width // 2):
        frequency = exp2(-2 * pair / config.head_width * log2(config.rope_base))
        for ahead in range(len(turns)):
            for view in (_IN_RING, _AT_SINK):
                cosine, sine = cos_sin((position + ahead - view * evicted) * frequency)
                turns[ahead, view, 0, pair], turns[ahead, view, 1, pair] = cosine, sine


@step
def _slot(position: int, slots: int) -> int:
    return position if position < slots else BLOCK + (position - BLOCK) % (slots - BLOCK)


@step
def _rotate(head: Array, turn: Array, out: Array) -> None:
    half = turn.shape[1]
    low, high, out_high = head[:half], head[half:], out[half:]
    for pair in range(half):
        out[pair] = low[pair] * turn[0, pair] - high[pair] * turn[1, pair]
        out_high[pair] = high[pair] * turn[0, pair] + low[pair] * turn[1, pair]


@kernel
def remember(
    config: Config,
    cache: Cache,
    first_entry: int,
    position: int,
    projected: Array,
    turn: Array,
    scratch: Scratch,
) -> None:
    """Store the keys and values of one token, whose `projected` row starts with its queries."""
    width, whole = config.head_width, scratch.rounded_head
    slot = _slot(position, cache.key_scales.shape[1])
    for key_head in range(config.key_heads):
        entry, at = first_entry + key_head, (config.heads + key_head) * width
        _rotate(projected[at:], turn[_IN_RING], scratch.head)
        cache.key_scales[entry, slot] = quantize(scratch.head, whole, _CACHE_LIMIT, _BUDGET)
        keys = cache.keys[entry, slot // LANES]
        for k in range(len(whole)):
            keys[k >> 1, slot % LANES, k & 1] = whole[k]
        value = projected[at + config.key_heads * width :]
        for k in range(width):
            scratch.head[k] = value[k]
        cache.value_scales[entry, slot] = quantize(scratch.head, whole, _CACHE_LIMIT, _BUDGET)
        values = cache.values[entry]
        for k in range(len(whole)):
            values[k // LANES, slot // 2, k % LANES, slot % 2] = whole[k]


@kernel
def attend(
    config: Config,
    cache: Cache,
    entry: int,
    position: int,
    projected: Array,
    turns: Array,
    out: Array,
    scratch: Scratch,
) -> None:
    """Fill `out` for one key head's queries, of tokens from `position` on within one block."""
    width, group = config.head_width, config.heads // config.key_heads
    first_head = entry % config.key_heads * group
    slots = cache.key_scales.shape[1]
    filled = min(position // BLOCK * BLOCK + BLOCK, slots)
    queries, scores, shares = scratch.queries, scratch.scores, scratch.shares
    to_bits = np.float32(LOG2_E / np.sqrt(width))
    for first in range(0, len(projected) * group, TILE_ROWS):
        rows = min(len(projected) * group - first, TILE_ROWS)
        for view, start, stop in ((_AT_SINK, 0, BLOCK), (_IN_RING, BLOCK, filled)):
            for row in range(rows):
                ahead, head = divmod(first + row, group)
                query = projected[ahead, (first_head + head) * width :]
                _rotate(query, turns[ahead, view], scratch.head)
                scale = quantize(scratch.head, queries.values[row], INT16_LIMIT, _BUDGET)
                queries.scales[row] = scale * to_bits
            keys = cache.keys[entry, start // LANES : stop // LANES]
            key_scales = cache.key_scales[entry, start:stop]
            multiply(queries, rows, Scaled(keys, key_scales), len(scratch.head), scores, start)
        for row in range(rows):
            slot = _slot(position + (first + row) // group, slots)
            weights, value_scales = scores[row, :filled], cache.value_scales[entry]
            shares.scales[row] = _share_out(weights, slot, value_scales, shares.values[row])
        multiply(shares, rows, Scaled(cache.values[entry], scratch.ones), filled, scratch.mixed, 0)
        for row in range(rows):
            ahead, head = divmod(first + row, group)
            target = out[ahead, (first_head + head) * width :]
            for k in range(width):
                target[k] = scratch.mixed[row, k]


@step
def _share_out(weights: Array, slot: int, value_scales: Array, shares: Array) -> float:
    """Turn a query's scores into whole shares of the values, and return their scale."""
    # The rest of the block holds later tokens or evicted ones, depending on the batch.
    unseen = weights[slot + 1 : slot // BLOCK * BLOCK + BLOCK]
    for at in range(len(unseen)):
        unseen[at] = _HIDDEN
    whole = softmax(weights, weights)
    for at in range(len(unseen)):
        unseen[at] = 0
    for at in range(0, len(weights), LANES):
        store(weights, at, load(weights, at, LANES) * load(value_scales, at, LANES))
    return float(quantize(weights, shares, INT16_LIMIT, _BUDGET) / whole)
