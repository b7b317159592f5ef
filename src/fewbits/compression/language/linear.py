"""The network's linear layers, as products of bytes, which run twice as fast as those of int16.

Both factors are cut into groups of `GROUP` terms. A Hadamard transform of each group, the same on
both sides, keeps the product and spreads outliers. Each group is then rounded so that its Euclidean
norm is bounded. By Cauchy-Schwarz its dot product fits an int16, so every sum is the exact integer.
"""

from typing import Any, NamedTuple

import numpy as np

from fewbits.compression.exact import LANES, rounded
from fewbits.compression.matrices import (
    HALF_TILE,
    READ_AHEAD,
    TILE_ROWS,
    put_sums,
    repeated,
)
from fewbits.core.aligned import aligned_zeros, padded
from fewbits.core.jit import kernel, step
from fewbits.core.lanes import hadamard, largest, multiply_bytes
from fewbits.core.simd import (
    convert,
    load,
    multiply_pairs,
    prefetch,
    reinterpret,
    spread,
    store,
    total,
)
from fewbits.core.types import Array

GROUP = 32
# The two int16 halves of a 32-bit lane sum one group each, so groups come in twos: a span.
SPAN = 2 * GROUP

# Rounding adds at most √GROUP / 2 to a norm, and 150 × 218 < 2¹⁵.
_INPUT_NORM, _WEIGHT_NORM = 147, 215
# Weights are stored unsigned, and 2 × 255 × 64 < 2¹⁵, so `multiply_bytes` never clips.
_INPUT_LIMIT, _WEIGHT_LIMIT, _WEIGHT_OFFSET = 64, 127, 128
# A group of weights counts up to this many times, and a row's groups of inputs this many together.
# The int16 sums, times both, then add up to less than 2³¹.
_WEIGHT_MULTIPLIER, _INPUT_MULTIPLIERS = 16, 4095
_START, _MULTIPLIER = range(2)
_QUAD = 4
_QUADS = _QUAD * LANES
_SPAN_BYTES = (SPAN + _QUAD) * LANES
_TINY = 1e-12


class Linear(NamedTuple):
    """A weight matrix. Inputs are multiplied by `gains` first, and outputs by `scales` last."""

    values: (
        Array  # uint8 [panel, span, quad, column, group, 2]; a last quad holds int16 multipliers
    )
    scales: Array
    gains: Array


class Inputs(NamedTuple):
    """Rounded rows. A group counts `multiplier` times, and its sum starts from `start`."""

    values: Array  # int8 [tile, span, row, quad, group, 2]
    factors: Array  # int16 [tile, span, row, (start, multiplier), group]
    scales: Array


