"""One step of the model, which encoder and decoder share.

Sixteen hashed contexts each find a bit history. Each history, and each of eight small contexts,
names a cell, which learns the chance of a 1. The cells' opinions are the mixers' inputs.
"""

import functools
import hashlib
from typing import Any, NamedTuple

import numpy as np

from fewbits.coding.coder import PROBABILITY_BITS, Coder, code_bit
from fewbits.compression.mix.features import (
    FEATURES,
    N_BIT_FEATURES,
    N_FEATURES,
    Memory,
    new_memory,
    observe,
)
from fewbits.compression.mix.histories import (
    HASHED,
    Histories,
    aim_histories,
    aligned_zeros,
    find_buckets,
    new_histories,
    update_histories,
    state_machine,
)
from fewbits.compression.mix.matches import Matches, aim_matches, follow_matches, new_matches, vote
from fewbits.compression.mix.mixer import CHANCE_BITS, INPUTS, SELECTORS, Mixer, mix, new_mixer, train
from fewbits.compression.mix.tunings import Tuning
from fewbits.core.jit import kernel, step
from fewbits.core.gather import gather
from fewbits.core.simd import convert, load, prefetch, reinterpret, spread, store
from fewbits.core.types import Array

DIRECT = 4
CELLS = HASHED + DIRECT
# All contexts are worked out together, a lane each: for the cells, then for the mixers' sets.
_SMALL = DIRECT + SELECTORS
_LANES = HASHED + _SMALL
_ROWS = N_FEATURES + 1
_ORDERS = 6

# A cell holds its chance less a half in its top 22 bits, and its count of updates below.
_COUNT_BITS = 10
_FROZEN = 2**_COUNT_BITS - 1
_HALF = 1 << 21


class Layout(NamedTuple):
    """A tuning as arrays. A lane's context is a sum of features, each times its factor."""

    factors: Array
    transitions: Array
    first_cells: Array
    cell_count: int
    set_count: int


class Contexts(NamedTuple):
    """Each lane's context: as far as whole bytes decide it, and then for this bit."""

    factors: Array
    by_byte: Array
    by_bit: Array


class Cells(NamedTuple):
    """The histories and the cells, and the ones that are in use."""

    cells: Array
    chosen: Array
    values: Array
    limits: Array
    states: int


class Predictor(NamedTuple):
    """Everything that the model has learnt."""

    memory: Memory
    matches: Matches
    contexts: Contexts
    histories: Histories
    cells: Cells
    mixer: Mixer
    first_weight: int
    tolerance: int
    cell_tolerance: int


@functools.cache
def _layout(tuning: Tuning) -> Layout:
    transitions, counts = state_machine(tuning.rule)
    zeros, ones = counts.T
    offsets = (_HALF * (ones - zeros) * 16) // (16 * (ones + zeros) + tuning.prior)
    first_cells = (offsets << _COUNT_BITS | tuning.prior_count).astype(np.int32)
    first_cells[0] = _FROZEN
    first_cells = np.tile(first_cells.repeat(HASHED), len(tuning.profiles))
    factors = np.zeros((len(tuning.profiles), _ROWS, _LANES), np.uint32)
    rows = {name: row for row, name in enumerate(FEATURES)}
    used = {"cells": len(first_cells), "sets": 0}
    for table, profile in zip(factors, tuning.profiles, strict=True):
        for lane, context in enumerate(profile.hashed):
            for name in (*context.split(), ""):
                digest = hashlib.sha256(f"{context}/{name}".encode()).digest()
                table[rows[name] if name else -1, lane] = int.from_bytes(digest[:4]) | 1
        small = [("cells", context) for context in profile.direct]
        small += [("sets", context) for context in profile.selectors]
        for lane, (kind, context) in enumerate(small, HASHED):
            table[-1, lane], size = used[kind], 1
            for name in reversed(context.split()):
                table[rows[name], lane] = size
                size *= FEATURES[name]
            used[kind] += size
    return Layout(factors.ravel(), transitions, first_cells, *used.values())


def new_predictor(tuning: Tuning, size: int) -> Predictor:
    """An untrained model, with tables to suit `size` bytes."""
    layout, scale = _layout(tuning), 1 << max(size, 256).bit_length()
    cells = np.zeros(layout.cell_count, np.int32)
    cells[: len(layout.first_cells)] = layout.first_cells
    lanes = [aligned_zeros(count, np.uint32) for count in (_LANES, _LANES, CELLS)]
    states = len(layout.transitions) // 2
    limits = np.array([tuning.limit] * HASHED + [tuning.direct_limit] * DIRECT, np.int32)
    predictor = Predictor(
        new_memory(),
        new_matches(tuning.match_orders, min(4 * scale, tuning.most_match_slots)),
        Contexts(layout.factors, *lanes[:2]),
        new_histories(tuning.rule, min(scale * tuning.lines_per_byte, tuning.most_lines)),
        Cells(cells, lanes[2], aligned_zeros(CELLS, np.int32), limits, states),
        new_mixer(layout.set_count, tuning.learning),
        tuning.learning.first_weight << 18,
        tuning.learning.tolerance,
        tuning.cell_tolerance,
    )
    predictor.contexts.by_byte[:] = layout.factors[N_FEATURES * _LANES :][:_LANES]
    return predictor


