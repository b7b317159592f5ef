"""Fisher and Yates's shuffle, from uniform draws. NumPy's takes four times as long."""

import numpy as np

from fewbits.core.jit import kernel, step
from fewbits.core.types import Array


@step
def shuffle(values: Array, draws: Array) -> None:
    """Shuffle `values` in place, with a draw for each."""
    for last in range(len(values) - 1, 0, -1):
        other = np.uint64(np.int64(draws[last] * (last + 1)))
        values[last], values[other] = values[other], values[last]


@kernel
def shuffle_each(values: Array, bounds: Array, draws: Array) -> None:
    """Shuffle the stretch between each two `bounds`."""
    for index in range(len(bounds) - 1):
        shuffle(values[bounds[index] : bounds[index + 1]], draws[bounds[index] :])
