"""Entropy, of a distribution or estimated from samples."""

import math
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np

from fewbits.core.errors import FewbitsError, one_of
from fewbits.core.jit import kernel
from fewbits.core.types import Array
from fewbits.core.units import LN2, Unit, from_nats
from fewbits.data.symbols import as_symbols
from fewbits.sequences.distributions import cross_entropy, is_distribution
from fewbits.sequences.nsb import nsb_moments
from fewbits.sequences.windows import block_counts

_SMALL = np.arange(256)
_COUNT_LOG_COUNT = _SMALL * np.log2(np.maximum(_SMALL, 1))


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
    estimate = _ESTIMATORS[one_of("method", method, _ESTIMATORS)]
    if probabilities is not None:
        if method != "plugin":
            raise FewbitsError("a distribution's entropy is exact: method= is for samples")
        return cross_entropy(probabilities, probabilities, unit=unit)
    try:
        plain = alphabet is None and method != "nsb"
        counts = block_counts(x, 1) if plain else as_symbols(x, alphabet=alphabet).frequencies()
    except FewbitsError:
        if is_distribution(x):
            raise FewbitsError(
                "x is a sample of labels; give a distribution as entropy(probabilities=…)"
            ) from None
        raise
    return from_nats(estimate(counts), unit)


@kernel
def plugin_bits(counts: Array) -> float:
    """The entropy of the frequencies in `counts`, or NaN if they are all 0."""
    return plugin_and_singles(counts)[0]


@kernel
def plugin_and_singles(counts: Array) -> tuple[float, float]:
    """`plugin_bits`, and the share of the total that is in counts of 1."""
    total = singles = 0
    for cell in range(len(counts)):
        total, singles = total + counts[cell], singles + (counts[cell] == 1)
    bits = math.log2(total) - sum_count_log_count(counts) / total
    return 0.0 if bits < 1e-13 else bits, singles / total


@kernel
def sum_count_log_count(counts: Array) -> float:
    """Σ n·log₂ n."""
    # Two sums, so that an addition need not wait for the one before.
    one = other = 0.0
    for cell in range(len(counts)):
        count = counts[cell]
        small = count < len(_COUNT_LOG_COUNT)
        term = _COUNT_LOG_COUNT[np.uint64(count)] if small else count * math.log2(count)
        one, other = other, one + term
    return one + other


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
