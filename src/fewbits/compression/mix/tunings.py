"""The contexts and constants behind each model id. A released row never changes: add another."""

from typing import NamedTuple

from fewbits.compression.mix.histories import Rule
from fewbits.compression.mix.mixer import Learning
from fewbits.compression.model import MIX_ID


class Profile(NamedTuple):
    """The contexts for one sort of data. Each is a list of names from `features`."""

    hashed: tuple[str, ...]
    direct: tuple[str, ...]
    selectors: tuple[str, ...]


class Tuning(NamedTuple):
    """One version of the model."""

    profiles: tuple[Profile, ...]
    rule: Rule
    learning: Learning
    match_orders: tuple[int, int]
    prior: int
    cell_tolerance: int
    prior_count: int
    limit: int
    direct_limit: int
    lines_per_byte: int
    most_lines: int
    most_match_slots: int


def _contexts(text: str) -> tuple[str, ...]:
    return tuple(context.strip() for context in text.split(","))


_ORDERS = "c1, c1 c2, c1 c2 c3, c1 c2 c3 c4,"
_TEXT = Profile(
    _contexts(
        _ORDERS + "word gap, word word1 c1, word, shape, kinds column, word word2,"
        "first field word mark, column indent first"
    ),
    _contexts("partial, c1 partial, long_vote, opener partial"),
    _contexts("partial, orders bit, mark, c1, kinds, letters bit, c2, short_vote"),
)
_BINARY = Profile(
    _contexts(
        _ORDERS + "c1 c2 c3 c4 c56, c2 c3, c2, up, c3 c4, up up2 up_right, after2 c1, high c1"
    ),
    _contexts("partial, phase partial, long_vote, short_byte partial"),
    _contexts("partial, orders bit, high, c1, phase, c2, c3, short_vote"),
)
_BASES = Profile(
    _contexts(
        _ORDERS + "bases6, bases9, bases11, bases13, bases16, column above, after2 c1, word"
    ),
    _contexts("partial, column partial, long_vote, long_byte partial"),
    _contexts("partial, orders bit, long_vote, c1, column, c2, c3, short_vote"),
)

TUNINGS = {
    MIX_ID: Tuning(
        profiles=(_TEXT, _BINARY, _BASES, _TEXT),
        rule=Rule(
            limits=(60, 48, 30, 20, 14, 12, 10, 9),
            discounts=(0, 1, 2, 3, 3, 4, 5, 5, 6),
            recent=4,
        ),
        learning=Learning(65, 1800, 180, 1000, 256),
        cell_tolerance=24,
        match_orders=(8, 4),
        prior=12,
        prior_count=12,
        limit=1000,
        direct_limit=80,
        lines_per_byte=2,
        most_lines=1 << 21,
        most_match_slots=1 << 22,
    )
}
