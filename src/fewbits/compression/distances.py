"""The normalised compression distance (Cilibrasi and Vitányi 2005)."""

import itertools
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np

from fewbits.compression import models
from fewbits.compression.blocks import Data, Runner, as_bytes
from fewbits.compression.lengths import code_length
from fewbits.compression.model import Job, Model
from fewbits.core.errors import FewbitsError
from fewbits.core.result import Result, frozen
from fewbits.core.types import Array, Compressor, Progress


@frozen
class Distances(Result):
    """Each item's own `bits`, and the distance between each two. The diagonal is measured too.

    `merges` is the average-linkage tree, in the form that SciPy's `linkage` gives.
    """

    names: tuple[str, ...]
    bits: Array
    matrix: Array
    merges: Array


def distance(
    a: Data,
    b: Data,
    *,
    model: str | Compressor = "mix",
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> float:
    """About 0 where one of `a` and `b` tells all of the other, and about 1 where it tells nothing.

    It is C(y | x) / C(y), where y is the one with the longer code. `model` may also be a function
    such as `gzip.compress`, for which C(y | x) is C(xy) − C(x).
    """
    return float(_measure({"a": a, "b": b}, [(0, 1)], model, executor, progress)[1][0, 1])


def distance_matrix(
    items: Mapping[Any, Data] | Iterable[Data],
    *,
    model: str | Compressor = "mix",
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Distances:
    """The `distance` between each two items, and their tree. A mapping's keys name them."""
    from scipy.cluster.hierarchy import linkage

    named = dict(items.items() if isinstance(items, Mapping) else enumerate(items))
    if len(named) < 2 or isinstance(items, Data):
        raise FewbitsError("distances need at least two different items")
    pairs = list(itertools.combinations_with_replacement(range(len(named)), 2))
    bits, matrix = _measure(named, pairs, model, executor, progress)
    merges = linkage(matrix[np.triu_indices(len(named), 1)], "average")
    return Distances(tuple(map(str, named)), bits, matrix, merges)


def _measure(
    named: Mapping[Any, Data],
    pairs: list[tuple[int, int]],
    model: str | Compressor,
    executor: Executor | None,
    progress: Progress | None,
) -> tuple[Array, Array]:
    """Each item's bits, and a matrix with the distances of `pairs` filled in."""
    items = [as_bytes(item, str(name)) for name, item in named.items()]
    code = model if callable(model) else models.load(model)
    for name, item in zip(named, items, strict=True):
        if isinstance(code, Model) and len(item) > code.given_limit:
            raise FewbitsError(
                f"{name} is over the {code.given_limit:,} bytes that {code.name} can compare; "
                "take a part of it"
            )
    sizes = np.array(list(map(len, items)))
    runner = Runner(None, executor, progress, int(sizes.sum() + sizes[pairs].sum()))
    in_flight = code.blocks_in_flight if isinstance(code, Model) else 1

    def lengths(tasks: Iterable[tuple[bytes, bytes]]) -> list[float]:
        done = runner.map(partial(_bits, code), tasks, lambda task: sum(map(len, task)), in_flight)
        return [length for _, length in done]

    bits = lengths((b"", item) for item in items)
    # Content breaks a tie, so the order of the arguments never matters.
    ordered = [sorted(pair, key=lambda index: (bits[index], items[index])) for pair in pairs]
    matrix = np.zeros((len(items), len(items)))
    conditional = lengths((items[x], items[y]) for x, y in ordered)
    for (x, y), length in zip(ordered, conditional, strict=True):
        matrix[x, y] = matrix[y, x] = length / bits[y] if bits[y] else 0.0
    return np.array(bits), matrix


def _bits(code: Model | Compressor, job: Job, pair: tuple[bytes, bytes]) -> float:
    given, data = pair
    if not isinstance(code, Model):
        return 8.0 * max(len(code(given + data)) - (len(code(given)) if given else 0), 0)
    reported = 0

    def advance(done: int, _: int | None) -> None:
        nonlocal reported
        job.advance(done - reported)
        reported = done

    return code_length(data, code, given=given, executor=job.executor, progress=advance)
