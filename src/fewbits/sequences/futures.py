"""Growing a machine by comparing futures.

Growth starts from a word after which the state is known, and carries the state along the sequence.
Where the machine has no transition yet, it gathers the futures that follow. They then join the
state whose futures they match, or found a new one.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fewbits.core.jit import kernel, step
from fewbits.core.types import Array, int64
from fewbits.data.symbols import Symbols

MAX_STATES = 64
NO_EDGE = -1

_MOST_WORDS = 256
_PILOT = 4096
# Futures differ if their G statistic exceeds twice its degrees of freedom by this much.
_EVIDENCE = 16.0


class Words(NamedTuple):
    """The words of `length` symbols. `starting[t]` numbers the one at `t`, or is −1 near a break.

    `keys` spell them in rising order, `width` bits a symbol, and `shared` is how many first symbols
    each has in common with the one before.
    """

    length: int
    width: int
    keys: Array
    shared: Array
    starting: Array


def find_words(data: Symbols, max_length: int) -> Words:
    """The longest words that are few enough for the data to count well."""
    width = max((len(data.alphabet) - 1).bit_length(), 1)
    typical_run = int(np.diff(data.runs) @ np.diff(data.runs)) // len(data)
    longest = max(min(max_length, 62 // width, typical_run // 4), 1)
    most = int(np.clip(len(data) // 30, len(data.alphabet), _MOST_WORDS))
    pilot = data.head(_PILOT)
    keys = _keys(pilot.codes, pilot.runs, longest, width)
    fewer = np.cumsum(
        np.bincount(_shared(np.unique(keys[keys >= 0]), longest, width), minlength=longest)
    )
    length = max(int(np.count_nonzero(fewer <= most)), 1)
    while True:
        keys = _keys(data.codes, data.runs, length, width)
        distinct, starting = _number(keys, 2 * _MOST_WORDS)
        if len(starting):
            return Words(length, width, distinct, _shared(distinct, length, width), starting)
        length -= 1


def candidates(data: Symbols, words: Words, boldness: float) -> Iterator[Array]:
    """Successor tables, grown from the most telling word of each of several lengths.

    With `boldness` above 1, less evidence makes a new state.
    """
    count = len(words.keys)
    joint = _past_and_future(words.starting, words.length, count)
    for length in sorted({min(each, words.length) for each in (1, 2, 3, 4, 6, words.length)}):
        endings = np.unique(words.keys & ((1 << length * words.width) - 1), return_inverse=True)[1]
        is_root = endings == _most_telling(joint, endings)
        successors = np.full((MAX_STATES, len(data.alphabet)), NO_EDGE, np.int64)
        # One more entry serves the word number −1.
        states = _grow(data.codes, words, np.append(is_root, False), boldness, successors)
        if states:
            yield successors[:states]


def _shared(keys: Array, length: int, width: int) -> Array:
    differing_bits = [int(each).bit_length() for each in (keys[1:] ^ keys[:-1]).tolist()]
    return np.array([0, *(length - -(-bits // width) for bits in differing_bits)])


@kernel
def _keys(codes: Array, runs: Array, length: int, width: int) -> Array:
    keys = np.empty(len(codes), np.int64)
    for run in range(len(runs) - 1):
        key, stop = 0, runs[run + 1]
        for position in range(stop - 1, runs[run] - 1, -1):
            key = key >> width | int64(codes[position]) << (length - 1) * width
            keys[position] = key if position + length <= stop else -1
    return keys


def _number(keys: Array, most: int) -> tuple[Array, Array]:
    """The distinct keys in order and each position's rank, or nothing if there are over `most`."""
    table, slots = np.full(8 * most, -1), np.empty(len(keys), np.int16)
    if not _hash(keys, table, slots, most):
        return keys[:0], slots[:0]
    distinct = np.sort(table[table >= 0])
    return distinct, np.append(distinct.searchsorted(table), -1).astype(np.int16)[slots]


@kernel
def _hash(keys: Array, table: Array, slots: Array, most: int) -> bool:
    mask = len(table) - 1
    for position in range(len(keys)):
        key = keys[position]
        slot = (key * 0x2545F4914F6CDD1D >> 40) & mask
        while key >= 0 and table[slot] != key:
            if table[slot] >= 0:
                slot = (slot + 1) & mask
            elif most == 0:
                return False
            else:
                table[slot], most = key, most - 1
        slots[position] = slot if key >= 0 else -1
    return True


