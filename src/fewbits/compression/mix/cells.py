"""Cells, each of which learns the chance of a 1 after one bit history or in one direct context."""

from typing import Any, NamedTuple

import numpy as np

from fewbits.compression.mix.histories import state_machine
from fewbits.compression.mix.tunings import CELLS, DIRECT, HASHED, Tuning
from fewbits.core.aligned import aligned_zeros
from fewbits.core.jit import step
from fewbits.core.lanes import gather
from fewbits.core.simd import convert, load, reinterpret, spread, store
from fewbits.core.types import Array

# A cell holds its chance less a half in its top 22 bits, and its count of updates below. So a zero
# is an unused cell with no opinion.
_COUNT_BITS = 10
_HALF = 1 << 21
# A cell with this count does not learn.
_FROZEN = 2**_COUNT_BITS - 1
# Keeps the log-odds within ±14 bits.
_FLOOR = 256
_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127


class Cells(NamedTuple):
    """`chosen` numbers the cells in use for this bit, and `values` is a copy of them."""

    table: Array
    chosen: Array
    values: Array
    limits: Array
    per_profile: int


def history_cells(tuning: Tuning) -> Array:
    """One profile's first cells: for each history, a cell a lane, which starts from its counts."""
    zeros, ones = state_machine(tuning.rule)[1].T
    offsets = _HALF * (ones - zeros) * 4 // (4 * (ones + zeros) + tuning.prior_quarters)
    cells: Array = (offsets << _COUNT_BITS | tuning.first_count).astype(np.int32)
    cells[0] = _FROZEN
    return cells.repeat(HASHED)


def new_cells(tuning: Tuning, first: Array, count: int) -> Cells:
    """`count` cells, which start with `first` for each profile."""
    table = aligned_zeros(count, np.int32)
    table[: len(first) * len(tuning.profiles)] = np.tile(first, len(tuning.profiles))
    limits = np.repeat(np.array(tuning.count_limits, np.int32), (HASHED, DIRECT))
    chosen, values = aligned_zeros(CELLS, np.uint32), aligned_zeros(CELLS, np.int32)
    return Cells(table, chosen, values, limits, len(first))


@step
def set_chance(cells: Cells, cell: int, chance: float) -> None:
    """Put another model's chance in a cell. Anything outside 0 to 1, even NaN, is no opinion."""
    known = chance if 0 <= chance <= 1 else 0.5
    cells.table[cell] = (int(known * (2 * _HALF - 1)) - _HALF) << _COUNT_BITS


@step
def _log2(values: Any) -> Any:
    """A biased log₂ that is straight between powers of 2: the bits of each value as a float.

    The values are under 2^24, so nothing is rounded.
    """
    return reinterpret(convert(values, np.float32), np.int32)


@step
def ask_cells(cells: Cells, inputs: Array) -> None:
    """Give the mixer each chosen cell's log-odds, and then each one's chance less a half."""
    values = gather(cells.table, cells.chosen, 0, CELLS)
    store(cells.values, 0, values)
    ones = (values >> _COUNT_BITS) + _HALF
    zeros = ones ^ (2 * _HALF - 1)
    store(inputs, 0, (_log2(ones + _FLOOR) - _log2(zeros + _FLOOR)) >> (_MANTISSA_BITS - 8))
    store(inputs, CELLS, values >> 22)


@step
def update_cells(cells: Cells, bit: int) -> None:
    """Move each chosen cell towards `bit`, by the power of 2 nearest to 1 / (count + 1.5)."""
    values = load(cells.values, 0, CELLS)
    counts = values & _FROZEN
    errors = spread(_HALF - 1 if bit else -_HALF, np.int32, CELLS) - (values >> _COUNT_BITS)
    shifts = (_log2(counts * 3 + 5) >> _MANTISSA_BITS) - (_EXPONENT_BIAS + 1)
    # Each of these is −1 where it holds, and 0 elsewhere.
    learning = (counts - _FROZEN) >> 31
    counting = (counts - load(cells.limits, 0, CELLS)) >> 31
    store(cells.values, 0, values + (((errors >> shifts) & learning) << _COUNT_BITS) - counting)
    for lane in range(CELLS):
        cells.table[cells.chosen[lane]] = cells.values[lane]
