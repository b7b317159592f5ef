"""The complexity-entropy plane."""

import collections
import functools
import math
import statistics
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from typing import Any

import numpy as np

from fewbits.core.errors import FewbitsError, one_of, whole_number
from fewbits.core.jit import kernel
from fewbits.core.parallel import ordered_map
from fewbits.core.result import Result, frozen
from fewbits.core.types import Array, Progress
from fewbits.data.discretise import GAP, ordinal_keys
from fewbits.data.symbols import Symbols, as_symbols
from fewbits.sequences.blocks import block_bits
from fewbits.sequences.entropies import plugin_bits
from fewbits.sequences.gain import compression_gain
from fewbits.sequences.markov import holdout_code
from fewbits.sequences.rate import entropy_rate
from fewbits.sequences.reconstruction import seek_machine, supported
from fewbits.sequences.two_part import two_part_code
from fewbits.sequences.windows import block_counts

COMPLEXITIES = {
    "statistical": "statistical complexity Cμ (bits)",
    "excess": "excess entropy E (bits)",
    "model": "two-part model (bits)",
    "training": "training code (bits)",
    "gain": "compression gain",
}

_SHUFFLES = 5
_MOST_BINS = 10**4


@frozen
class Plane(Result):
    """A point for each sequence, and the median complexity in equal bins of entropy.

    `peak` is the middle entropy of the bin whose median is highest. A complexity is NaN where the
    data support no machine.
    """

    names: tuple[str, ...]
    entropies: Array
    complexities: Array
    bin_entropies: Array
    bin_medians: Array
    peak: float
    entropy_measure: str
    complexity_measure: str


def complexity_plane(
    sequences: Any,
    *,
    complexity: str = "statistical",
    length: int | None = None,
    order: int = 1,
    split: float = 0.5,
    bins: int = 8,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Plane:
    """Place each of a list or dict of sequences by its entropy and its complexity.

    Entropy is the entropy rate, or H(L)/L for a block `length`. `complexity` is "statistical" (Cμ),
    "excess" (E), "model" (two-part model bits at `order`), "training" (`holdout_code`'s training
    bits at `order` and `split`) or "gain" (`compression_gain`).
    """
    names, items = _named(sequences)
    one_of("complexity", complexity, COMPLEXITIES)
    whole_number("bins", bins, 1, _MOST_BINS)
    point = functools.partial(
        _point, length=length, complexity=complexity, order=order, split=split
    )
    points = np.array(list(ordered_map(point, items, executor=executor, progress=progress)))
    measure = "entropy rate (bits)" if length is None else f"H({length})/{length} (bits)"
    return make_plane(names, points[:, 0], points[:, 1], bins, measure, COMPLEXITIES[complexity])


def ordinal_plane(series: Any, *, length: int = 4, lag: int = 1, bins: int = 8) -> Plane:
    """Place real-valued series by permutation entropy and Jensen-Shannon complexity, both 0 to 1.

    `series` is a list or a dict of them. Their patterns of `length` values, `lag` apart, overlap.
    Chaos lies above noise of the same entropy (Rosso et al. 2007).
    """
    names, items = _named(series)
    points = np.array([_ordinal_point(x, length, lag) for x in items])
    return make_plane(
        names, points[:, 0], points[:, 1], bins, "permutation entropy", "Jensen-Shannon complexity"
    )


def make_plane(
    names: tuple[str, ...],
    entropies: Array,
    complexities: Array,
    bins: int,
    entropy_measure: str,
    complexity_measure: str,
) -> Plane:
    """Bin measured points, and find their peak."""
    bins, points = whole_number("bins", bins, 1, _MOST_BINS), entropies.tolist()
    low, span = min(points), max(points) - min(points) or 1.0
    members = collections.defaultdict(list)
    for entropy, complexity in sorted(zip(points, complexities.tolist(), strict=True)):
        if not math.isnan(complexity):
            members[min(int((entropy - low) / span * bins), bins - 1)].append((entropy, complexity))
    middles, medians = (
        np.array([statistics.median(point[axis] for point in each) for each in members.values()])
        for axis in (0, 1)
    )
    peak = float(middles[medians.argmax()]) if members else math.nan
    return Plane(
        names, entropies, complexities, middles, medians, peak, entropy_measure, complexity_measure
    )


def complexities_of(
    data: Symbols, names: Iterable[str], order: int = 1, split: float = 0.5
) -> list[float]:
    """The named `COMPLEXITIES`."""
    machine = functools.cache(lambda: supported(seek_machine(data)))
    measures: dict[str, Callable[[], float]] = {
        "statistical": lambda: getattr(machine(), "statistical_complexity", math.nan),
        "excess": lambda: getattr(machine(), "excess_entropy", math.nan),
        "model": lambda: two_part_code(data, order).model_bits,
        "training": lambda: holdout_code(data, order, split).train_bits,
        "gain": lambda: compression_gain(data, shuffles=_SHUFFLES).gain,
    }
    return [measures[name]() for name in names]


def _named(sequences: Any) -> tuple[tuple[str, ...], list[Any]]:
    if isinstance(sequences, Symbols):
        pieces = sequences.each()
        return tuple(piece.names[0] for piece in pieces), pieces
    if hasattr(sequences, "columns"):
        sequences = {name: sequences[name] for name in sequences.columns}
    if not isinstance(sequences, Mapping):
        many = np.iterable(sequences) and not isinstance(sequences, str)
        sequences = dict(enumerate(sequences, 1)) if many else {}
    # Single characters are the labels of one sequence, rather than a sequence each.
    if all(not np.iterable(x) or (isinstance(x, str) and len(x) < 2) for x in sequences.values()):
        raise FewbitsError(
            "a plane takes a list or a dict of sequences; put a single one in a list"
        )
    return tuple(map(str, sequences)), list(sequences.values())


def _point(
    x: Any, length: int | None, complexity: str, order: int, split: float
) -> tuple[float, float]:
    data = as_symbols(x)
    rate = entropy_rate(data).value if length is None else block_bits(data, length)[0] / length
    return rate, complexities_of(data, [complexity], order, split)[0]


def _ordinal_point(series: Any, length: int, lag: int) -> tuple[float, float]:
    keys, _ = ordinal_keys(series, length, lag, overlap=True)
    if keys.min() == GAP and not len(keys := keys[keys != GAP]):
        raise FewbitsError(f"no stretch of a series has {length} numbers without a gap")
    counts, size = block_counts(keys, 1), math.factorial(length)
    share = plugin_bits(counts) / math.log2(size)
    return share, share * _from_uniform(counts, size) / _from_uniform(np.ones(1, np.int32), size)


@kernel
def _from_uniform(counts: Array, size: int) -> float:
    """The Jensen-Shannon divergence of these frequencies from `size` equal ones."""
    total, uniform, unseen, bits = 0, 1 / size, size, 0.0
    for count in counts:
        total += count
    for count in counts:
        if count:
            own, unseen = count / total, unseen - 1
            mixed = (own + uniform) / 2
            bits += own * math.log2(own / mixed) + uniform * math.log2(uniform / mixed)
    return (bits + unseen * uniform) / 2
