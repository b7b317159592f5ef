"""A small neural network that predicts the next byte and trains on it, the same on every CPU.

The embeddings of some contexts are summed into the first hidden layer. A second follows, and then a
softmax over bytes. All of it is float32 + − × ÷ √ in a fixed order. Both layers are rectified, so
most units are 0, and their rows of weights are skipped on the way forward and back.
"""

import math
from typing import NamedTuple

import numpy as np

from fewbits.compression.exact import LANES, floats, softmax
from fewbits.core.aligned import aligned_zeros
from fewbits.core.jit import step
from fewbits.core.simd import load, spread, store, total
from fewbits.core.types import Array

BYTES = 256
# Each layer's width is a multiple of this.
_TILE, _HALF_TILE = 64, 32
# Units are capped, so that no input makes the training run away.
_CAP = np.float32(8)


class Rates(NamedTuple):
    """How fast each part learns."""

    embeddings: float
    # What is kept, at each use of an embedding, of its sum of squared gradients.
    memory: float
    hidden: float
    output: float
    # The layers' rates fall to this share, half of the way after `halfway` bytes.
    last_share: float
    halfway: float


class Design(NamedTuple):
    """A network's shape, its first weights' sizes and its rates."""

    # Each is some names of the mixer's features.
    contexts: tuple[str, ...]
    widths: tuple[int, int]
    most_rows: int
    bias_scale: float
    hidden_scale: float
    output_scale: float
    rates: Rates


class Layer(NamedTuple):
    """Weights from `inputs`, a row each. `active` lists the inputs above 0, then their count."""

    inputs: Array
    active: Array
    weights: Array
    input_errors: Array


class Network(NamedTuple):
    """`rows` are the embeddings in use, and `energies` each one's sum of squared gradients."""

    embeddings: Array
    energies: Array
    rows: Array
    bias: Array
    hidden: Layer
    output: Layer
    chances: Array
    rates: Rates


def _noise(count: int, stream: int) -> Array:
    """Numbers spread over (−1, 1), from a hash of their place: no library's generator is fixed."""
    values = np.arange(count, dtype=np.uint64) + np.uint64(stream << 32)
    for _ in range(3):
        values = (values ^ (values >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)
    return (values >> np.uint64(40)).astype(np.float32) / 2**23 - 1


def _layer(inputs: int, outputs: int, scale: float, stream: int) -> Layer:
    weights = aligned_zeros(inputs * outputs, np.float32)
    weights[:] = _noise(len(weights), stream) * np.float32(scale / math.sqrt(inputs))
    values, errors = aligned_zeros(inputs, np.float32), aligned_zeros(inputs, np.float32)
    return Layer(values, np.zeros(inputs + 1, np.uint32), weights, errors)


def new_network(design: Design, scale: int) -> Network:
    """The network that encoder and decoder both start from, with embeddings for `scale` bytes."""
    first, second = design.widths
    rows = min(2 * scale, design.most_rows)
    return Network(
        embeddings=aligned_zeros(rows * first, np.float32),
        energies=np.zeros(rows, np.float32),
        rows=np.zeros(len(design.contexts), np.uint32),
        bias=_noise(first, 1) * np.float32(design.bias_scale),
        hidden=_layer(first, second, design.hidden_scale, 2),
        output=_layer(second, BYTES, design.output_scale, 3),
        chances=aligned_zeros(BYTES, np.float32),
        rates=design.rates,
    )


@step
def predict(network: Network) -> None:
    """Set `chances` for the contexts in `rows`."""
    first = network.hidden.inputs
    for at in range(0, len(first), _TILE):
        sums = load(network.bias, at, _TILE)
        for row in network.rows:
            sums = sums + load(network.embeddings, row * len(first) + at, _TILE)
        store(first, at, sums)
    _forward(network.hidden, network.output.inputs)
    _forward(network.output, network.chances)
    scale = np.float32(1) / softmax(network.chances, network.chances)
    for at in range(0, BYTES, _TILE):
        store(network.chances, at, load(network.chances, at, _TILE) * scale)


@step
def learn(network: Network, byte: int, steps: int) -> None:
    """Take gradient step number `steps` on the byte's code length: AdaGrad for the embeddings."""
    rates, errors = network.rates, network.hidden.input_errors
    share = rates.last_share + (1 - rates.last_share) * rates.halfway / (rates.halfway + steps)
    network.chances[byte] -= np.float32(1)
    _backward(network.output, network.chances, rates.output * share)
    _backward(network.hidden, network.output.input_errors, rates.hidden * share)
    squares = floats(0)
    for at in range(0, len(errors), LANES):
        squares = squares + load(errors, at, LANES) * load(errors, at, LANES)
    for row in network.rows:
        network.energies[row] = network.energies[row] * rates.memory + total(squares)
        rate = rates.embeddings / math.sqrt(1 + network.energies[row])
        for at in range(0, len(errors), _TILE):
            place = row * len(errors) + at
            moved = load(network.embeddings, place, _TILE) - load(errors, at, _TILE) * rate
            store(network.embeddings, place, moved)


@step
def _forward(layer: Layer, outputs: Array) -> None:
    """Rectify the inputs, and multiply by the weights."""
    inputs, active, count = layer.inputs, layer.active, 0
    for unit in range(len(inputs)):
        active[count] = unit
        count += inputs[unit] > 0
        inputs[unit] = min(inputs[unit], _CAP)
    active[-1] = count
    for at in range(0, len(outputs), _TILE):
        sums = spread(0, np.float32, _TILE)
        for unit in active[:count]:
            sums = sums + load(layer.weights, unit * len(outputs) + at, _TILE) * inputs[unit]
        store(outputs, at, sums)


@step
def _backward(layer: Layer, errors: Array, rate: float) -> None:
    """Pass the outputs' errors back to the inputs, and move the weights against them."""
    layer.input_errors[:] = 0
    for unit in layer.active[: layer.active[-1]]:
        change, sums = np.float32(rate) * layer.inputs[unit], spread(0, np.float32, _HALF_TILE)
        for at in range(0, len(errors), _HALF_TILE):
            place = unit * len(errors) + at
            weights, error = load(layer.weights, place, _HALF_TILE), load(errors, at, _HALF_TILE)
            sums = sums + weights * error
            store(layer.weights, place, weights - error * change)
        layer.input_errors[unit] = total(sums)
