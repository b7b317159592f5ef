"""The counting engine: what follows each context, at any order, in O(n) memory.

Contexts are packed into integers, most recent symbol first, and sorted. Contexts that agree on
their recent symbols are then neighbours, so each lower order comes from merging adjacent rows.
A context that reaches past a break is padded with a start marker. Digit 0 is the marker, and a
symbol's digit is its code plus 1.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros

from fewbits.core import simd
from fewbits.core.errors import whole_number
from fewbits.core.jit import kernel, step
from fewbits.core.parallel import checkpoint
from fewbits.core.types import Array, int64
from fewbits.data.symbols import Symbols

MAX_ORDER = 256

_KEY_BITS = 63
_AHEAD = 24


class Counts(NamedTuple):
    """A sparse table with a row for each context seen, and a cell for each symbol that followed.

    Row `r` has the cells `rows[r]:rows[r + 1]`. Of a cell's `counts`, `marked` came from marked
    positions. `shared` is how many recent symbols a row has in common with the one before, or −1
    where a separate model starts. `origin` is its first row in the table of the highest order.
    """

    order: int
    rows: Array
    symbols: Array
    counts: Array
    marked: Array
    shared: Array
    origin: Array


class _Classes(NamedTuple):
    """Positions grouped by their last `length` symbols: `ids` is empty if there is one class.

    Once refined, `ranking` lists the positions by class, and `tied` is where a class has several.
    """

    length: int
    ids: Array
    shared: Array
    example: Array
    ranking: Array | None = None
    tied: Array | None = None


class Contexts(NamedTuple):
    """Spells out the contexts of a highest-order table. `known` counts their unpadded symbols."""

    data: Symbols
    order: int
    known: Array
    keys: Array
    prefix_length: int
    examples: Array

    def spell(self, rows: Array, length: int) -> Array:
        """The last `length` codes of each row's context, most recent first; −1 is the marker."""
        width, keys = _digit_bits(self.data), self.keys[rows].astype(np.int64)[:, None]
        back = np.arange(length)
        shifts = width * np.minimum(self.order - 1 - back, self.order - self.prefix_length)
        codes: Array = ((keys >> shifts) & ((1 << width) - 1)) - 1
        example = self.examples[keys >> (width * (self.order - self.prefix_length))]
        in_prefix = back[: self.prefix_length]
        codes[:, in_prefix] = self.data.codes[np.maximum(example - 1 - in_prefix, 0)]
        codes[back >= self.known[rows, None]] = -1
        return codes


def check_order(order: int, name: str = "order") -> int:
    """Return a valid order or depth."""
    return whole_number(name, order, 0, MAX_ORDER)


def count_contexts(
    data: Symbols, order: int, *, marked: Array | None = None, separate: bool = False
) -> tuple[Counts, Contexts]:
    """Count what follows each context. With `separate`, each sequence has rows of its own."""
    width, mark_bits = _digit_bits(data), int(marked is not None)
    tail_bits = (len(data.alphabet) - 1).bit_length() + mark_bits
    classes = _first_classes(data, separate)
    while (bits := _id_bits(classes) + width * (order - classes.length) + tail_bits) > _KEY_BITS:
        classes = _refine(data, classes, order)
    length, classes = order - classes.length, classes._replace(ranking=None, tied=None)
    keys = np.empty(len(data), np.uint32 if bits <= 32 else np.uint64)
    flags = np.empty(0, bool) if marked is None else marked
    _pack(data.codes, data.runs, classes.ids, classes.length, length, width, tail_bits, flags, keys)
    keys.sort()
    checkpoint()
    table, known = _empty(order, len(keys), len(keys)), np.empty(len(keys), np.int16)
    class_known = np.minimum(since_break(data, classes.example), classes.length)
    sizes = _tabulate(
        keys, length, width, tail_bits, mark_bits, classes.shared, class_known, table, known
    )
    contexts = Contexts(
        data, order, known[: sizes[0]], keys[: sizes[0]].copy(), classes.length, classes.example
    )
    return _trimmed(table, *sizes), contexts


def count_marking_heads(data: Symbols, order: int) -> tuple[Counts, Contexts]:
    """As `count_contexts`, with the first `order` positions after each break marked.

    Those are the positions whose contexts are padded, so the keys need no bit for a mark.
    """
    table, contexts = count_contexts(data, order)
    _mark_rows(table, np.flatnonzero(contexts.known < order))
    return table, contexts


