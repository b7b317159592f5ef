"""Entropy and its relatives, of distributions and from samples."""

import math
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np

from fewbits.core.errors import FewbitsError, one_of
from fewbits.core.jit import kernel
from fewbits.core.types import Array
from fewbits.core.units import LN2, Unit, from_bits, from_nats
from fewbits.data.symbols import as_symbols
from fewbits.sequences.nsb import nsb_moments

_SMALL = np.arange(256)
_COUNT_LOG_COUNT = _SMALL * np.log2(np.maximum(_SMALL, 1))


def surprisal(probability: Any, *, unit: Unit = "bits") -> Any:
    """−log p: the ideal code length of an event, or of each in an array."""
    chances = np.asarray(probability, float)
    if not ((chances >= 0) & (chances <= 1)).all():
        raise FewbitsError("a probability must lie from 0 to 1")
    with np.errstate(divide="ignore"):
        lengths = (0.0 - np.log2(chances)) * from_bits(1, unit)
    return lengths if lengths.ndim else float(lengths)


def entropy(
    x: Any = None,
    *,
    probabilities: Any = None,
    method: str = "plugin",
    alphabet: Iterable[Hashable] | None = None,
    unit: Unit = "bits",
) -> float:
    """The entropy of `probabilities`, or an estimate from the samples `x`.

    `method` is "plugin", which runs low on small samples, or one of the corrections
    "miller-madow", "grassberger", "chao-shen" and "nsb". Only NSB depends on `alphabet`.
    """
    if (x is None) == (probabilities is None):
        raise FewbitsError("give either samples or probabilities=")
    if probabilities is not None:
        if method != "plugin":
            raise FewbitsError("a distribution's entropy is exact: method= is for samples")
        return cross_entropy(probabilities, probabilities, unit=unit)
    estimate = _ESTIMATORS[one_of("method", method, _ESTIMATORS)]
    return from_nats(estimate(as_symbols(x, alphabet=alphabet).frequencies()), unit)


def cross_entropy(p: Any, q: Any, *, samples: bool = False, unit: Unit = "bits") -> float:
    """The cost a symbol of coding `p` with the code made for `q`; infinite if `q` lacks one.

    `p` and `q` are probabilities, as arrays, or as dicts or Series by label. With `samples`, they
    are two samples, and their frequencies are used.
    """
    first, second = _aligned(p, q, samples)
    return float(first[first > 0] @ surprisal(second[first > 0], unit=unit))


def kl_divergence(p: Any, q: Any, *, samples: bool = False, unit: Unit = "bits") -> float:
    """How much `cross_entropy(p, q)` exceeds the entropy of `p`."""
    first, second = _aligned(p, q, samples)
    return max(
        cross_entropy(first, second, unit=unit) - cross_entropy(first, first, unit=unit), 0.0
    )


@kernel
def plugin_bits(counts: Array) -> float:
    """The entropy of the frequencies in `counts`, or NaN if they are all 0."""
    total = 0
    # Four sums, so that an addition need not wait for the one before.
    sums = np.zeros(4)
    for cell in range(len(counts)):
        count = counts[cell]
        total += count
        if count >= len(_COUNT_LOG_COUNT):
            sums[cell & 3] += count * math.log2(count)
        else:
            sums[cell & 3] += _COUNT_LOG_COUNT[np.uint64(count)]
    bits = math.log2(total) - (sums[0] + sums[1] + sums[2] + sums[3]) / total
    return 0.0 if bits < 1e-13 else bits


def _plugin(counts: Array) -> float:
    return plugin_bits(counts) * LN2


def _miller_madow(counts: Array) -> float:
    return _plugin(counts) + float((np.count_nonzero(counts) - 1) / (2 * counts.sum()))


def _grassberger(counts: Array) -> float:
    """Grassberger (2003), arXiv physics/0307138."""
    from scipy.special import digamma

    seen = counts[counts > 0]
    wobble = (-1.0) ** (seen % 2) * (digamma((seen + 1) / 2) - digamma(seen / 2)) / 2
    return max(math.log(seen.sum()) - float(seen @ (digamma(seen) + wobble) / seen.sum()), 0.0)


def _chao_shen(counts: Array) -> float:
    """Chao and Shen (2003): shrink by the unseen mass, and weigh by the chance of being seen."""
    seen, total = counts[counts > 0], counts.sum()
    chances = seen / total * (1 - min(np.count_nonzero(seen == 1), total - 1) / total)
    return float((chances / (1 - (1 - chances) ** total)) @ (0.0 - np.log(chances)))


_ESTIMATORS: dict[str, Callable[[Array], float]] = {
    "plugin": _plugin,
    "miller-madow": _miller_madow,
    "grassberger": _grassberger,
    "chao-shen": _chao_shen,
    "nsb": lambda counts: nsb_moments(counts, len(counts))[0],
}


def _aligned(p: Any, q: Any, samples: bool) -> tuple[Array, Array]:
    if samples:
        p, q = (
            dict(zip(data.alphabet, data.frequencies() / len(data), strict=True))
            for data in (as_symbols(p), as_symbols(q))
        )
    # A pandas Series is labelled, as a dict is.
    if hasattr(p, "keys") and hasattr(q, "keys"):
        p, q = dict(p), dict(q)
        labels = list(p | q)
        p, q = ([each.get(label, 0) for label in labels] for each in (p, q))
    first, second = _distribution(p), _distribution(q)
    if first.shape != second.shape:
        raise FewbitsError(f"the distributions differ in shape: {first.shape} and {second.shape}")
    return first, second


def _distribution(probabilities: Any) -> Array:
    try:
        chances = np.array(probabilities, float, ndmin=1)
    except (TypeError, ValueError):
        raise FewbitsError(
            "give two arrays or two dicts of probabilities, or samples=True"
        ) from None
    if not (chances >= 0).all() or abs(chances.sum() - 1) > 1e-5:
        raise FewbitsError(f"probabilities must be at least 0 and sum to 1, not {chances.sum():g}")
    chances /= chances.sum()
    return chances
