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
from fewbits.compression.language.linear import Inputs, Linear, apply, new_inputs, set_row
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


class _Crew(NamedTuple):
    """What the threads that read the same segments work on."""

    cache: Cache
    rows: _Rows
    scratch: list[Scratch]


class Reader:
    """The network, reading segments of text side by side. Each sees up to `window` tokens.

    The threads form `crews`, which divides their number and that of the segments. Each crew streams
    all the weights from memory, but separate crews pass nothing from core to core. So one crew
    suits single steps, and many suit long strides.
    """

    def __init__(
        self,
        weights: Weights,
        segments: int,
        window: int,
        executor: Executor | None = None,
        threads: int = 1,
        crews: int = 1,
    ) -> None:
        config = weights.config
        self._weights, self._executor, self._segments = weights, executor, segments
        self._position = 0
        self._slots = max(min(window, config.positions) // BLOCK, 2) * BLOCK
        share = segments // crews
        self._stride = min(1 << max(_BATCH_ROWS // share, 1).bit_length() - 1, BLOCK)
        self._crews = [
            _Crew(
                new_cache(config, share, self._slots),
                _new_rows(weights, share * self._stride),
                [new_scratch(config, self._slots) for _ in range(threads // crews)],
            )
            for _ in range(crews)
        ]

    def stride(self) -> int:
        """The most steps that the next `read` may take."""
        return self._stride - self._position % self._stride

    def read(self, tokens: Array) -> list[Array]:
        """Read `tokens[segment, step]`, and return base-2 `logits[segment][step]` for the next.

        Rows of logits are padded past the vocabulary, and last until the next call.
        """
        config, stages, bounds, embeddings, *_ = self._weights
        share, steps = self._segments // len(self._crews), tokens.shape[1]
        turns = np.empty((steps, 2, 2, config.head_width // 2), np.float32)
        rotations(config, self._position, self._slots, turns)
        runs, logits = [], []
        for first, (cache, rows, scratch) in zip(
            range(0, len(tokens), share), self._crews, strict=False
        ):
            own = tokens[first : first + share]
            rows.residual[: own.size, : config.width] = embeddings[own.ravel()]
            shared = (config, stages, bounds, cache, self._position, turns, rows, len(own))
            runs += [(*shared, *one) for one in zip(new_crew(len(scratch)), scratch, strict=True)]
            logits += list(rows.logits[: own.size].reshape(*own.shape, -1))
        list(ordered_map(lambda run: _forward(*run), runs, executor=self._executor))
        self._position += steps
        return logits

    def prime(self, tokens: Array, between: Callable[[], None]) -> None:
        """Start every segment with `tokens`, which are read only once. Call `between` batches."""
        if not len(tokens):
            return
        while len(tokens):
            now, tokens = np.split(tokens, [self.stride()])
            self.read(now[None])
            between()
        for arrays in zip(*(crew.cache for crew in self._crews), strict=True):
            parts = [
                part for array in arrays for part in np.split(array, self._segments // len(arrays))
            ]
            for part in parts[1:]:
                part[:] = parts[0]


def _new_rows(weights: Weights, count: int) -> _Rows:
    _, columns, depths = np.diff(weights.bounds, axis=0).T
    widths = (depths[0], depths.max(), columns[:-1].max(), columns[-1])
    # An odd number of cache lines a row keeps a column's rows from evicting each other.
    residual, numbers, outputs, logits = (
        aligned_zeros((padded(count, TILE_ROWS), width + LANES), np.float32) for width in widths
    )
    return _Rows(residual, numbers, new_inputs(count, depths.max()), outputs, logits)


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
