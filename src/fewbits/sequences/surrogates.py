"""Surrogate data for null hypotheses. Each stays within its sequence and keeps its gaps."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import Any

import numpy as np

from fewbits.core.errors import whole_number
from fewbits.core.jit import kernel
from fewbits.core.parallel import ordered_map
from fewbits.core.randomness import generator
from fewbits.core.shuffling import shuffle, shuffle_each
from fewbits.core.types import Array, Progress, Rng
from fewbits.data.labels import number
from fewbits.data.symbols import Symbols, as_symbols
from fewbits.sequences.counts import check_order, context_ids

Maker = Callable[[Symbols, np.random.Generator], Array]
# A figure for each of a batch, so that short surrogates can be measured together.
Measure = Callable[[list[Symbols]], Sequence[float]]

MAX_SURROGATES = 10**6

_SYMBOLS_A_TASK, _MOST_A_TASK = 200_000, 2000


def surrogate(x: Any, order: int = 0, *, rng: Rng = None) -> Symbols:
    """A uniformly random rearrangement that keeps the count of every block of `order + 1` symbols.

    Order 0 is a shuffle. Higher orders also keep the first `order` symbols after each break.
    """
    data = as_symbols(x)
    codes, seen, _ = number(keeping(data, order)(data, generator(rng)))
    alphabet = tuple(data.alphabet[code] for code in seen)  # type: ignore[call-overload]
    return as_symbols(
        dataclasses.replace(data, codes=codes, alphabet=alphabet), alphabet=data.alphabet
    )


def keeping(data: Symbols, order: int) -> Maker:
    """The maker of surrogates for `data` that keep its counts at `order`."""
    if check_order(order) == 0:
        return shuffled
    # An extra symbol closes each run, so that the context after its last symbol has an id too.
    runs = data.runs + np.arange(len(data.runs))
    closed = Symbols(
        np.insert(data.codes, data.runs[1:], 0), data.alphabet, runs, runs, np.diff(runs)
    )
    return functools.partial(_rerouted, context_ids(closed, order, separate=True), order)


def shuffled(data: Symbols, random: np.random.Generator) -> Array:
    """The codes of each sequence in a random order."""
    if len(data.lengths) == 1:
        return random.permutation(data.codes)
    codes = data.codes.copy()
    shuffle_each(codes, data.bounds, random.random(len(codes)))
    return codes


def rotated(data: Symbols, random: np.random.Generator) -> Array:
    """The codes of each sequence, rotated by a random amount."""
    if len(data.lengths) == 1:
        return np.roll(data.codes, -random.integers(len(data)))
    sizes = np.diff(data.bounds)
    shifts = np.repeat(random.integers(np.maximum(sizes, 1)), sizes)
    starts, sizes = np.repeat(data.bounds[:-1], sizes), np.repeat(sizes, sizes)
    places = np.arange(len(data)) + shifts
    return np.asarray(data.codes[places - sizes * (places >= starts + sizes)])


def null_values(
    measure: Measure,
    data: Symbols,
    make: Maker,
    count: int,
    rng: Rng,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Array:
    """`measure` on `count` surrogates. Their codes keep the data's numbering."""
    count = whole_number("the number of surrogates", count, 1, MAX_SURROGATES)
    batch = min(max(_SYMBOLS_A_TASK // len(data), 1), _MOST_A_TASK)
    sizes = [min(batch, count - start) for start in range(0, count, batch)]
    random = generator(rng)
    others = map(np.random.default_rng, random.integers(2**63, size=len(sizes) - 1))
    tasks = list(zip(sizes, [random, *others], strict=True))
    work = functools.partial(_measure_batch, measure, data, make)
    return np.concatenate(list(ordered_map(work, tasks, executor=executor, progress=progress)))


def p_value(observed: float, null: Array) -> float:
    """The chance of a value this low or lower, counting the observed one among the null's."""
    return float((1 + np.count_nonzero(null <= observed + 1e-9)) / (1 + len(null)))


def _measure_batch(
    measure: Measure,
    data: Symbols,
    make: Maker,
    task: tuple[int, np.random.Generator],
) -> Sequence[float]:
    size, random = task
    return measure([dataclasses.replace(data, codes=make(data, random)) for _ in range(size)])


def _rerouted(contexts: Array, order: int, data: Symbols, random: np.random.Generator) -> Array:
    return _euler_paths(data.codes, data.runs, contexts, order, random)


@kernel
def _euler_paths(
    codes: Array, runs: Array, contexts: Array, order: int, random: np.random.Generator
) -> Array:
    """A run is a path that takes each edge between its contexts once: draw another such path.

    Paths correspond to a tree of last exits towards the final context, with any order of the other
    exits (Kandel et al. 1996). Wilson's loop-erased walks draw that tree uniformly.
    """
    vertices = contexts.max() + 1
    # Position `p` of run `r` is the edge `p + r`, from `contexts[p + r]` to `contexts[p + r + 1]`.
    first = np.zeros(vertices + 2, np.int64)
    rooted = np.zeros(vertices, np.bool_)
    for run in range(len(runs) - 1):
        rooted[contexts[runs[run + 1] + run]] = True
        for edge in range(runs[run] + run + order, runs[run + 1] + run):
            first[contexts[edge] + 2] += 1
    first, exits = first.cumsum(), np.empty(len(codes), np.int64)
    for run in range(len(runs) - 1):
        for edge in range(runs[run] + run + order, runs[run + 1] + run):
            exits[first[contexts[edge] + 1]] = edge
            first[contexts[edge] + 1] += 1
    draws, last_exit = random.random(len(codes)), np.full(vertices, -1)
    for origin in range(vertices):
        vertex = origin
        while not rooted[vertex] and first[vertex] < first[vertex + 1]:
            last_exit[vertex] = first[vertex] + int(
                random.random() * (first[vertex + 1] - first[vertex])
            )
            vertex = contexts[exits[last_exit[vertex]] + 1]
        vertex = origin
        while not rooted[vertex] and last_exit[vertex] >= 0:
            rooted[vertex], vertex = True, contexts[exits[last_exit[vertex]] + 1]
    for vertex in range(vertices):
        stop, last = first[vertex + 1], last_exit[vertex]
        if last >= 0:
            stop -= 1
            exits[last], exits[stop] = exits[stop], exits[last]
        shuffle(exits[first[vertex] : stop], draws[first[vertex] :])
    result = codes.copy()
    for run in range(len(runs) - 1):
        edge = runs[run] + run + order - 1
        for position in range(runs[run] + order, runs[run + 1]):
            vertex = contexts[edge + 1]
            edge = exits[first[vertex]]
            first[vertex] += 1
            result[position] = codes[edge - run]
    return result
