"""The two-part code through the arithmetic coder."""

import math
from typing import NamedTuple

import numpy as np

from fewbits.coding.coder import Coder, code_choice, code_symbol, is_decoding
from fewbits.core.jit import kernel, step
from fewbits.core.types import Array, Progress, int64
from fewbits.data.symbols import Symbols
from fewbits.sequences.counts import context_ids, count_contexts
from fewbits.sequences.trie import FIRST, VISITS, Trie, find, forget, run_in_slices
from fewbits.sequences.two_part import RESOLUTIONS, log_choose, quantise

_NO_LIMIT = 2**52


class _Model(NamedTuple):
    """Row `r` has the cells `rows[r]:rows[r + 1]`. `cumulative` sums the weights of all cells."""

    rows: Array
    symbols: Array
    cumulative: Array


def code_two_part(coder: Coder, data: Symbols, order: int, progress: Progress | None) -> None:
    """Encode the model and then `data.codes`, or decode into them."""
    size, length = len(data.alphabet), len(data)
    if is_decoding(coder):
        # There are never more cells than symbols.
        model = _Model(*(np.zeros(length + 1, np.int64) for _ in range(3)))
    else:
        model = _fit(data, order)
    rows = code_number(coder, len(model.rows) - 2) + 1
    _code_model(coder, model, rows, size)
    row_at, next_row = np.empty(length, np.int32), np.zeros(1, np.int64)

    def work(trie: Trie, start: int, stop: int) -> None:
        runs = data.runs[data.runs.searchsorted(start, "right") - 1 :]
        _code_data(coder, trie, model, data.codes, runs, start, stop, row_at, next_row)

    run_in_slices(size, order, length, work, progress)


def _fit(data: Symbols, order: int) -> _Model:
    table, _ = count_contexts(data, order)
    first_seen = np.unique(context_ids(data, order), return_index=True)[1]
    supports = np.diff(table.rows)
    cells = np.repeat(first_seen, supports).argsort(kind="stable")
    weights = quantise(table, len(data.alphabet)).weights[cells]
    rows = np.append(0, supports[first_seen.argsort()].cumsum())
    return _Model(rows, table.symbols[cells].astype(np.int64), np.append(0, weights.cumsum()))


@kernel
def code_number(coder: Coder, number: int) -> int:
    """Code a whole number in `naming_bits(number)`."""
    return _code_by_halving(coder, number, int64(_NO_LIMIT), int64(0), int64(0))


@step
def _log_tail(value: int, slots: int, chosen: int) -> float:
    """The log-weight of `value` or more: of a named number, or of the first of `chosen` slots."""
    return log_choose(slots - value, chosen) if chosen else -math.log(value + 1.0)


@step
def _code_by_halving(coder: Coder, value: int, limit: int, slots: int, chosen: int) -> int:
    low, high = 0, limit
    at_low, at_high = _log_tail(int64(0), slots, chosen), -math.inf
    while high - low > 1:
        # A short stride keeps the chance of passing it well within the coder's precision.
        stride = 8 * (limit - low) // chosen if chosen else low
        middle = min((low + high) // 2, low + stride + 1)
        at_middle = _log_tail(middle, slots, chosen)
        above = math.exp(at_middle - at_low) - math.exp(at_high - at_low)
        if code_choice(coder, int(value >= middle), -math.expm1(at_middle - at_low), above):
            low, at_low = middle, at_middle
        else:
            high, at_high = middle, at_middle
    return low


@step
def _code_subset(coder: Coder, members: Array, first: int, stop: int) -> None:
    """Code rising `members` from `first` up to `stop`, with every such set equally likely."""
    for index in range(len(members)):
        slots, chosen = stop - first, len(members) - index
        gap = _code_by_halving(coder, members[index] - first, slots - chosen + 1, slots, chosen)
        members[index] = first + gap
        first += gap + 1


@kernel
def _code_model(coder: Coder, model: _Model, count: int, size: int) -> None:
    rows, symbols, cumulative = model
    named = int64(0)
    for row in range(count):
        start = rows[row]
        support = _code_by_halving(coder, rows[row + 1] - start - 1, size, named, named) + 1
        stop = rows[row + 1] = start + support
        _code_subset(coder, symbols[start:stop], named, size)
        resolution = 0
        if support > 1:
            while support << resolution < cumulative[stop] - cumulative[start]:
                resolution += 1
            resolution = _code_by_halving(coder, resolution, int64(RESOLUTIONS), named, named)
        cumulative[stop] = cumulative[start] + (support << resolution)
        _code_subset(coder, cumulative[start + 1 : stop], cumulative[start] + 1, cumulative[stop])


@kernel
def _code_data(
    coder: Coder,
    trie: Trie,
    model: _Model,
    codes: Array,
    runs: Array,
    start: int,
    stop: int,
    row_at: Array,
    next_row: Array,
) -> None:
    if start == 0:
        forget(trie)
    run = 0
    for position in range(start, stop):
        run += position == runs[run + 1]
        length = find(trie, codes, position, position - runs[run])
        node = trie.path[length - 1]
        if trie.nodes[node, VISITS]:
            row_at[position] = row_at[trie.nodes[node, FIRST]]
        else:
            row_at[position] = next_row[0]
            next_row[0] += 1
        for depth in range(length):
            trie.nodes[trie.path[depth], VISITS] += 1
        first, last = model.rows[row_at[position]], model.rows[row_at[position] + 1]
        index = np.searchsorted(model.symbols[first:last], codes[position])
        index = code_symbol(coder, index, model.cumulative[first : last + 1])
        codes[position] = model.symbols[first + index]
