"""The arithmetic coder, for use inside kernels.

One set of steps both encodes and decodes, so a model is written once: it passes the value to code
and carries on with the value returned. A decoder ignores the first and finds the second.

Models code binary decisions, in integers. The interval [low, high] always holds the stream's value,
and low < high, so both outcomes of every decision stay codable.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros

from fewbits.core.jit import step
from fewbits.core.types import Array, int64

PROBABILITY_BITS = 32
CERTAIN = 1 << PROBABILITY_BITS
# `code_symbols` takes weights that sum to 2**WEIGHT_BITS.
WEIGHT_BITS = 36

_LOW, _HIGH, _VALUE, _POSITION, _DECODING = range(5)
_REGISTER_BYTES = 8

# Numba turns a mix of signed and unsigned 64-bit integers into floats, so these are unsigned too.
_ONE, _BYTE, _BYTE_MASK, _TOP_BYTE = np.uint64(1), np.uint64(8), np.uint64(255), np.uint64(56)
_HALF, _HALF_MASK = np.uint64(PROBABILITY_BITS), np.uint64(CERTAIN - 1)
_WEIGHT_SHIFT, _WHOLE_BYTES, _LEAST_UNIT = np.uint64(WEIGHT_BITS), np.uint64(56), np.uint64(256)


class Coder(NamedTuple):
    """An encoder's or a decoder's state. No step reads or writes outside `stream`."""

    registers: Array
    stream: Array


def encoder(capacity: int) -> Coder:
    """An encoder with room for `capacity` bytes. Past that it only counts them."""
    return Coder(np.array([0, 2**64 - 1, 0, 0, 0], np.uint64), np.empty(capacity, np.uint8))


def decoder(stream: bytes | memoryview) -> Coder:
    """A decoder of `stream`, which reads as zeros past its end."""
    value = int.from_bytes(bytes(stream[:_REGISTER_BYTES]).ljust(_REGISTER_BYTES, b"\0"))
    registers = np.array([0, 2**64 - 1, value, _REGISTER_BYTES, 1], np.uint64)
    return Coder(registers, np.frombuffer(bytearray(stream) + bytes(_REGISTER_BYTES), np.uint8))


def written(coder: Coder) -> int:
    """The length in bytes of the stream if it ended here, whether or not it fits."""
    registers: list[int] = coder.registers.tolist()
    return registers[_POSITION] + 1 - _REGISTER_BYTES * registers[_DECODING]


def finish(coder: Coder) -> bytes:
    """The encoder's stream. Its capacity must be at least `written(coder)`."""
    length = written(coder)
    if length > len(coder.stream):
        raise OverflowError(f"the stream needs {length} bytes but has {len(coder.stream)}")
    # The ends differ in their top byte, so one more byte names a point between them.
    coder.stream[length - 1] = (coder.registers.item(_LOW) >> 56) + 1
    return coder.stream[:length].tobytes()


@step
def is_decoding(coder: Coder) -> bool:
    """Whether the values passed in are ignored."""
    return bool(coder.registers[_DECODING])


@step
def code_bit(coder: Coder, bit: int, chance_of_one: int) -> int:
    """Code one decision. `chance_of_one` is out of `CERTAIN`, from 0 to `CERTAIN − 1`."""
    registers, stream = coder
    low, high = registers[_LOW], registers[_HIGH]
    span, chance = high - low, np.uint64(chance_of_one)
    middle = low + (span >> _HALF) * chance + (((span & _HALF_MASK) * chance) >> _HALF)
    decoding = is_decoding(coder)
    one = registers[_VALUE] <= middle if decoding else bit != 0
    high = middle if one else high
    low = low if one else middle + _ONE
    while (low ^ high) >> _TOP_BYTE == 0:
        position = np.int64(registers[_POSITION])
        if decoding:
            following = stream[position] if position < len(stream) else np.uint8(0)
            registers[_VALUE] = (registers[_VALUE] << _BYTE) | np.uint64(following)
        elif position < len(stream):
            stream[position] = low >> _TOP_BYTE
        registers[_POSITION] = position + 1
        low = low << _BYTE
        high = (high << _BYTE) | _BYTE_MASK
    registers[_LOW], registers[_HIGH] = low, high
    return 1 if one else 0


