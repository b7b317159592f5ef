"""The contexts and constants behind each model id. A released row never changes: add another."""

from typing import NamedTuple

from fewbits.compression.model import MIX_ID

# How many contexts of each sort a profile has. They fix the width of the kernel's vectors.
HASHED, DIRECT, SELECTORS = 12, 4, 8
CELLS = HASHED + DIRECT
# The feature "orders" looks at this many of the hashed contexts.
ORDERS = 6


class Profile(NamedTuple):
    """The contexts for one sort of data. Each is some names from `features.FEATURES`."""

    hashed: tuple[str, ...]
    direct: tuple[str, ...]
    selectors: tuple[str, ...]


class Rule(NamedTuple):
    """How a bit history forgets."""

    # The most that the larger count reaches, for each value of the smaller.
    limits: tuple[int, ...]
    # What a count becomes when the other bit comes, for each of its values; then the last entry.
    discounts: tuple[int, ...]
    # How many bits are remembered in order.
    recent: int


class Learning(NamedTuple):
    """A set of weights learns at a rate that falls, half of the way after `halfway` updates."""

    first_weight: float
    first_rate: int
    last_rate: int
    halfway: int


class Tuning(NamedTuple):
    """One version of the model."""

    # For text, binary data, nucleotides and text that is mostly not ASCII.
    profiles: tuple[Profile, ...]
    rule: Rule
    learning: Learning
    # How many bytes the long and the short match model look up.
    match_orders: tuple[int, int]
    # A history's cell starts from its counts and this many quarters of a bit of no opinion, as
    # though it had been updated `first_count` times.
    prior_quarters: int
    first_count: int
    # Where a history's cell and a direct one stop slowing down.
    count_limits: tuple[int, int]
    # The errors, out of 2^16, that are too small for the cells and for the mixer to learn from.
    tolerances: tuple[int, int]
    # A guess spares the mixer where it misses less than once in this many tries.
    tries_a_miss: int
    # The most bytes in a row that the mixer sits out, where it cannot beat 8 bits a byte.
    longest_rest: int
    # From this length on, the long match alone predicts, until it misses.
    coasting_length: int
    # Table sizes, for the input's size rounded up to a power of 2.
    lines_per_byte: int
    most_lines: int
    most_match_slots: int


def _profile(**lists: str) -> Profile:
    return Profile(**{sort: tuple(text.split(", ")) for sort, text in lists.items()})


_TEXT = _profile(
    hashed="c1, c1 c2, c1 c2 c3, c1 c2 c3 c4, word gap, word word1 c1, word, word word2, shape, "
    "kinds column, first field word mark, above field c1",
    direct="kinds partial, column partial, long_vote, opener partial",
    selectors="partial, orders bit, mark, c1, kinds, letters bit, c2, short_vote",
)
_BINARY = _profile(
    hashed="c1, c1 c2, c1 c2 c3, c1 c2 c3 c4, c1 c2 c3 c4 c56, c2 c3, c2, c3 c4, high c1, "
    "after2 c1, up, up up2 up_right",
    direct="partial, phase partial, long_vote, short_byte partial",
    selectors="partial, orders bit, high, c1, phase, c2, c3, short_vote",
)
_BASES = _profile(
    hashed="bases6, bases9, bases11, bases16, c1 c2 c3 c4, word, c1, c1 c2, c1 c2 c3, "
    "column above, after2 c1, up phase",
    direct="c1 partial, column partial, long_vote, short_byte partial",
    selectors="partial, orders bit, long_vote, c1, column, c2, c3, short_vote",
)
_WIDE_TEXT = _profile(
    hashed="c1, c1 c2, c1 c2 c3, c1 c2 c3 c4, c1 c2 c3 c4 c56, word word1 c1, word, word gap, "
    "word word2, shape, high, c1 c2 c3 c4 c56 c78",
    direct="partial, c1 partial, long_vote, short_byte partial",
    selectors="partial, orders bit, high, c1, kinds, letters bit, c2, short_vote",
)

TUNINGS = {
    MIX_ID: Tuning(
        profiles=(_TEXT, _BINARY, _BASES, _WIDE_TEXT),
        rule=Rule((60, 48, 30, 20, 14, 12, 10, 9), (0, 1, 2, 3, 3, 4, 5, 5, 6), recent=4),
        learning=Learning(first_weight=1 / 16, first_rate=1800, last_rate=150, halfway=1000),
        match_orders=(8, 4),
        prior_quarters=3,
        first_count=12,
        count_limits=(1000, 80),
        tolerances=(3, 256),
        tries_a_miss=200,
        longest_rest=1 << 15,
        coasting_length=1 << 13,
        lines_per_byte=2,
        most_lines=1 << 21,
        most_match_slots=1 << 22,
    )
}
