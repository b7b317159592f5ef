"""Probabilities and log-odds as integers. The tables need no `exp`, so all CPUs agree."""

import numpy as np

from fewbits.core.jit import step

# A chance is out of 2^16. A logit is in 256ths of a nat, and at most LOGIT_LIMIT in size.
CHANCE_BITS = 16
LOGIT_UNIT = 256
LOGIT_LIMIT = 12 * LOGIT_UNIT - 1
STRETCH_BITS = 12

_EXP_OF_ONE_STEP = 1.0039138893383475
_odds = np.cumprod(np.full(LOGIT_LIMIT, _EXP_OF_ONE_STEP))
_odds = np.concatenate([1 / _odds[::-1], [1.0], _odds])
_chances = _odds / (1 + _odds)
_SQUASH = np.rint(_chances * 2**CHANCE_BITS).clip(1, 2**CHANCE_BITS - 1).astype(np.uint16)
_middles = (np.arange(2**STRETCH_BITS) + 0.5) / 2**STRETCH_BITS
_STRETCH = (np.searchsorted(_chances, _middles) - LOGIT_LIMIT).astype(np.int16)


@step
def clamp(logit: int) -> int:
    """The nearest logit that `squash` takes."""
    return min(max(logit, -LOGIT_LIMIT), LOGIT_LIMIT)


@step
def squash(logit: int) -> int:
    """The chance that has these log-odds. It is never 0 or 1."""
    return int(_SQUASH[np.uint32(logit + LOGIT_LIMIT)])


@step
def stretch(chance: int) -> int:
    """The log-odds of a chance out of 2^STRETCH_BITS."""
    return int(_STRETCH[np.uint32(chance)])