@step
def code_choice(coder: Coder, bit: int, weight_of_zero: float, weight_of_one: float) -> int:
    """Code one decision between two weights. Either may be 0, and is still codable."""
    total = weight_of_zero + weight_of_one
    share = weight_of_one / total if total > 0 else 0.5
    return code_bit(coder, bit, min(max(int(share * CERTAIN), 1), CERTAIN - 1))


@step
def code_symbol(coder: Coder, symbol: int, cumulative: Array) -> int:
    """Code a symbol whose weight is `cumulative[symbol + 1] − cumulative[symbol]`, by halving."""
    low, high = 0, len(cumulative) - 1
    while high - low > 1:
        middle = (low + high) // 2
        below = float(cumulative[middle] - cumulative[low])
        above = float(cumulative[high] - cumulative[middle])
        if code_choice(coder, int(symbol >= middle), below, above):
            low = middle
        else:
            high = middle
    return low


@step
def code_symbols(coder: Coder, message: Array, cumulative: Array, guide: Array) -> None:
    """Code a message under one distribution, in one step a symbol where there is room for that.

    No weight may be 0, and an encoder needs 8 bytes to spare. For a decoder, `guide` has the symbol
    at each of a power of two of even marks along `cumulative`, and then the last symbol.
    """
    registers, stream = coder
    decoding, last_word = is_decoding(coder), len(stream) - _REGISTER_BYTES
    guide_shift = WEIGHT_BITS - (63 - leading_zeros(len(guide) - 1))
    index = 0
    while index < len(message):
        low, high, value = registers[_LOW], registers[_HIGH], registers[_VALUE]
        position = int64(registers[_POSITION])
        while index < len(message) and (high - low) >> _WEIGHT_SHIFT >= _LEAST_UNIT:
            unit, place = (high - low) >> _WEIGHT_SHIFT, np.uint64(min(position, last_word))
            if decoding and len(cumulative) == 3:  # two symbols need no division
                message[index] = value - low >= unit * np.uint64(cumulative[1])
            elif decoding:
                point = min(int64((value - low) // unit), (1 << WEIGHT_BITS) - 1)
                message[index] = _symbol_at(point, cumulative, guide, point >> guide_shift)
            symbol = np.uint64(message[np.uint64(index)])
            high = low + unit * np.uint64(cumulative[symbol + _ONE]) - _ONE
            low += unit * np.uint64(cumulative[symbol])
            # All settled bytes move at once: a loop's length would often be mispredicted.
            shift = leading_zeros(low ^ high) & _WHOLE_BYTES
            if decoding:
                value = value << shift | _read_word(stream, place) >> _BYTE >> (_TOP_BYTE - shift)
            else:
                _write_word(stream, place, low)
            low, high = low << shift, ~(~high << shift)
            position, index = position + int64(shift // _BYTE), index + 1
        registers[_LOW], registers[_HIGH], registers[_VALUE] = low, high, value
        registers[_POSITION] = position
        if index < len(message):
            message[index] = code_symbol(coder, int64(message[index]), cumulative)
            index += 1


@step
def _symbol_at(point: int, cumulative: Array, guide: Array, mark: int) -> int:
    first, last = guide[np.uint64(mark)], guide[np.uint64(mark + 1)]
    while first < last:
        middle = (first + last + 1) >> 1
        reached = cumulative[np.uint64(middle)] <= point
        first, last = middle if reached else first, last if reached else middle - 1
    return int64(first)


@step
def _read_word(stream: Array, place: np.uint64) -> np.uint64:
    word = np.uint64(0)
    for offset in range(_REGISTER_BYTES):
        word = word << _BYTE | np.uint64(stream[place + np.uint64(offset)])
    return word


@step
def _write_word(stream: Array, place: np.uint64, word: np.uint64) -> None:
    for offset in range(_REGISTER_BYTES):
        stream[place + np.uint64(offset)] = word >> (_TOP_BYTE - _BYTE * np.uint64(offset))