def new_inputs(rows: int, depth: int) -> Inputs:
    """Room for `rows` rows of at most `depth` numbers."""
    shape = (padded(rows, TILE_ROWS) // TILE_ROWS, padded(depth, SPAN) // SPAN, TILE_ROWS)
    return Inputs(
        aligned_zeros((*shape, SPAN), np.int8),
        aligned_zeros((*shape, 2, 2), np.int16),
        np.zeros(padded(rows, TILE_ROWS), np.float32),
    )


def prepare(weights: Array, gains: Array | None = None) -> Linear:
    """The layer `weights @ (gains * x)`, with both of its sides padded to whole spans."""
    weights = np.pad(weights, [(0, -size % SPAN) for size in weights.shape])
    columns, depth = weights.shape
    groups = np.empty((columns, depth // GROUP, GROUP + 2), np.uint8)
    layer = Linear(groups, np.empty(columns, np.float32), np.zeros(depth, np.float32))
    _round_weights(weights, layer)
    if gains is not None:
        layer.gains[: len(gains)] *= gains
    pairs = groups.view(np.uint16).reshape(columns // LANES, LANES, depth // SPAN, 2, -1)
    return layer._replace(values=pairs.transpose(0, 2, 4, 1, 3).ravel().view(np.uint8))


@kernel
def _round_weights(weights: Array, layer: Linear) -> None:
    columns, depth = weights.shape
    # Inputs with large weights hand some of that size over to their gains, which evens the errors.
    for column in range(columns):
        for k in range(depth):
            layer.gains[k] += weights[column, k] * weights[column, k]
    for k in range(depth):
        layer.gains[k] = np.sqrt(np.sqrt(layer.gains[k] / columns + _TINY))
    for column in range(columns):
        row, unit = weights[column], np.float32(0)
        for at in range(0, depth, GROUP):
            group = hadamard(load(row, at, GROUP) / load(layer.gains, at, GROUP))
            store(row, at, group)
            unit = max(unit, _finest_scale(group, _WEIGHT_NORM, _WEIGHT_LIMIT))
        unit /= np.float32(_WEIGHT_MULTIPLIER - 0.01)
        for at in range(0, depth, GROUP):
            whole, multiplier = _round(load(row, at, GROUP), unit, _WEIGHT_NORM, _WEIGHT_LIMIT)
            out = layer.values[column, at // GROUP]
            store(out, 0, convert(whole + _WEIGHT_OFFSET, np.uint8))
            out[GROUP], out[GROUP + 1] = multiplier, 0
        # Transforming both sides multiplied the product by the group's size.
        layer.scales[column] = unit / GROUP


@step
def _round(group: Any, unit: Any, norm: int, limit: int) -> tuple[Any, Any]:
    """The group in whole steps of `unit * multiplier`, and the least multiplier that fits."""
    multiplier = np.int32(_finest_scale(group, norm, limit) / unit) + 1
    return rounded(group * (np.float32(1) / (unit * np.float32(multiplier)))), multiplier


@step
def _finest_scale(group: Any, norm: int, limit: int) -> Any:
    squares = group * group
    by_norm = total(squares) * np.float32(1 / (norm * norm))
    by_limit = largest(squares) * np.float32(1 / (limit * limit))
    return np.sqrt(max(by_norm, by_limit, np.float32(_TINY * _TINY)))


@step
def set_row(inputs: Inputs, row: int, numbers: Array, gains: Array, factor: Any) -> None:
    """Round `factor * gains * numbers` into a row of the inputs. `numbers` is overwritten."""
    spans = len(gains) // SPAN
    squares = spread(_TINY * _TINY, np.float32, GROUP)
    for at in range(0, len(gains), GROUP):
        group = hadamard(load(numbers, at, GROUP) * load(gains, at, GROUP))
        store(numbers, at, group)
        squares = squares + group * group
    # No group's scale exceeds its norm over the limit. Four or more keep each multiplier small.
    groups = max(2 * spans, 4)
    unit = np.float32(
        np.sqrt(total(squares) * groups) / (_INPUT_LIMIT * (_INPUT_MULTIPLIERS - groups))
    )
    inputs.scales[row] = unit * factor
    tile, line = row // TILE_ROWS, row % TILE_ROWS
    for span in range(spans):
        factors = inputs.factors[tile, span, line]
        first = _round_group(load(numbers, span * SPAN, GROUP), unit, factors, 0)
        second = _round_group(load(numbers, span * SPAN + GROUP, GROUP), unit, factors, 1)
        store(inputs.values[tile, span, line], 0, reinterpret(first | (second << 16), np.int8))


@step
def _round_group(group: Any, unit: Any, factors: Array, half: int) -> Any:
    """Set the group's factors, and return its pairs of bytes, each in a 32-bit lane."""
    whole, multiplier = _round(group, unit, _INPUT_NORM, _INPUT_LIMIT)
    # Starting here cancels the weights' offset. Sums wrap on the way, and end in range.
    factors[_START, half] = -_WEIGHT_OFFSET * total(whole)
    factors[_MULTIPLIER, half] = multiplier
    return convert(reinterpret(convert(whole, np.int8), np.uint16), np.uint32)


@kernel
def apply(layer: Linear, first: int, last: int, inputs: Inputs, rows: int, out: Array) -> None:
    """Fill the columns of `out[:rows]` for panels `first` to `last`. Spare rows may be written."""
    tiles = -(-rows // TILE_ROWS)
    for panel in range(first, last):
        tile = 0
        while rows - tile * TILE_ROWS > HALF_TILE:
            _tile(layer, panel, inputs, tile, tiles, True, out)
            tile += 1
        if rows > tile * TILE_ROWS:
            _tile(layer, panel, inputs, tile, tiles, False, out)


@step
def _tile(
    layer: Linear, panel: int, inputs: Inputs, tile: int, tiles: int, whole: bool, out: Array
) -> None:
    values, factors, _ = inputs
    spans = len(layer.gains) // SPAN
    # Several tiles each fetch their share of the next panel. A lone one just reads ahead.
    size = spans * _SPAN_BYTES
    fetch, pace = panel * size + READ_AHEAD, _SPAN_BYTES * _QUAD // SPAN
    if tiles > 1:
        fetch, pace = (panel + 1) * size + size * tile // tiles, -(-pace // tiles)
    sum_a = sum_b = sum_c = sum_d = sum_e = sum_f = spread(0, np.int32, LANES)
    for span in range(spans):
        line = (tile * values.shape[1] + span) * TILE_ROWS
        a, b = _factor(factors, line, _START), _factor(factors, line + 1, _START)
        c, d = _factor(factors, line + 2, _START), _factor(factors, line + 3, _START)
        e, f = _factor(factors, line + 4, _START), _factor(factors, line + 5, _START)
        start = (panel * spans + span) * _SPAN_BYTES
        for k in range(0, SPAN, _QUAD):
            prefetch(layer.values, fetch)
            fetch += pace
            weights, at = load(layer.values, start + k * LANES, _QUADS), line * SPAN + k
            a = a + _times(weights, values, at)
            b = b + _times(weights, values, at + SPAN)
            c = c + _times(weights, values, at + 2 * SPAN)
            if whole:
                d = d + _times(weights, values, at + 3 * SPAN)
                e = e + _times(weights, values, at + 4 * SPAN)
                f = f + _times(weights, values, at + 5 * SPAN)
        times = reinterpret(load(layer.values, start + SPAN * LANES, _QUADS), np.int16)
        sum_a = sum_a + multiply_pairs(a, _factor(factors, line, _MULTIPLIER) * times)
        sum_b = sum_b + multiply_pairs(b, _factor(factors, line + 1, _MULTIPLIER) * times)
        sum_c = sum_c + multiply_pairs(c, _factor(factors, line + 2, _MULTIPLIER) * times)
        sum_d = sum_d + multiply_pairs(d, _factor(factors, line + 3, _MULTIPLIER) * times)
        sum_e = sum_e + multiply_pairs(e, _factor(factors, line + 4, _MULTIPLIER) * times)
        sum_f = sum_f + multiply_pairs(f, _factor(factors, line + 5, _MULTIPLIER) * times)
    row, column = tile * TILE_ROWS, panel * LANES
    scales = load(layer.scales, column, LANES)
    put_sums(sum_a, sum_b, sum_c, inputs.scales, row, scales, out, column)
    if whole:
        put_sums(sum_d, sum_e, sum_f, inputs.scales, row + HALF_TILE, scales, out, column)


@step
def _factor(factors: Array, line: int, kind: int) -> Any:
    return reinterpret(repeated(load(factors, 4 * line + 2 * kind, 2)), np.int16)


@step
def _times(weights: Any, values: Array, at: int) -> Any:
    return multiply_bytes(weights, reinterpret(repeated(load(values, at, _QUAD)), np.int8))
