"""A cheap guess at the next byte, from two contexts' streaks or else from the long match.

Guesses with the same evidence are of one grade. A grade whose misses have been rare is trusted.
"""

from typing import Any, NamedTuple

import numpy as np

from fewbits.coding.coder import CERTAIN
from fewbits.compression.mix.features import BINARY
from fewbits.core.jit import step
from fewbits.core.types import Array, int64

_FIELDS = ("byte", "grade", "trusted", "short_key", "long_key")
_GUESS = np.dtype([(name, np.int64) for name in _FIELDS], align=True)
_TALLY = np.dtype([(name, np.int64) for name in ("tries", "misses", "doubt")], align=True)
_HASH = 0x2545F4914F6CDD1D

_LONGEST = 512
_STREAK_CLASS = np.searchsorted((1, 4, 12, 32, 96, 255), np.arange(256), "right")
_MATCH_CLASS = np.searchsorted((16, 32, 128, _LONGEST), np.arange(_LONGEST + 1), "right")
# The better streak's class, whether the other backs it, the match's say, and the row above's.
_GRADES = 7 * 2 * 6 * 4
# A match that is past its first class overrules streaks shorter than this.
_WEAK_STREAK = 4
# A grade's tallies are halved past this many misses, so that they follow the data.
_MOST_MISSES = 32
# A miss that the mixer saw coming adds more doubt: there, trusting the guess wastes bits.
_FORESEEN_CHANCE, _FORESEEN_DOUBT = 1 / 64, 4


class Guesses(NamedTuple):
    """A streak is 16 bits of a context's key, the byte that followed it, and how often in a row."""

    next: Array
    streaks: Array
    tallies: Array
    tries_a_miss: int


def new_guesses(tries_a_miss: int) -> Guesses:
    """Guesses that are trusted where they miss less than once in `tries_a_miss`."""
    streaks, tallies = np.zeros(1 << 16, np.uint32), np.zeros(_GRADES, _TALLY)
    return Guesses(np.zeros(1, _GUESS), streaks, tallies, tries_a_miss)


@step
def make_guess(guesses: Guesses, seen: Any, match: Any) -> None:
    """Guess the next byte from the last three and the last six, and grade the guess."""
    guess = guesses.next[0]
    three = seen.c1 | seen.c2 << 8 | seen.c3 << 16
    six = three | seen.c4 << 24 | seen.c56 << 32
    guess.short_key, guess.long_key = _key(three + 1), _key(six + 2)
    short_byte, short = _streak(guesses.streaks, guess.short_key)
    long_byte, long = _streak(guesses.streaks, guess.long_key)
    matched = _MATCH_CLASS[min(match.length, _LONGEST)] if match.state else 0
    byte = short_byte if short > long else long_byte
    if matched and max(short, long) < _WEAK_STREAK:
        byte = match.expected
    short = _STREAK_CLASS[short] if short_byte == byte else 0
    long = _STREAK_CLASS[long] if long_byte == byte else 0
    grade = max(short, long) * 2 + (min(short, long) > 1)
    grade = grade * 6 + (0 if match.state and match.expected != byte else matched + 1)
    above = (seen.up == byte) * (1 + (seen.up_right == byte))
    guess.byte, guess.grade = byte, grade * 4 + (1 + above) * (seen.profile == BINARY)
    tally = guesses.tallies[guess.grade]
    guess.trusted = (tally.doubt + 1) * guesses.tries_a_miss < tally.tries


@step
def chance_of_miss(guesses: Guesses) -> int:
    """For a trusted guess, out of `CERTAIN`."""
    tally = guesses.tallies[guesses.next[0].grade]
    return int((4 * tally.misses + 1) * (CERTAIN // 4) // tally.tries)


@step
def mark_guess(guesses: Guesses, byte: int, mixed_chance: float) -> None:
    """Learn from the byte that came, and from the chance that the mixer gave it, if asked."""
    guess = guesses.next[0]
    tally = guesses.tallies[guess.grade]
    tally.tries += 1
    if byte != guess.byte:
        tally.misses += 1
        tally.doubt += _FORESEEN_DOUBT if mixed_chance > _FORESEEN_CHANCE else 1
        if tally.misses > _MOST_MISSES:
            tally.tries >>= 1
            tally.misses >>= 1
            tally.doubt >>= 1
    _extend_streak(guesses.streaks, guess.short_key, byte)
    _extend_streak(guesses.streaks, guess.long_key, byte)


@step
def _key(context: int) -> int:
    return context * _HASH >> 32 & 0xFFFFFFFF


@step
def _streak(streaks: Array, key: int) -> tuple[int, int]:
    entry = int64(streaks[key >> 16])
    return entry >> 8 & 255, entry & 255 if entry >> 16 == key & 0xFFFF else 0


@step
def _extend_streak(streaks: Array, key: int, byte: int) -> None:
    entry, tag = int64(streaks[key >> 16]), (key & 0xFFFF) << 8 | byte
    streaks[key >> 16] = tag << 8 | (min((entry & 255) + 1, 255) if entry >> 8 == tag else 1)
