"""The model's state, and its mixing of one byte.

Each hashed context finds a bit history. Each history, and each direct context, names a cell. The
mixer weighs the cells' opinions into the chance that the next bit is a 1.
"""

from typing import NamedTuple

from fewbits.coding.coder import PROBABILITY_BITS, Coder, code_bit
from fewbits.compression.mix.cells import Cells, ask_cells, history_cells, new_cells, update_cells
from fewbits.compression.mix.contexts import (
    Contexts,
    add_bit_features,
    add_byte_features,
    hashed_contexts,
    new_contexts,
)
from fewbits.compression.mix.features import Memory, new_memory
from fewbits.compression.mix.guesses import (
    Guesses,
    new_guesses,
)
from fewbits.compression.mix.histories import (
    Histories,
    aim_histories,
    find_buckets,
    new_histories,
    update_histories,
)
from fewbits.compression.mix.matches import (
    Matches,
    new_matches,
    vote,
)
from fewbits.compression.mix.mixer import CHANCE_BITS, Mixer, mix, new_mixer, train
from fewbits.compression.mix.rests import new_rest
from fewbits.compression.mix.tunings import DIRECT, HASHED, ORDERS, Tuning
from fewbits.core.jit import step
from fewbits.core.simd import load, store
from fewbits.core.types import Array


class Predictor(NamedTuple):
    """Everything that the model has learnt."""

    memory: Memory
    matches: Matches
    contexts: Contexts
    histories: Histories
    cells: Cells
    mixer: Mixer
    tolerances: tuple[int, int]
    guesses: Guesses
    rest: Array
    coasting_length: int


def new_predictor(tuning: Tuning, scale: int) -> Predictor:
    """An untrained model, with tables for `scale` bytes, a power of 2."""
    first = history_cells(tuning)
    contexts, cells, sets = new_contexts(tuning.profiles, len(first) * len(tuning.profiles))
    return Predictor(
        new_memory(),
        new_matches(tuning.match_orders, min(4 * scale, tuning.most_match_slots)),
        contexts,
        new_histories(tuning.rule, min(scale * tuning.lines_per_byte, tuning.most_lines)),
        new_cells(tuning, first, cells),
        new_mixer(sets, tuning.learning),
        tuning.tolerances,
        new_guesses(tuning.tries_a_miss),
        new_rest(tuning.longest_rest),
        tuning.coasting_length,
    )


@step
def aim(predictor: Predictor) -> None:
    """Get ready to mix a byte. Doing so twice changes nothing."""
    add_byte_features(predictor.contexts, predictor.memory)
    aim_histories(predictor.histories, hashed_contexts(predictor.contexts), 0)


@step
def code_mixed(predictor: Predictor, coder: Coder, byte: int) -> tuple[int, float]:
    """Code a byte bit by bit, and return it with its chance."""
    memory, matches, contexts, histories, cells, mixer, tolerances, _, _, _ = predictor
    sets = contexts.by_bit[DIRECT:]
    # `partial` is the byte's bits so far and `node` its half's, each after a leading 1.
    partial, node, byte_chance = 1, 1, 1.0
    for shift in range(7, -1, -1):
        if shift % 4 == 3:
            node = 1
            find_buckets(histories)
        _observe_bit(memory, matches, partial, shift)
        _choose_cells(cells, contexts, histories, memory, node)
        ask_cells(cells, mixer.inputs)
        chance = mix(mixer, sets)
        bit = code_bit(coder, byte >> shift & 1, chance << (PROBABILITY_BITS - CHANCE_BITS))
        error = (bit << CHANCE_BITS) - chance
        byte_chance *= 1 - abs(error) / 2**CHANCE_BITS
        partial += partial + bit
        if shift == 4:
            aim_histories(histories, hashed_contexts(contexts), partial)
        # Learning comes after the prefetches, to fill the wait for memory.
        update_histories(histories, node, bit)
        if abs(error) > tolerances[0]:
            update_cells(cells, bit)
        if abs(error) > tolerances[1]:
            train(mixer, sets, error)
        node += node + bit
    return partial & 255, byte_chance


@step
def _observe_bit(memory: Memory, matches: Matches, partial: int, shift: int) -> None:
    seen, long, short = memory.seen[0], matches.each[0], matches.each[1]
    seen.partial, seen.bit = partial, 7 - shift
    seen.long_vote, seen.short_vote = vote(long, partial, shift), vote(short, partial, shift)


@step
def _choose_cells(
    cells: Cells, contexts: Contexts, histories: Histories, memory: Memory, node: int
) -> None:
    seen, table = memory.seen[0], histories.table[node:]
    first, orders = seen.profile * cells.per_profile, 0
    for lane in range(HASHED):
        history = table[histories.buckets[lane]]
        cells.chosen[lane] = first + history * HASHED + lane
        orders += lane < ORDERS and history != 0
    seen.orders = orders
    add_bit_features(contexts, memory)
    store(cells.chosen, HASHED, load(contexts.by_bit, 0, DIRECT))
