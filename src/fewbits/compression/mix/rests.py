"""Rests, in which bytes take a flat 8 bits, since the mixer has been doing worse than that.

The mixer is judged a stint at a time. The more stints it has lost in a row, the longer it rests
before the next. A repeat ends a rest at once.
"""

from typing import Any

import numpy as np

from fewbits.core.jit import step
from fewbits.core.types import Array

_COUNTS = [(name, np.int64) for name in ("left", "longest", "worked", "losses")]
# `lead` is the stint's chance under the mixer, over its chance under the flat code.
_REST = np.dtype([*_COUNTS, ("lead", np.float64)], align=True)
_STINT = 1024
_REST_A_LOSS = _STINT // 4
# On true noise, Markov's inequality lets the mixer win at most one stint in 256.
_WINNING_LEAD = 256
# Far from overflow and from subnormal numbers.
_MOST_LEAD = 2.0**900


def new_rest(longest: int) -> Array:
    """One record. `left` counts down the bytes of a rest, from at most `longest`."""
    return np.array([(0, longest, 0, 0, 1.0)], _REST)


@step
def pace(rest: Any, chance: float, repeating: bool) -> None:
    """Take in a byte that was coded with `chance`."""
    if rest.left:
        rest.left = 0 if repeating else rest.left - 1
        return
    rest.lead = min(max(rest.lead * chance * 256, 1 / _MOST_LEAD), _MOST_LEAD)
    rest.worked += 1
    if rest.worked == _STINT:
        lost = rest.lead < _WINNING_LEAD
        rest.losses = rest.losses + 1 if lost else rest.losses // 2
        rest.left = min(rest.losses * _REST_A_LOSS, rest.longest) if lost else 0
        rest.worked, rest.lead = 0, 1.0
