"""The complexity-entropy plane."""

import functools
import math
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from numbers import Number
from typing import Any

import numpy as np

from fewbits.core.errors import FewbitsError, one_of, whole_number
from fewbits.core.parallel import ordered_map
from fewbits.core.result import Result, frozen
from fewbits.core.types import Array, Progress
from fewbits.data.discretise import ordinal_patterns
from fewbits.data.symbols import Symbols, as_symbols
from fewbits.sequences.blocks import block_bits
from fewbits.sequences.entropies import entropy
from fewbits.sequences.gain import compression_gain
from fewbits.sequences.markov import holdout_code
from fewbits.sequences.rate import entropy_rate
from fewbits.sequences.reconstruction import supported_machine
from fewbits.sequences.two_part import two_part_code

COMPLEXITIES = {
    "statistical": "statistical complexity Cμ (bits)",
    "excess": "excess entropy E (bits)",
    "model": "two-part model (bits)",
    "training": "training code (bits)",
    "gain": "compression gain",
}

_SHUFFLES = 5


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
    point = functools.partial(
        _point, length=length, complexity=complexity, order=order, split=split
    )
    points = np.array(list(ordered_map(point, items, executor=executor, progress=progress)))
    measure = "entropy rate (bits)" if length is None else f"H({length})/{length} (bits)"
    return make_plane(names, points[:, 0], points[:, 1], bins, measure, COMPLEXITIES[complexity])


def ordinal_plane(series: Any, *, length: int = 4, lag: int = 1, bins: int = 8) -> Plane:
    """Place real-valued series by permutation entropy and Jensen-Shannon complexity, both 0 to 1.

    Chaos lies above noise of the same entropy (Rosso et al. 2007).
    """
    names, items = _named(series)
    points = np.array(
        [_ordinal_point(ordinal_patterns(x, length, lag=lag, overlap=True), length) for x in items]
    )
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
    edges = np.linspace(entropies.min(), entropies.max(), whole_number("bins", bins, 1, 10**4) + 1)
    places = np.where(np.isnan(complexities), -1, edges[1:-1].searchsorted(entropies, "right"))
    members = [places == place for place in np.unique(places[places >= 0])]
    middles, medians = (
        np.array([np.median(v[each]) for each in members]) for v in (entropies, complexities)
    )
    peak = float(middles[medians.argmax()]) if members else math.nan
    return Plane(
        names, entropies, complexities, middles, medians, peak, entropy_measure, complexity_measure
    )


def complexities_of(
    data: Symbols, names: Iterable[str], order: int = 1, split: float = 0.5
) -> list[float]:
    """The named `COMPLEXITIES`."""
    machine = functools.cache(lambda: supported_machine(data))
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
        sequences = {each.names[0]: each for each in sequences.each()}
    if hasattr(sequences, "columns"):
        sequences = {name: sequences[name] for name in sequences.columns}
    named = sequences if isinstance(sequences, Mapping) else dict(enumerate(sequences, 1))
    if not named or isinstance(sequences, str) or isinstance(next(iter(named.values())), Number):
        raise FewbitsError(
            "a plane takes a list or a dict of sequences; put a single one in a list"
        )
    return tuple(map(str, named)), list(named.values())


def _point(
    x: Any, length: int | None, complexity: str, order: int, split: float
) -> tuple[float, float]:
    data = as_symbols(x)
    rate = entropy_rate(data).value if length is None else block_bits(data, length)[0] / length
    return rate, complexities_of(data, [complexity], order, split)[0]


def _ordinal_point(patterns: Symbols, length: int) -> tuple[float, float]:
    size = math.factorial(length)

    def divergence(chances: Array) -> float:
        """Jensen-Shannon, from the uniform distribution. Patterns never seen are summed at once."""
        mixed = (chances + 1 / size) / 2
        unseen = (size - len(chances)) / (2 * size) * math.log2(2 * size)
        return (
            float(unseen - mixed @ np.log2(mixed))
            - (entropy(probabilities=chances) + math.log2(size)) / 2
        )

    chances = as_symbols(patterns).frequencies() / len(patterns)
    share = entropy(probabilities=chances) / math.log2(size)
    return share, share * divergence(chances) / divergence(np.ones(1))