def descend(table: Counts) -> Iterator[Counts]:
    """The table at its own order, then at each lower one down to 0."""
    yield table
    while table.order > 0:
        checkpoint()
        if table.shared.max() < table.order - 1:
            table = table._replace(order=table.order - 1)
        else:
            starts = np.flatnonzero(table.shared < table.order - 1)
            table = gather(table, starts, np.append(starts[1:], len(table.shared)))
            table = table._replace(order=table.order - 1)
        yield table


def gather(table: Counts, starts: Array, stops: Array) -> Counts:
    """A table whose row `i` pools the rows `starts[i]:stops[i]`. The ranges must not overlap."""
    pooled = _empty(table.order, len(starts), len(table.symbols))
    cells = _pool(table, starts, stops, np.full(table.symbols.max() + 1, -1, np.int32), pooled)
    return _trimmed(pooled, len(starts), cells)


def context_ids(data: Symbols, order: int, *, separate: bool = False) -> Array:
    """For each position, the row that its context has in `count_contexts`."""
    classes = _first_classes(data, separate)
    while classes.length < order:
        classes = _refine(data, classes, order)
    return classes.ids if len(classes.ids) else np.zeros(len(data), np.int32)


def heads(data: Symbols, length: int) -> Array:
    """True at the first `length` positions after each break."""
    mask = np.zeros(len(data), bool)
    starts, stops = data.runs[:-1], data.runs[1:]
    for offset in range(length):
        inside = starts + offset < stops
        if not inside.any():
            break
        starts, stops = starts[inside], stops[inside]
        mask[starts + offset] = True
    return mask


def since_break(data: Symbols, positions: Array) -> Array:
    """How many symbols of context each position has."""
    return positions - data.runs[data.runs.searchsorted(positions, "right") - 1]


def _digit_bits(data: Symbols) -> int:
    return len(data.alphabet).bit_length()


def _id_bits(classes: _Classes) -> int:
    return (len(classes.shared) - 1).bit_length()


def _first_classes(data: Symbols, separate: bool) -> _Classes:
    bounds = (
        data.bounds[np.diff(data.bounds, prepend=-1) > 0] if separate else np.array([0, len(data)])
    )
    count = len(bounds) - 1
    ids = np.repeat(np.arange(count, dtype=np.int32), np.diff(bounds) * (count > 1))
    return _Classes(0, ids, np.full(count, -1, np.int16), bounds[:-1])


