"""Steps and vectors that also run as plain Python, to the same bits and without loading Numba.

Loading it takes a thousand times as long as one choice. `engine` gives these their compiled forms.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from fewbits.core.types import Array

Function = TypeVar("Function", bound=Callable[..., Any])

STEPS: list[Callable[..., Any]] = []


def step(function: Function) -> Function:
    """Mark a function for `core.jit.step`."""
    STEPS.append(function)
    return function


def load(array: Array, index: int, lanes: int) -> Any:
    """The vector that starts at a flat `index`."""
    return array.ravel()[index : index + lanes].copy()


def store(array: Array, index: int, vector: Any) -> None:
    """Write a vector at a flat `index`."""
    array.ravel()[index : index + len(vector)] = vector


def spread(value: float, lanes: int) -> Any:
    """A vector with `value` in every lane."""
    return np.full(lanes, value)


def total(vector: Any) -> float:
    """The sum of a power of two of lanes, added half to half."""
    lanes = vector.tolist()
    while half := len(lanes) // 2:
        lanes = [lanes[lane] + lanes[half + lane] for lane in range(half)]
    return float(lanes[0])


def at_least(vector: Any, low: float) -> Any:
    """Each lane, or `low` if that is more."""
    return np.maximum(vector, low)


def at_most(vector: Any, high: float) -> Any:
    """Each lane, or `high` if that is less."""
    return np.minimum(vector, high)
