"""One step of the model, which encoder and decoder share.

Sixteen hashed contexts each find a bit history. Each history, and each of eight small contexts,
names a cell, which learns the chance of a 1. The cells' opinions are the mixers' inputs.
"""

import functools
import hashlib
from typing import NamedTuple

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
    LINE,
    aligned_zeros,
    find_bucket,
    line_of,
    state_machine,
)
from fewbits.compression.mix.logistic import CHANCE_BITS, LOGIT_UNIT, STRETCH_BITS, stretch
from fewbits.compression.mix.matches import Matches, aim_matches, follow_matches, new_matches, vote
from fewbits.compression.mix.mixers import INPUTS, MIXERS, Mixers, mix, new_mixers, train
from fewbits.compression.mix.tunings import Tuning
from fewbits.core.jit import kernel, step
from fewbits.core.simd import load, prefetch, store
from fewbits.core.types import Array

HASHED, DIRECT = 16, 8
CELLS = HASHED + DIRECT
# All contexts are worked out together, a lane each: for the cells, then for the mixers' sets.
_LANES = 32
_FINAL = CELLS + MIXERS
_ROWS = N_FEATURES + 1
_ORDERS = 7
_BIAS, _ADVICE = INPUTS - 2, INPUTS - 1

# A cell holds its chance less a half in its top 22 bits, and its count of updates below.
_COUNT_BITS = 10
_FROZEN = 2**_COUNT_BITS - 1
_HALF = 1 << 21
_RATES = np.append(2**17 // (2 * np.arange(_FROZEN) + 3), 0).astype(np.uint16)


class Layout(NamedTuple):
    """A tuning as arrays. A lane's context is a sum of features, each times its factor."""

    factors: Array
    transitions: Array
    first_cells: Array
    cell_count: int
    set_count: int
    final_set_count: int


class Contexts(NamedTuple):
    """Each lane's context: as far as whole bytes decide it, and then for this bit."""

    factors: Array
    by_byte: Array
    by_bit: Array
    keys: Array


class Cells(NamedTuple):
    """The histories and the cells, and the ones that are in use."""

    table: Array
    transitions: Array
    cells: Array
    buckets: Array
    chosen: Array
    states: int
    limit: int
    direct_limit: int


class Predictor(NamedTuple):
    """Everything that the model has learnt."""

    memory: Memory
    matches: Matches
    contexts: Contexts
    cells: Cells
    mixers: Mixers


@functools.cache
def _layout(tuning: Tuning) -> Layout:
    transitions, counts = state_machine(tuning.rule)
    zeros, ones = counts.T
    offsets = (_HALF * (ones - zeros) * 16) // (16 * (ones + zeros) + tuning.prior)
    first_cells = (offsets << _COUNT_BITS | tuning.prior_count).astype(np.int32)
    first_cells[0] = _FROZEN
    first_cells = np.tile(first_cells, len(tuning.profiles) * HASHED)
    factors = np.zeros((len(tuning.profiles), _ROWS, _LANES), np.uint32)
    rows = {name: row for row, name in enumerate(FEATURES)}
    used = {"cells": len(first_cells), "sets": 1, "final sets": 0}
    for table, profile in zip(factors, tuning.profiles, strict=True):
        for lane, context in enumerate(profile.hashed):
            for name in (*context.split(), ""):
                digest = hashlib.sha256(f"{context}/{name}".encode()).digest()
                table[rows[name] if name else -1, lane] = int.from_bytes(digest[:4]) | 1
        small = [("cells", context) for context in profile.direct]
        small += [("sets", context) for context in profile.selectors]
        for lane, (kind, context) in enumerate([*small, ("final sets", profile.final)], HASHED):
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
    lanes = [aligned_zeros(count, np.uint32) for count in (_LANES, _LANES, HASHED, HASHED, CELLS)]
    table = aligned_zeros(min(scale * tuning.lines_per_byte, tuning.most_lines) * LINE, np.uint16)
    states = len(layout.transitions) // 2
    predictor = Predictor(
        new_memory(),
        new_matches(tuning.match_orders, min(4 * scale, tuning.most_match_slots)),
        Contexts(layout.factors, *lanes[:3]),
        Cells(
            table,
            layout.transitions,
            cells,
            lanes[3],
            lanes[4],
            states,
            tuning.limit,
            tuning.direct_limit,
        ),
        new_mixers(layout.set_count, layout.final_set_count, tuning.learning),
    )
    predictor.contexts.by_byte[:] = layout.factors[N_FEATURES * _LANES :][:_LANES]
    return predictor


@kernel
def code_bytes(
    predictor: Predictor, coder: Coder, text: Array, start: int, chances: Array, advice: Array
) -> None:
    """Code a byte of `text`, from `start` on, for each of `chances`, and put its chance there.

    `advice` is another model's logit for each partial byte, or zeros.
    """
    memory, matches, contexts, cells, mixers = predictor
    seen = memory.seen[0]
    for index in range(len(chances)):
        position = start + index
        byte, partial, node, byte_chance = text[position], 1, 1, 1.0
        for shift in range(7, -1, -1):
            if shift % 4 == 3:
                node = 1
                for lane in range(HASHED):
                    cells.buckets[lane] = find_bucket(cells.table, contexts.keys[lane])
            _read_histories(cells, memory, node)
            _observe_bit(memory, matches, partial, shift)
            _choose(contexts, memory, cells)
            _ask_cells(cells, mixers.inputs)
            mixers.inputs[_BIAS], mixers.inputs[_ADVICE] = LOGIT_UNIT, advice[partial]
            final_set = contexts.by_bit[_FINAL]
            chance = mix(mixers, contexts.by_bit[CELLS:], final_set)
            bit = code_bit(coder, byte >> shift & 1, chance << PROBABILITY_BITS - CHANCE_BITS)
            byte_chance *= (chance if bit else 2**CHANCE_BITS - chance) / 2**CHANCE_BITS
            partial += partial + bit
            # Learning comes after each prefetch, to fill the wait for memory.
            if shift == 0:
                text[position] = partial
                aim_matches(matches, partial & 255)
                observe(memory, text, position + 1)
                follow_matches(matches, text, position + 1)
                seen.long_byte = text[matches.each[0].place]
                seen.short_byte = text[matches.each[1].place]
                _sum_features(contexts, memory)
            if shift % 4 == 0:
                _aim(contexts, cells.table, partial if shift else 0)
            _update_cells(cells, node, bit)
            train(mixers, final_set, chance, bit)
            node += node + bit
        chances[index] = byte_chance


@step
def _sum_features(contexts: Contexts, memory: Memory) -> None:
    first = memory.seen[0].profile * _ROWS
    sums = load(contexts.factors, (first + N_FEATURES) * _LANES, _LANES)
    for row in range(N_BIT_FEATURES, N_FEATURES):
        sums = sums + load(contexts.factors, (first + row) * _LANES, _LANES) * memory.values[row]
    store(contexts.by_byte, 0, sums)


@step
def _aim(contexts: Contexts, table: Array, half: int) -> None:
    """Hash each context with the first half of the byte, and start fetching its line."""
    keys = load(contexts.by_byte, 0, HASHED)
    keys = ((keys ^ keys >> 15) + half * 0x3D4D51CB) * 0x2C1B3C6D
    store(contexts.keys, 0, (keys ^ keys >> 13) * 0x297A2D39)
    for lane in range(HASHED):
        prefetch(table, line_of(table, contexts.keys[lane]))


@step
def _read_histories(cells: Cells, memory: Memory, node: int) -> None:
    seen = memory.seen[0]
    first, known = seen.profile * HASHED * cells.states, 0
    for lane in range(HASHED):
        state = cells.table[np.uint32(cells.buckets[lane] + node)]
        cells.chosen[lane] = first + lane * cells.states + state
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
    sums = load(contexts.by_byte, HASHED, HASHED)
    for row in range(N_BIT_FEATURES):
        factors = load(contexts.factors, (first + row) * _LANES + HASHED, HASHED)
        sums = sums + factors * memory.values[row]
    store(contexts.by_bit, HASHED, sums)
    store(cells.chosen, HASHED, load(contexts.by_bit, HASHED, DIRECT))


@step
def _ask_cells(cells: Cells, inputs: Array) -> None:
    for lane in range(CELLS):
        cell = cells.cells[cells.chosen[lane]]
        inputs[lane] = stretch((cell >> 32 - STRETCH_BITS) + 2 ** (STRETCH_BITS - 1))
        inputs[CELLS + lane] = cell >> 22


@step
def _update_cells(cells: Cells, node: int, bit: int) -> None:
    target = _HALF - 1 if bit else -_HALF
    for lane in range(CELLS):
        cell = cells.cells[cells.chosen[lane]]
        count = cell & _FROZEN
        change = (target - (cell >> _COUNT_BITS)) * _RATES[count] >> 16
        limit = cells.limit if lane < HASHED else cells.direct_limit
        cells.cells[cells.chosen[lane]] = cell + (change << _COUNT_BITS) + (count < limit)
    for lane in range(HASHED):
        place = np.uint32(cells.buckets[lane] + node)
        cells.table[place] = cells.transitions[np.uint32(2 * cells.table[place] + bit)]
