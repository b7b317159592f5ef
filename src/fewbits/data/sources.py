"""Synthetic sequences with known entropy rates. Each returns an array of integers."""

import numpy as np
from numpy.typing import ArrayLike

from fewbits.core.errors import FewbitsError, real_number, whole_number
from fewbits.core.jit import kernel
from fewbits.core.randomness import generator
from fewbits.core.types import Array, Rng

__all__ = [
    "even",
    "golden_mean",
    "iid",
    "logistic_map",
    "markov",
    "periodic",
    "random_random_xor",
    "sticky",
    "unifilar",
]

_SETTLING_STEPS = 1000


def unifilar(n: int, probabilities: ArrayLike, successors: ArrayLike, *, rng: Rng = None) -> Array:
    """Run a machine whose state `s` emits `a` with `probabilities[s, a]`, for `successors[s, a]`.

    It starts in a random state and settles before the first symbol that is returned.
    """
    chances, targets = np.asarray(probabilities, float), np.asarray(successors, np.int64)
    if chances.ndim != 2 or not (chances >= 0).all() or not np.allclose(chances.sum(axis=1), 1):
        raise FewbitsError("probabilities must not be negative, and each row must sum to 1")
    if targets.shape != chances.shape or not ((targets >= 0) & (targets < len(targets))).all():
        raise FewbitsError("successors must name a state for each state and symbol")
    random = generator(rng)
    start = int(random.integers(len(chances)))
    cumulative = chances.cumsum(axis=1)
    draws = random.random(_SETTLING_STEPS + whole_number("n", n))
    targets = np.ascontiguousarray(targets)
    return _walk(cumulative / cumulative[:, -1:], targets, start, draws)[_SETTLING_STEPS:]


def iid(n: int, probabilities: int | ArrayLike = 2, *, rng: Rng = None) -> Array:
    """Independent draws from `probabilities`, or uniformly from that many symbols."""
    if isinstance(probabilities, int | np.integer):
        size = whole_number("the number of symbols", probabilities, 1)
        probabilities = np.full(size, 1 / size)
    return markov(n, probabilities, rng=rng)


def periodic(n: int, pattern: int | ArrayLike = 2) -> Array:
    """`pattern` over and over, or the cycle 0, 1, … of that period."""
    cycle = np.arange(pattern) if isinstance(pattern, int | np.integer) else np.ravel(pattern)
    if len(cycle) == 0:
        raise FewbitsError("a cycle needs at least one symbol")
    return np.tile(cycle, whole_number("n", n) // len(cycle) + 1)[:n]


def sticky(n: int, stay: float = 0.7, size: int = 4, *, rng: Rng = None) -> Array:
    """Keep the last symbol with probability `stay`, or else redraw uniformly from `size`."""
    stay, size = real_number("stay", stay, 0, 1), whole_number("size", size, 1, 4096)
    return markov(n, stay * np.eye(size) + (1 - stay) / size, rng=rng)


def markov(n: int, transitions: ArrayLike, *, rng: Rng = None) -> Array:
    """A chain in which `transitions[a, b, …, z]` is the probability of `z` after `a, b, …`.

    Its order is the number of axes less one.
    """
    table = np.asarray(transitions, float)
    if len(set(table.shape)) != 1 or table.size == 0:
        raise FewbitsError(f"every axis of transitions must be the alphabet, not {table.shape}")
    rows = table.reshape(-1, len(table))
    return unifilar(n, rows, np.arange(rows.size).reshape(rows.shape) % len(rows), rng=rng)


def golden_mean(n: int, *, rng: Rng = None) -> Array:
    """Fair bits, except that a 0 is always followed by a 1."""
    return markov(n, [[0.0, 1.0], [0.5, 0.5]], rng=rng)


def even(n: int, *, rng: Rng = None) -> Array:
    """Fair bits, except that 1s come in pairs. No Markov chain of any order does this."""
    return unifilar(n, [[0.5, 0.5], [0.0, 1.0]], [[0, 1], [0, 0]], rng=rng)


def random_random_xor(n: int, *, rng: Rng = None) -> Array:
    """Two fair bits and then their exclusive or, over and over, from a random phase."""
    chances = [[0.5, 0.5], [0.5, 0.5], [0.5, 0.5], [1.0, 0.0], [0.0, 1.0]]
    return unifilar(n, chances, [[1, 2], [3, 4], [4, 3], [0, 0], [0, 0]], rng=rng)


def logistic_map(n: int, r: float = 4.0, *, cut: float | None = 0.5, rng: Rng = None) -> Array:
    """The orbit of x → r·x·(1 − x) as 1 above `cut` and 0 below, or with `cut=None` as it is."""
    orbit = generator(rng).uniform(0.01, 0.99, _SETTLING_STEPS + whole_number("n", n))
    _iterate(real_number("r", r, 0, 4), orbit)
    settled = orbit[_SETTLING_STEPS:]
    return settled if cut is None else (settled > cut).astype(np.int32)


@kernel
def _walk(cumulative: Array, successors: Array, state: int, draws: Array) -> Array:
    symbols = np.empty(len(draws), np.int32)
    for position in range(len(draws)):
        low, span = 0, cumulative.shape[1]
        while span > 1:
            half = span // 2
            low += half * (cumulative[state, low + half - 1] <= draws[position])
            span -= half
        symbols[position], state = low, successors[state, low]
    return symbols


@kernel
def _iterate(r: float, orbit: Array) -> None:
    """Overwrite random starting points with the orbit of the first."""
    for position in range(1, len(orbit)):
        following = r * orbit[position - 1] * (1 - orbit[position - 1])
        # At r = 4, rounding can land on 1 and then stay at 0, which the true map never does.
        if following < 1:
            orbit[position] = following
