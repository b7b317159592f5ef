"""A number for each symbol, as users give it."""

import math
from collections.abc import Hashable, Iterable, Mapping, Set
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

from fewbits.core.errors import FewbitsError

# In a plain sequence the symbols are 0, 1, 2…
BySymbol: TypeAlias = Mapping[Any, Any] | Iterable[Any]


def by_symbol(values: BySymbol) -> dict[Hashable, Any]:
    """A mapping, Series or sequence as a dict."""
    # A message of digits would pass for numbers, and a set has no order to name its symbols.
    if isinstance(values, str | bytes | Set) or not np.iterable(values):
        raise FewbitsError(
            "give a number for each symbol, as a dict or a list; collections.Counter(message) "
            "counts a message's symbols"
        )
    if isinstance(values, np.ndarray) and values.dtype != np.float32:
        values = values.tolist()
    return dict(values.items() if hasattr(values, "items") else enumerate(values))


def positive_weights(weights: BySymbol) -> dict[Hashable, Any]:
    """Probabilities or counts as Python's integers, floats or fractions, without the zeros."""
    given = by_symbol(weights)
    try:
        kept = {
            symbol: number
            for symbol, weight in given.items()
            if (number := weight if type(weight) in (int, float) else _exact(weight))
        }
    except ValueError:
        kept = {}
    if not kept or min(kept.values()) < 0 or not sum(kept.values()) < math.inf:
        raise FewbitsError("probabilities must be finite numbers, not negative, and not all 0")
    return kept


def whole_weights(weights: BySymbol) -> dict[Hashable, int]:
    """Probabilities or counts as integers in exactly their proportions, without the zeros."""
    exact = {symbol: _exact(weight) for symbol, weight in positive_weights(weights).items()}
    scale = math.lcm(*{weight.denominator for weight in exact.values()})
    return {symbol: w.numerator * (scale // w.denominator) for symbol, w in exact.items()}


def _exact(weight: Any) -> Fraction | int:
    """The number as it is written, so that 0.3 is 3/10."""
    return weight if type(weight) in (int, Fraction) else Fraction(str(weight))
