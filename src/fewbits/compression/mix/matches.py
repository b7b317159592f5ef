"""Match models: each follows an earlier place where the last bytes were the same."""

from typing import Any, NamedTuple

import numpy as np

from fewbits.core.jit import step
from fewbits.core.simd import prefetch
from fewbits.core.types import Array

# `state` sums up the match's length and its recent misses, and is 0 if there is no match.
_FIELDS = ("order", "hash", "slot", "place", "length", "misses", "state", "expected")
_MATCH = np.dtype([(name, np.int64) for name in _FIELDS], align=True)
_HASH_BITS = 48
_HASH = 0x1E35A7BD2C6F
_LONGEST_CHECK = 32
_MOST_MISSES = 8
_FORGIVING_LENGTH = 16
_LENGTH_STEPS = (1, 2, 3, 4, 6, 8, 10, 12, 16, 20, 24, 32, 64, 128, 512)
_LENGTH_CLASS = np.searchsorted(_LENGTH_STEPS, np.arange(_LENGTH_STEPS[-1] + 1), "right").astype(
    np.uint8
)
# No match has this state, since a long one has no misses.
_RULED_OUT = 63


class Matches(NamedTuple):
    """`places` holds, for the hash of some bytes, where they last ended."""

    each: Array
    places: Array


def new_matches(orders: tuple[int, ...], slots: int) -> Matches:
    """A model for each of `orders`, the number of bytes that it hashes. `slots` is a power of 2."""
    each = np.zeros(len(orders), _MATCH)
    each["order"] = orders
    return Matches(each, np.zeros(slots, np.int32))


@step
def aim_matches(matches: Matches, byte: int) -> None:
    """Take in a byte, and start fetching the places that `follow_matches` will read."""
    for index in range(len(matches.each)):
        match = matches.each[index]
        # A byte leaves the hash after `order` shifts.
        shifted = match.hash << _HASH_BITS // match.order
        match.hash = (shifted + (byte + 1) * _HASH) & 2**_HASH_BITS - 1
        match.slot = (match.hash * _HASH >> 36) & len(matches.places) - 1
        prefetch(matches.places, match.slot)


@step
def follow_matches(matches: Matches, text: Array, end: int) -> None:
    """Step past `text[end − 1]`. A match outlives a few misses, unless a longer one turns up."""
    for index in range(len(matches.each)):
        match = matches.each[index]
        if match.place:
            hit = text[match.place] == text[end - 1]
            match.length = match.length + 1 if hit else 0
            match.misses = (
                (match.misses if match.length < _FORGIVING_LENGTH else 0)
                if hit
                else match.misses + 1
            )
            match.place = match.place + 1 if match.misses <= _MOST_MISSES else 0
        candidate = matches.places[match.slot]
        matches.places[match.slot] = end
        if match.length < _LONGEST_CHECK and candidate != match.place and candidate < end:
            length, most = 0, min(candidate, _LONGEST_CHECK)
            while length < most and text[candidate - 1 - length] == text[end - 1 - length]:
                length += 1
            # The short model always takes the latest place.
            if length >= match.order and (index > 0 or length >= match.length):
                match.place, match.length, match.misses = candidate, length, 0
        state = _LENGTH_CLASS[min(match.length, _LENGTH_STEPS[-1])] << 2 | min(match.misses, 3)
        match.state = state if match.place else 0
        match.expected = text[match.place]


@step
def rule_out(matches: Matches, byte: int) -> None:
    """Have the matches' votes say, for this byte only, that it is not `byte`."""
    for index in range(len(matches.each)):
        matches.each[index].state, matches.each[index].expected = _RULED_OUT, byte


@step
def vote(match: Any, partial: int, shift: int) -> int:
    """A match's state and next bit, or 0 if the byte so far is not the one that it expects."""
    ahead = (match.expected | 256) >> shift
    return match.state << 1 | ahead & 1 if match.state and ahead >> 1 == partial else 0
