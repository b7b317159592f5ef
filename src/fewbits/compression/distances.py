"""The normalised compression distance (Cilibrasi and Vitányi 2005)."""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from fewbits.compression import models
from fewbits.compression.blocks import Runner, blocks_in_flight
from fewbits.compression.content import Data, as_bytes
from fewbits.compression.model import Job, Model
from fewbits.core.errors import FewbitsError
from fewbits.core.parallel import workers
from fewbits.core.result import Result, frozen
from fewbits.core.types import Array, Compressor, Progress

MAX_ITEMS = 2000
# How many items one task codes after reading what is given.
_MOST_A_TASK = 16

# What is given, and the items to code after it.
_Task: TypeAlias = tuple[bytes, list[bytes]]


@frozen
class Distances(Result):
    """Each item's own `bits`, and the `matrix` of distances, whose diagonal is measured too.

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

    It is C(y | x) / C(y), where y is the one with the longer code. `model` is one of `compress`,
    or else "gzip", "bzip2", "xz" or a function from bytes to bytes, for which C(y | x) is
    C(xy) − C(x).
    """
    _, matrix = _measure({"a": a, "b": b}, model, executor, progress, diagonal=False)
    return float(matrix[0, 1])


def distance_matrix(
    items: Mapping[Any, Data] | Iterable[Data],
    *,
    model: str | Compressor = "mix",
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Distances:
    """The `distance` between each two of up to 2,000 items. A mapping's keys name them.

    Gives `.names`, each item's own `.bits`, the `.matrix`, and the average-linkage tree as
    `.merges`, in the form of SciPy's `linkage`.
    """
    from scipy.cluster.hierarchy import linkage

    if isinstance(items, Data) or not isinstance(items, Iterable):
        raise FewbitsError(f"items must be a list or a dict, not {type(items).__name__}")
    # A pandas Series has names too.
    if hasattr(items, "items"):
        pairs = list(items.items())
    else:
        pairs = [(f"item {number}", item) for number, item in enumerate(items, 1)]
    if not 2 <= len(pairs) <= MAX_ITEMS:
        raise FewbitsError(
            f"distances need at least two items and at most {MAX_ITEMS:,}, not {len(pairs):,}"
        )
    named = {str(name): item for name, item in pairs}
    if len(named) < len(pairs):
        raise FewbitsError("two items have the same name; rename one, or pass a list")
    bits, matrix = _measure(named, model, executor, progress, diagonal=True)
    merges = linkage(matrix[np.triu_indices(len(named), 1)], "average")
    return Distances(tuple(named), bits, matrix, merges)


def _measure(
    named: Mapping[str, Data],
    model: str | Compressor,
    executor: Executor | None,
    progress: Progress | None,
    *,
    diagonal: bool,
) -> tuple[Array, Array]:
    """Each item's bits, and the distances."""
    items = [as_bytes(item, name) for name, item in named.items()]
    code = model if callable(model) else models.load_or_standard(model)
    if isinstance(code, Model):
        in_flight = blocks_in_flight(code, executor)
        for name, item in zip(named, items, strict=True):
            if len(item) > code.given_limit:
                raise FewbitsError(
                    f"{name} is over the {code.given_limit:,} bytes that {code.name} can compare; "
                    "take a part of it"
                )
    else:
        # A user's function may not be safe to call from two threads.
        in_flight = 1 if code is model and not executor else 2 * workers(executor)
    count, sizes = len(items), sorted(map(len, items))
    # Each pair codes the item with the longer code, which is most often the longer item.
    total = sum(size * (place + 1 + diagonal) for place, size in enumerate(sizes))
    runner = Runner(None, executor, progress, total)
    each = min(max(count * count // (8 * in_flight), 1), _MOST_A_TASK)

    def lengths(tasks: Iterable[_Task]) -> Iterator[float]:
        done = runner.map(partial(_bits, code), tasks, lambda t: sum(map(len, t[1])), in_flight)
        return (length for _, found in done for length in found)

    bits = np.fromiter(lengths((b"", [item]) for item in items), float)
    # Content breaks a tie, so the order of the items never matters.
    order = np.array(sorted(range(count), key=lambda index: (bits[index], items[index])))
    xs, ys = order[np.array(np.triu_indices(count, 0 if diagonal else 1))]
    tasks = (
        (items[x], [items[y] for y in order[start : start + each]])
        for place, x in enumerate(order)
        for start in range(place + (not diagonal), count, each)
    )
    matrix = np.zeros((count, count))
    shares = np.fromiter(lengths(tasks), float) / np.where(bits[ys], bits[ys], np.inf)
    matrix[xs, ys] = matrix[ys, xs] = shares
    if progress:
        progress(total, total)
    return bits, matrix


def _bits(code: Model | Compressor, job: Job, task: _Task) -> list[float]:
    given, items = task
    if isinstance(code, Model):
        return code.lengths(items, job._replace(given=given))
    alone = _packed_bits(code, given)
    return [max(_packed_bits(code, given + item) - alone, 0) for item in items]


def _packed_bits(compress: Compressor, data: bytes) -> float:
    packed: object = compress(data) if data else b""
    if not isinstance(packed, bytes | bytearray | memoryview):
        raise FewbitsError(f"a compressor must return bytes, not {type(packed).__name__}")
    return 8.0 * len(packed)