@kernel
def code_bytes(
    predictor: Predictor, coder: Coder, text: Array, start: int, chances: Array
) -> None:
    """Code a byte of `text`, from `start` on, for each of `chances`, and put its chance there."""
    memory, matches, contexts, histories, cells, mixer, first_weight, tolerance, cell_tolerance = predictor
    sets = contexts.by_bit[CELLS:]
    seen = memory.seen[0]
    for index in range(len(chances)):
        position = start + index
        byte, partial, node, byte_chance = text[position], 1, 1, 1.0
        for shift in range(7, -1, -1):
            if shift % 4 == 3:
                node = 1
                find_buckets(histories)
            _read_histories(histories, cells, memory, node)
            _observe_bit(memory, matches, partial, shift)
            _choose(contexts, memory, cells)
            _ask_cells(cells, mixer.inputs)
            chance = mix(mixer, sets, first_weight)
            bit = code_bit(coder, byte >> shift & 1, chance << PROBABILITY_BITS - CHANCE_BITS)
            byte_chance *= (chance if bit else 2**CHANCE_BITS - chance) / 2**CHANCE_BITS
            partial += partial + bit
            # Learning comes after each prefetch, to fill the wait for memory.
            if shift == 0:
                text[position] = partial
                aim_matches(matches, partial & 255)
                observe(memory, text, position + 1)
                _sum_features(contexts, memory)
            if shift % 4 == 0:
                aim_histories(histories, load(contexts.by_byte, 0, HASHED), partial if shift else 0)
            error = (bit << CHANCE_BITS) - chance
            update_histories(histories, node, bit)
            if abs(error) > cell_tolerance:
                _update_cells(cells, bit)
            if abs(error) > tolerance:
                train(mixer, sets, error)
            node += node + bit
        follow_matches(matches, text, position + 1)
        seen.long_byte = text[matches.each[0].place]
        seen.short_byte = text[matches.each[1].place]
        chances[index] = byte_chance


@step
def _sum_features(contexts: Contexts, memory: Memory) -> None:
    first = memory.seen[0].profile * _ROWS
    sums = load(contexts.factors, (first + N_FEATURES) * _LANES, _LANES)
    for row in range(N_BIT_FEATURES, N_FEATURES):
        sums = sums + load(contexts.factors, (first + row) * _LANES, _LANES) * memory.values[row]
    store(contexts.by_byte, 0, sums)


@step
def _read_histories(histories: Histories, cells: Cells, memory: Memory, node: int) -> None:
    seen = memory.seen[0]
    first, known = seen.profile * HASHED * cells.states, 0
    for lane in range(HASHED):
        state = histories.table[node:][histories.buckets[lane]]
        cells.chosen[lane] = first + state * HASHED + lane
        known += state != 0
        if lane == _ORDERS - 1:
            seen.orders = known
    seen.known = known


@step
def _observe_bit(memory: Memory, matches: Matches, partial: int, shift: int) -> None:
    seen = memory.seen[0]
    long = vote(matches.each[0].state, seen.long_byte, partial, shift)
    short = vote(matches.each[1].state, seen.short_byte, partial, shift)
    seen.partial, seen.bit, seen.long_vote, seen.short_vote = partial, 7 - shift, long, short
    seen.votes = 3 * ((long != 0) + (long & 1)) + (short != 0) + (short & 1)


@step
def _choose(contexts: Contexts, memory: Memory, cells: Cells) -> None:
    first = memory.seen[0].profile * _ROWS
    sums = load(contexts.by_byte, HASHED, _SMALL)
    for row in range(N_BIT_FEATURES):
        factors = load(contexts.factors, (first + row) * _LANES + HASHED, _SMALL)
        sums = sums + factors * memory.values[row]
    store(contexts.by_bit, HASHED, sums)
    store(cells.chosen, HASHED, load(contexts.by_bit, HASHED, DIRECT))


@step
def _log2(values: Any) -> Any:
    """127 + log₂, in units of 2^−23 and straight between powers of 2. The conversion is exact."""
    return reinterpret(convert(values, np.float32), np.int32)


@step
def _ask_cells(cells: Cells, inputs: Array) -> None:
    for lane in range(0, CELLS, 8):
        values = gather(cells.cells, cells.chosen, lane, 8)
        store(cells.values, lane, values)
        ones = (values >> _COUNT_BITS) + _HALF
        logits = _log2(ones + 256) - _log2((ones ^ 2 * _HALF - 1) + 256)
        store(inputs, lane, logits >> 15)
        store(inputs, CELLS + lane, values >> 22)


@step
def _update_cells(cells: Cells, bit: int) -> None:
    for lane in range(0, CELLS, 8):
        values = load(cells.values, lane, 8)
        counts = values & _FROZEN
        errors = spread(_HALF - 1 if bit else -_HALF, np.int32, 8) - (values >> _COUNT_BITS)
        changes = (errors >> (_log2(counts * 3 + 5) >> 23) - 128) & counts - _FROZEN >> 31
        young = counts - load(cells.limits, lane, 8) >> 31
        store(cells.values, lane, values + (changes << _COUNT_BITS) - young)
    for lane in range(CELLS):
        cells.cells[cells.chosen[lane]] = cells.values[lane]


