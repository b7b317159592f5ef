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


_DIRECT = _contexts(
    "partial, c1 partial, long_vote, short_vote bit, long_byte votes partial, kinds partial,"
    "long_vote short_vote, short_byte partial"
)
_ORDERS = "c1, c1 c2, c1 c2 c3, c1 c2 c3 c4, c1 c2 c3 c4 c56,"
_TEXT = Profile(
    _contexts(
        _ORDERS + "word c1, word word1 c1, word word2, shape word, above column c1, after1 c1,"
        "after2 c1, first field word mark, opener mark c1 word, gap word1 letters, column indent first"
    ),
    _DIRECT,
    _contexts("partial, orders bit, long_vote, c1, kinds, known votes, , short_vote"),
)
_BINARY = Profile(
    _contexts(
        _ORDERS + "word c1, , c2 c3, c3 c4, up phase, up up2 up_right, after1 c1, after2 c1,"
        "up c1, phase c1, c4 align"
    ),
    _DIRECT,
    _contexts("partial, orders bit, long_vote, c1, phase, known votes, , short_vote"),
)
_BASES = Profile(
    _contexts(
        _ORDERS + "bases9, bases11, bases13, bases16, bases6, c1 c2 c3 c4 c56 c78, column above,"
        "column, first, after2 c1, word"
    ),
    _DIRECT,
    _contexts("partial, orders bit, long_vote, c1, column, known votes, , short_vote"),
)

TUNINGS = {
    MIX_ID: Tuning(
        profiles=(_TEXT, _BINARY, _BASES, _TEXT),
        rule=Rule(
            limits=(60, 48, 30, 20, 14, 12, 10, 9),
            discounts=(0, 1, 2, 3, 4, 4, 5, 6, 6, 7, 7, 8, 8, 9, 9, 10, 10, 11, 11, 12, 12, 13, 14),
            recent=2,
        ),
        learning=Learning(50, 1500, 150, 1000, 64),cell_tolerance=16,
        match_orders=(12, 4),
        prior=12,
        prior_count=12,
        limit=1000,
        direct_limit=255,
        lines_per_byte=2,
        most_lines=1 << 21,
        most_match_slots=1 << 22,
    )
}
