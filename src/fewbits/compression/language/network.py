"""A Llama forward pass whose logits are the same to the bit for any batch, thread count and CPU.

Sums over many terms are integer sums or run in a fixed order, and no token's arithmetic depends on
which other tokens are computed with it.
"""

from collections.abc import Callable
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from fewbits.compression.exact import LANES, LOG2_E, exp2_lanes, floats
from fewbits.compression.language.attention import (
    BLOCK,
    Cache,
    Scratch,
    attend,
    new_cache,
    new_scratch,
    remember,
    rotations,
)
from fewbits.compression.language.config import Config
from fewbits.compression.language.crew import Member, claim, new_crew, task_of
from fewbits.compression.language.linear import SPAN, Inputs, Linear, apply, new_inputs, set_row
from fewbits.compression.language.weights import Weights
from fewbits.compression.matrices import TILE_ROWS, aligned_zeros, padded
from fewbits.core.jit import kernel, step
from fewbits.core.parallel import ordered_map
from fewbits.core.simd import load, store, total
from fewbits.core.types import Array

# More rows at once would leave the processor's caches.
_BATCH_ROWS = 192
# A layer's stages, named for what their linear layers give.
_PROJECTED, _ATTENDED, _GATED, _FED_FORWARD = range(4)
_STAGES = 4
_PANELS_A_TASK, _STEPS_A_TASK = 4, 8


class _Rows(NamedTuple):
    """The batch on its way through the network: a row for each (segment, step)."""

    residual: Array
    numbers: Array
    inputs: Inputs
    outputs: Array
    logits: Array


class Reader:
    """The network, reading segments of text side by side. Each sees up to `window` tokens."""

    def __init__(
        self,
        weights: Weights,
        segments: int,
        window: int,
        executor: Executor | None = None,
        threads: int = 1,
    ) -> None:
        config = weights.config
        self._weights, self._executor, self._segments = weights, executor, segments
        self._position = 0
        self._slots = max(min(window, config.positions) // BLOCK, 2) * BLOCK
        self._cache = new_cache(config, segments, self._slots)
        self._scratch = [new_scratch(config, self._slots) for _ in range(threads)]
        rows = padded(max(min(_BATCH_ROWS, segments * BLOCK), segments), TILE_ROWS)
        _, columns, depths = np.diff(weights.bounds, axis=0).T
        widths = (padded(config.width, SPAN), depths.max(), columns[:-1].max(), columns[-1])
        # An odd number of cache lines a row keeps a column's rows from evicting each other.
        residual, numbers, outputs, logits = (
            aligned_zeros((rows, width + LANES), np.float32) for width in widths
        )
        self._rows = _Rows(residual, numbers, new_inputs(rows, depths.max()), outputs, logits)

    def stride(self) -> int:
        """The most steps that the next `read` may take."""
        most = min(1 << (len(self._rows.logits) // self._segments).bit_length() - 1, BLOCK)
        return most - self._position % most

    def read(self, tokens: Array) -> Array:
        """Read `tokens[segment, step]`, and return base-2 `logits[segment, step]` for the next.

        Rows of logits are padded past the vocabulary, and last until the next call.
        """
        weights, rows = self._weights, self._rows
        config, (segments, steps) = weights.config, tokens.shape
        rows.residual[: tokens.size, : config.width] = weights.embeddings[tokens.ravel()]
        turns = np.empty((steps, 2, 2, config.head_width // 2), np.float32)
        rotations(config, self._position, self._slots, turns)
        shared = (config, weights.stages, weights.bounds, self._cache, self._position, turns, rows)
        crew = list(zip(new_crew(len(self._scratch)), self._scratch, strict=True))
        list(
            ordered_map(
                lambda own: _forward(*shared, segments, *own), crew, executor=self._executor
            )
        )
        self._position += steps
        return rows.logits[: tokens.size].reshape(segments, steps, -1)

    def prime(self, tokens: Array, between: Callable[[], None]) -> None:
        """Start every segment with `tokens`, which are read only once. Call `between` batches."""
        while len(tokens):
            now, tokens = np.split(tokens, [self.stride()])
            self.read(now[None])
            between()
        if self._position:
            for array in self._cache:
                by_segment = array.reshape(self._segments, -1)
                by_segment[1:] = by_segment[0]


@kernel
def _forward(
    config: Config,
    stages: Linear,
    bounds: Array,
    cache: Cache,
    position: int,
    turns: Array,
    rows: _Rows,
    segments: int,
    member: Member,
    scratch: Scratch,
) -> None:
    steps, head = len(turns), len(bounds) - 2
    count = segments * steps
    for stage in range(head + 1):
        layer, kind = divmod(stage, _STAGES)
        start, stop = bounds[stage], bounds[stage + 1]
        linear = Linear(
            stages.values[start[0] : stop[0]],
            stages.scales[start[1] : stop[1]],
            stages.gains[start[2] : stop[2]],
        )
        if kind == _ATTENDED:
            while claim(member, count):
                row = task_of(member)
                segment, ahead = divmod(row, steps)
                entry = (segment * config.layers + layer) * config.key_heads
                projected = rows.outputs[row]
                remember(config, cache, entry, position + ahead, projected, turns[ahead], scratch)
            parts = -(-steps // _STEPS_A_TASK)
            while claim(member, segments * config.key_heads * parts):
                task = task_of(member)
                segment, key_head = divmod(task // parts, config.key_heads)
                entry = (segment * config.layers + layer) * config.key_heads + key_head
                ahead = task % parts * _STEPS_A_TASK
                first, last = (
                    segment * steps + ahead,
                    segment * steps + min(ahead + _STEPS_A_TASK, steps),
                )
                attend(
                    config,
                    cache,
                    entry,
                    position + ahead,
                    rows.outputs[first:last],
                    turns[ahead:],
                    rows.numbers[first:last],
                    scratch,
                )
        while claim(member, count):
            _feed(config, rows, task_of(member), linear.gains, stage, stage == head)
        out = rows.logits if stage == head else rows.outputs
        while claim(member, len(linear.scales) // (LANES * _PANELS_A_TASK)):
            panel = task_of(member) * _PANELS_A_TASK
            apply(linear, panel, panel + _PANELS_A_TASK, rows.inputs, count, out)


@step
def _feed(config: Config, rows: _Rows, row: int, gains: Array, stage: int, is_head: bool) -> None:
    """Make one row of a stage's inputs from what the stage before it gave."""
    residual, numbers, outputs = rows.residual[row], rows.numbers[row], rows.outputs[row]
    depth, factor = len(gains), np.float32(1)
    if stage % _STAGES == _ATTENDED:
        for k in range(config.heads * config.head_width, depth):
            numbers[k] = 0
    elif stage % _STAGES == _FED_FORWARD:
        for at in range(0, depth, LANES):
            gate, up = load(outputs, at, LANES), load(outputs, depth + at, LANES)
            store(numbers, at, gate * up / (exp2_lanes(gate * -LOG2_E) + 1))
    else:
        squares = floats(0)
        for at in range(0, depth, LANES):
            value = load(residual, at, LANES)
            if stage:
                value = value + load(outputs, at, LANES)
            store(residual, at, value)
            store(numbers, at, value)
            squares = squares + value * value
        unit = LOG2_E if is_head else 1.0
        factor = np.float32(unit / np.sqrt(total(squares) / config.width + config.epsilon))
    set_row(rows.inputs, row, numbers, gains, factor)
