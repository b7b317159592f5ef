"""What `rng=` becomes."""

import numpy as np

from fewbits.core.errors import FewbitsError
from fewbits.core.types import Rng


def generator(rng: Rng) -> np.random.Generator:
    """The generator that a user's `rng=` stands for."""
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise FewbitsError(
            f"rng must be a whole number of at least 0, a NumPy Generator or None, not {rng!r}"
        ) from None


def draw_seed(rng: Rng) -> int:
    """A seed drawn from `rng`, for tasks and libraries that cannot share its stream."""
    return int(generator(rng).integers(2**63))