def _refine(data: Symbols, classes: _Classes, order: int) -> _Classes:
    """Split the classes by as many more symbols as fit in a key."""
    checkpoint()
    width = _digit_bits(data)
    length = min((_KEY_BITS - _id_bits(classes)) // width, order - classes.length)
    keys = np.empty(len(data), np.uint64)
    no_flags = np.empty(0, bool)
    _pack(data.codes, data.runs, classes.ids, classes.length, length, width, 0, no_flags, keys)
    if classes.ranking is None:
        ranking = keys.argsort()
    else:
        ranking, unsettled = classes.ranking, classes.ranking[classes.tied]
        ranking[classes.tied] = unsettled[keys[unsettled].argsort()]
    ids, tied = np.empty(len(data), np.int32), np.empty(len(data), bool)
    shared, example = _rank(keys, ranking, classes.length, length, width, classes.shared, ids, tied)
    # Once every position stands alone, older symbols split nothing.
    reached = order if len(shared) == len(data) else classes.length + length
    return _Classes(reached, ids, shared, example, ranking, tied)


def _empty(order: int, rows: int, cells: int) -> Counts:
    """Room for a table. Pages that it does not fill are never touched, and cost nothing."""
    symbols, counts, marked = (np.empty(cells, np.int32) for _ in range(3))
    row_arrays = np.empty(rows, np.int16), np.empty(rows, np.int32)
    return Counts(order, np.empty(rows + 1, np.int32), symbols, counts, marked, *row_arrays)


def _trimmed(table: Counts, rows: int, cells: int) -> Counts:
    table.rows[rows] = cells
    by_cell = (array[:cells] for array in (table.symbols, table.counts, table.marked))
    return Counts(
        table.order, table.rows[: rows + 1], *by_cell, table.shared[:rows], table.origin[:rows]
    )  # type: ignore[call-arg]


@kernel
def _pack(
    codes: Array,
    runs: Array,
    ids: Array,
    skip: int,
    length: int,
    width: int,
    tail_bits: int,
    flags: Array,
    keys: Array,
) -> None:
    """A key is the position's class, `length` digits from `skip` back, and a tail.

    The tail, if it has any bits, is the symbol and then its flag.
    """
    newest = max(length - 1, 0) * width
    for run in range(len(runs) - 1):
        context = 0
        for position in range(np.uint64(runs[run]), np.uint64(runs[run + 1])):
            key = context | (int64(ids[position]) << length * width if len(ids) else 0)
            tail = int64(codes[position]) if tail_bits else 0
            keys[position] = key << tail_bits | (2 * tail + flags[position] if len(flags) else tail)
            entering = int64(position) - skip
            if length and entering >= runs[run]:
                context = context >> width | (int64(codes[np.uint64(entering)]) + 1) << newest


@kernel
def _rank(
    keys: Array,
    ranking: Array,
    skip: int,
    length: int,
    width: int,
    class_shared: Array,
    ids: Array,
    tied: Array,
) -> tuple[Array, Array]:
    shared, example = np.empty(len(keys), np.int16), np.empty(len(keys), np.int64)
    count, previous = 0, -1
    for rank, position in enumerate(ranking):
        simd.prefetch(keys, ranking[min(rank + _AHEAD, len(keys) - 1)])
        key = int64(keys[position])
        tied[rank] = key == previous
        if key == previous:
            tied[rank - 1] = True
        else:
            shared[count] = _shared(key, previous, skip, length, width, class_shared)
            example[count] = position
            count += 1
        ids[position], previous = count - 1, key
    return shared[:count], example[:count]


@kernel
def _tabulate(
    keys: Array,
    length: int,
    width: int,
    tail_bits: int,
    mark_bits: int,
    class_shared: Array,
    class_known: Array,
    table: Counts,
    known: Array,
) -> tuple[int, int]:
    """Fill the table from sorted keys, and leave each row's context at the front of `keys`."""
    order, rows, symbols, counts, marked, shared, origin = table
    row, cell = np.uint64(0), -1
    previous, count, marks = -1, 0, 0
    for index in range(len(keys)):
        key = int64(keys[index])
        # Written without branches, which would be mispredicted half the time.
        same = key >> mark_bits == previous >> mark_bits
        cell += not same
        count, marks = count * same + 1, marks * same + (key & mark_bits)
        slot = np.uint64(cell)
        symbols[slot] = (key & ((1 << tail_bits) - 1)) >> mark_bits
        counts[slot], marked[slot] = count, marks
        rows[row], keys[row] = cell, key >> tail_bits
        row += np.uint64(key >> tail_bits != previous >> tail_bits)
        previous = key
    previous = -1
    for index in range(int64(row)):
        context = int64(keys[index])
        shared[index] = _shared(context, previous, order - length, length, width, class_shared)
        digits = context & ((1 << length * width) - 1)
        if digits:
            known[index] = order - np.uint32(trailing_zeros(digits)) // np.uint32(width)
        else:
            known[index] = class_known[context >> length * width]
        origin[index], previous = index, context
    return int64(row), cell + 1


@step
def _shared(
    key: int, previous: int, skip: int, length: int, width: int, class_shared: Array
) -> int:
    """How many recent symbols two different contexts have in common."""
    if (key ^ previous) >> length * width:
        return int(class_shared[key >> length * width])
    highest_difference = np.uint32(63 - leading_zeros(key ^ previous))
    return skip + length - 1 - int(highest_difference // np.uint32(width))


@kernel
def _mark_rows(table: Counts, chosen: Array) -> None:
    for row in chosen:
        for cell in range(table.rows[row], table.rows[row + 1]):
            table.marked[cell] = table.counts[cell]


@kernel
def _pool(table: Counts, starts: Array, stops: Array, cell_of: Array, pooled: Counts) -> int:
    _, rows, symbols, counts, marked, shared, origin = table
    size = 0
    for row in range(len(starts)):
        start, first = starts[row], size
        pooled.rows[row], pooled.shared[row], pooled.origin[row] = (
            size,
            shared[start],
            origin[start],
        )
        for cell in range(np.uint64(rows[start]), np.uint64(rows[stops[row]])):
            symbol = np.uint32(symbols[cell])
            # A cell of an earlier row means that this row has not met the symbol yet.
            new = cell_of[symbol] < first
            slot = np.uint64(size if new else cell_of[symbol])
            pooled.symbols[slot], cell_of[symbol] = symbol, slot
            pooled.counts[slot] = pooled.counts[slot] * (not new) + counts[cell]
            pooled.marked[slot] = pooled.marked[slot] * (not new) + marked[cell]
            size += new
    return size