@kernel
def _past_and_future(starting: Array, length: int, count: int) -> Array:
    joint = np.zeros((count, count), np.int32)
    for position in range(length, len(starting)):
        if _follows_a_word(starting, length, position):
            joint[starting[position - length], starting[position]] += 1
    return joint


@step
def _follows_a_word(starting: Array, length: int, position: int) -> bool:
    """Whether a word ends here and another starts, with no break between."""
    return bool(
        starting[position - length] >= 0 and starting[position - 1] >= 0 and starting[position] >= 0
    )


@kernel
def _most_telling(joint: Array, endings: Array) -> int:
    """The ending after which the future is most certain.

    Entropy is concave, so that ending leaves no doubt about the state, if any does. The estimate is
    leave-one-out, so a rare ending cannot look certain by chance.
    """
    futures = np.zeros((len(joint), len(joint)), np.int64)
    for past in range(len(joint)):
        for future in range(len(joint)):
            futures[endings[past], future] += joint[past, future]
    best, lowest = 0, math.inf
    for ending in range(len(joint)):
        total, cost = 0, 0.0
        for count in futures[ending]:
            if count:
                total, cost = total + count, cost - count * math.log(count - 0.75)
        if total and (cost + len(joint)) / total + math.log(total) < lowest:
            best, lowest = ending, (cost + len(joint)) / total + math.log(total)
    return best


@step
def _log_count(count: float) -> float:
    return count * math.log(count) if count > 1 else 0.0


@step
def _difference(first: Array, second: Array, words: Words) -> float:
    """How far two sets of futures are from being alike: above 1, they differ."""
    first_total = second_total = 0.0
    for word in range(len(first)):
        first_total, second_total = first_total + first[word], second_total + second[word]
    margins = (
        _log_count(first_total + second_total) - _log_count(first_total) - _log_count(second_total)
    )
    worst = -math.inf
    for length in range(1, words.length + 1):
        statistic, cells, one, other = margins, 0, 0.0, 0.0
        for word in range(len(first)):
            one, other = one + first[word], other + second[word]
            if word + 1 == len(first) or words.shared[word + 1] < length:
                if one and other:
                    statistic += _log_count(one) + _log_count(other) - _log_count(one + other)
                cells += one + other > 0
                one = other = 0.0
        worst = max(worst, 2 * statistic / (2 * (cells - 1) + _EVIDENCE))
    return worst


@step
def _gather(codes: Array, words: Words, is_root: Array, successors: Array, futures: Array) -> None:
    """Count futures at each state, and after each missing edge, in the rows past the states'."""
    starting, size, state = words.starting, successors.shape[1], NO_EDGE
    for position in range(words.length, len(codes)):
        future = starting[position]
        if future < 0:
            state = NO_EDGE
            continue
        if state != NO_EDGE:
            edge = state * size + codes[position - 1]
            state = successors[np.uint64(state), codes[position - 1]]
            if state == NO_EDGE:
                futures[MAX_STATES + edge, future] += 1
        if state == NO_EDGE:
            if not is_root[starting[position - words.length]] or starting[position - 1] < 0:
                continue
            state = 0
        futures[np.uint64(state), np.uint64(future)] += 1


@kernel
def _grow(codes: Array, words: Words, is_root: Array, boldness: float, successors: Array) -> int:
    """Fill in `successors`, and return the number of states, or 0 if there are too many."""
    size, states = successors.shape[1], 1
    while True:
        futures = np.zeros((MAX_STATES + states * size, len(words.keys)), np.int32)
        _gather(codes, words, is_root, successors, futures)
        totals, most = np.zeros(states * size, np.int64), 0
        for edge in range(len(totals)):
            for count in futures[MAX_STATES + edge]:
                totals[edge] += count
            most = max(most, totals[edge])
        if most == 0:
            return states
        for edge in range(len(totals)):
            # An edge with little data waits, since closing others brings it more.
            if 4 * totals[edge] < most:
                continue
            target, closest = states, 1 / boldness
            for state in range(states):
                difference = _difference(futures[MAX_STATES + edge], futures[state], words)
                if difference < closest:
                    target, closest = state, difference
            if target == MAX_STATES:
                return 0
            if target == states:
                for word in range(len(words.keys)):
                    futures[states, word] = futures[MAX_STATES + edge, word]
                states += 1
            successors[edge // size, edge % size] = target
