"""Surprisal, cross-entropy and divergence, of given distributions."""

import math
from typing import Any

import numpy as np

from fewbits.core.errors import FewbitsError
from fewbits.core.jit import kernel
from fewbits.core.types import Array
from fewbits.core.units import Unit, from_bits
from fewbits.sequences.windows import label_counts

_TOLERANCE = 1e-5


def surprisal(probability: Any, *, unit: Unit = "bits") -> Any:
    """−log p: the ideal code length of an event, or of each in an array."""
    chances = _numbers(probability)
    if chances is None or not ((chances >= 0) & (chances <= 1)).all():
        raise FewbitsError("a probability must be a number from 0 to 1")
    with np.errstate(divide="ignore"):
        lengths = (0.0 - np.log2(chances)) * from_bits(1, unit)
    return lengths if lengths.ndim else float(lengths)


def cross_entropy(p: Any, q: Any, *, samples: bool = False, unit: Unit = "bits") -> float:
    """The cost a symbol of coding `p` with the code made for `q`; infinite if `q` lacks one.

    `p` and `q` are probabilities, as arrays, or as dicts or Series by label. With `samples`, they
    are two samples, and their frequencies are used.
    """
    return from_bits(_mean_cost(p, q, samples, relative=False), unit)


def kl_divergence(p: Any, q: Any, *, samples: bool = False, unit: Unit = "bits") -> float:
    """How much `cross_entropy(p, q)` exceeds the entropy of `p`. It takes the same arguments."""
    return from_bits(_mean_cost(p, q, samples, relative=True), unit)


def is_distribution(x: Any) -> bool:
    """Whether `x` is numbers that could be probabilities."""
    chances = _numbers(list(x.values()) if isinstance(x, dict) else x)
    return chances is not None and (chances >= 0).all() and abs(chances.sum() - 1) <= _TOLERANCE  # type: ignore[return-value]


def _mean_cost(p: Any, q: Any, samples: bool, *, relative: bool) -> float:
    if samples:
        p, q = dict(label_counts(p)), dict(label_counts(q))
    # A pandas Series is labelled, as a dict is.
    if hasattr(p, "keys") and hasattr(q, "keys"):
        p, q = dict(p.items()), dict(q.items())
        shared = [q.pop(label, 0) for label in p]
        p, q = [*p.values(), *[0] * len(q)], [*shared, *q.values()]
    first, second = _numbers(p), _numbers(q)
    if first is None or second is None:
        raise FewbitsError("give two arrays or two dicts of probabilities, or samples=True")
    if first.shape != second.shape:
        raise FewbitsError(f"the distributions differ in shape: {first.shape} and {second.shape}")
    cost, p_total, q_total, negative = _sums(first.ravel(), second.ravel(), relative)
    if negative:
        raise FewbitsError("probabilities cannot be negative")
    for total in () if samples else (p_total, q_total):
        if not abs(total - 1) <= _TOLERANCE:
            raise FewbitsError(f"probabilities must sum to 1, not {total:g}")
    return max(0.0, cost / p_total + math.log2(q_total / p_total if relative else q_total))


def _numbers(values: Any) -> Array | None:
    try:
        return np.asarray(values, float)
    except (TypeError, ValueError):
        return None


@kernel
def _sums(p: Array, q: Array, relative: bool) -> tuple[float, float, float, bool]:
    """−Σ p·log₂ q, or if `relative` Σ p·log₂(p/q); Σ p; Σ q; and whether any is negative."""
    cost = p_total = q_total = 0.0
    negative = False
    for index in range(len(p)):
        own, other = p[index], q[index]
        p_total, q_total = p_total + own, q_total + other
        negative |= (own < 0) | (other < 0)
        if own > 0:
            ratio = other / own if relative else other
            # Beside so small a probability the ratio overflows, and its share is nothing.
            cost -= own * math.log2(min(ratio, 1e308))
    return cost, p_total, q_total, negative
