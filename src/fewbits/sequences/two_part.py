"""The two-part code: quantised parameters first, then the data under them.

The model is the number of rows, then a row for each context in order of first appearance, so no
context needs a name. A row is how many symbols it allows, which ones, a resolution, and whole
weights that sum to `support << resolution`. Each row takes the resolution that makes it cheapest.
"""

import math
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np

from fewbits.core.jit import kernel, step
from fewbits.core.types import Array
from fewbits.core.units import LN2
from fewbits.data.symbols import Symbols, as_symbols
from fewbits.sequences.codes import Code, naming_bits
from fewbits.sequences.counts import Counts, check_order, count_contexts

RESOLUTIONS = 28


class Quantised(NamedTuple):
    """A weight for each cell of a table, and the cost of each part of the code."""

    weights: Array
    model_bits: float
    data_bits: float


def two_part_code(x: Any, order: int = 1, *, alphabet: Iterable[Hashable] | None = None) -> Code:
    """Send a Markov chain's quantised parameters (`model_bits`), then the data (`data_bits`)."""
    return two_part(as_symbols(x, alphabet=alphabet), check_order(order), names_order=False)


def two_part(data: Symbols, order: int, *, names_order: bool) -> Code:
    """The two-part code of validated data."""
    _, model, rest = quantise(count_contexts(data, order)[0], len(data.alphabet))
    model += naming_bits(order) * names_order
    name = f"Two-part order {order}"
    return Code(
        name,
        model + rest,
        model,
        rest,
        "two-part",
        order,
        _alphabet=data.alphabet,
        _names_order=names_order,
    )


def quantise(table: Counts, size: int) -> Quantised:
    """Choose each row's weights, for an alphabet of `size`."""
    weights = np.empty(len(table.counts), np.int64)
    model_bits, data_bits = _quantise(table.rows, table.counts, size, weights)
    return Quantised(weights, model_bits + naming_bits(len(table.shared) - 1), data_bits)


@step
def log_choose(slots: int, chosen: int) -> float:
    """The natural logarithm of the binomial coefficient."""
    return math.lgamma(slots + 1.0) - math.lgamma(chosen + 1.0) - math.lgamma(slots - chosen + 1.0)


@step
def _bounded_naming_bits(number: int, limit: int) -> float:
    """As `naming_bits` below `limit`, where the last number takes the whole tail."""
    return math.log2((number + 1.0) * (number + 2.0 if number < limit - 1 else 1.0))


@step
def _round_to(total: int, counts: Array, weights: Array) -> float:
    """Set positive weights that sum to `total`, and return the data's cost under them."""
    count, largest = 0, 0
    for cell in range(len(counts)):
        count += counts[cell]
        largest = cell if counts[cell] > counts[largest] else largest
    # Rare symbols take a weight of 1, and the others share what is left.
    rare, rare_count = 0, 0
    for cell in range(len(counts)):
        if cell != largest and counts[cell] * (total / count) < 1:
            rare, rare_count = rare + 1, rare_count + counts[cell]
    left, scale, bits = total, (total - rare) / (count - rare_count), 0.0
    for cell in range(len(counts)):
        if cell != largest:
            weights[cell] = max(int(counts[cell] * scale + 0.5), 1) if total > len(counts) else 1
            left -= weights[cell]
            bits -= counts[cell] * math.log2(weights[cell] / total)
    weights[largest] = left
    return bits - counts[largest] * math.log2(left / total) if left > 0 else math.inf


@kernel
def _quantise(rows: Array, counts: Array, size: int, weights: Array) -> tuple[float, float]:
    model_bits = data_bits = 0.0
    for row in range(len(rows) - 1):
        cells = slice(rows[row], rows[row + 1])
        support = rows[row + 1] - rows[row]
        model_bits += _bounded_naming_bits(support - 1, size) + log_choose(size, support) / LN2
        if support == 1:
            weights[rows[row]] = 1
            continue
        best, best_model, best_bits, count = 0, 0.0, math.inf, 0
        for each in counts[cells]:
            count += each
        for resolution in range(RESOLUTIONS):
            total = support << resolution
            model = _bounded_naming_bits(resolution, RESOLUTIONS)
            model += log_choose(total - 1, support - 1) / LN2
            bits = model + _round_to(total, counts[cells], weights[cells])
            if bits < best_bits:
                best, best_model, best_bits = resolution, model, bits
            if total > 4 * count:
                break
        model_bits += best_model
        data_bits += _round_to(support << best, counts[cells], weights[cells])
    return model_bits, data_bits
