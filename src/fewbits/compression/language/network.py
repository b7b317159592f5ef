"""A Llama forward pass whose logits are the same to the bit for any batch, thread count and CPU.

Sums over many terms are integer sums or run in a fixed order, and no token's arithmetic depends on
which other tokens are computed with it.
"""

import functools
import itertools
import operator
from collections.abc import Callable, Iterator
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
from fewbits.compression.language.crew import Member, await_phases, claim, new_crew, task_of
from fewbits.compression.language.linear import Inputs, Linear, apply, new_inputs, set_row
from fewbits.compression.language.weights import Weights
from fewbits.compression.matrices import TILE_ROWS
from fewbits.core.aligned import aligned_zeros, padded
from fewbits.core.jit import kernel, step
from fewbits.core.parallel import ordered_map
from fewbits.core.simd import load, store, total
from fewbits.core.types import Array

# More rows at once would leave the processor's caches.
_BATCH_ROWS = 192
# A layer's stages, named for what their linear layers give.
_PROJECTED, _ATTENDED, _GATED, _FED_FORWARD = range(4)
_STAGES = 4
_PANELS_A_TASK, _STEPS_A_TASK = 24, 8


class _Batch(NamedTuple):
    """Tokens from `position` on, in and out of the network: a row for each (segment, step)."""

    position: int
    turns: Array
    embedded: Array
    logits: Array


class _Rows(NamedTuple):
    """A batch on its way through the network."""

    residual: Array
    numbers: Array
    inputs: Inputs
    outputs: Array


class _Crew(NamedTuple):
    """What the threads that read the same segments work on."""

    cache: Cache
    rows: _Rows
    # Batches take the two in turn, so that one is filled while the other is used.
    logits: list[Array]
    scratch: list[Scratch]


class Reader:
    """The network, reading segments of text side by side. Each sees up to `window` tokens.

    The threads form `crews`, whose number divides that of the segments. Each crew streams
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
        self._members = max(threads // crews, 1)
        self._crews = [self._new_crew(share) for _ in range(crews)]

    def _new_crew(self, segments: int) -> _Crew:
        config, count = self._weights.config, padded(segments * self._stride, TILE_ROWS)
        _, columns, depths = np.diff(self._weights.bounds, axis=0).T
        widths = (depths[0], depths.max(), columns[:-1].max(), columns[-1], columns[-1])
        # An odd number of cache lines a row keeps a column's rows from evicting each other.
        residual, numbers, outputs, *logits = (
            aligned_zeros((count, width + LANES), np.float32) for width in widths
        )
        rows = _Rows(residual, numbers, new_inputs(count, depths.max()), outputs)
        scratch = [new_scratch(config, self._slots) for _ in range(self._members)]
        return _Crew(new_cache(config, segments, self._slots), rows, logits, scratch)

    def read(self, tokens: Array) -> Iterator[list[Array]]:
        """Read `tokens[segment, step]`. For each step, yield each segment's base-2 logits.

        They are padded past the vocabulary, and last until the next are asked for.
        """
        # A member's next run starts only when its last has ended, and with it its crew's batch.
        members = self._members * len(self._crews)
        runs = self._runs(tokens)
        ended = ordered_map(operator.call, runs, executor=self._executor, in_flight=members)
        while logits := list(itertools.islice(ended, members))[:: self._members]:
            yield from map(list, zip(*itertools.chain(*logits), strict=True))

    def _runs(self, tokens: Array) -> Iterator[Callable[[], Array]]:
        config = self._weights.config
        while tokens.size:
            now, tokens = np.split(tokens, [self._stride - self._position % self._stride], axis=1)
            turns = np.empty((now.shape[1], 2, 2, config.head_width // 2), np.float32)
            rotations(config, self._position, self._slots, turns)
            for own, crew in zip(np.array_split(now, len(self._crews)), self._crews, strict=True):
                crew.logits.reverse()
                embedded = self._weights.embeddings[own.ravel()].astype(np.float32)
                batch = _Batch(self._position, turns, embedded, crew.logits[0])
                for member, scratch in zip(new_crew(self._members), crew.scratch, strict=True):
                    yield functools.partial(self._run, batch, crew, member, scratch)
            self._position += len(turns)

    def _run(self, batch: _Batch, crew: _Crew, member: Member, scratch: Scratch) -> Array:
        config, stages, bounds, *_ = self._weights
        _forward(config, stages, bounds, crew.cache, batch, crew.rows, member, scratch)
        logits = batch.logits[: len(batch.embedded)]
        return logits.reshape(-1, len(batch.turns), logits.shape[1])

    def prime(self, tokens: Array, between: Callable[[], None]) -> None:
        """Start every segment with `tokens`, which are read only once. Call `between` steps."""
        if not len(tokens):
            return
        for _ in self.read(tokens[None]):
            between()
        for arrays in zip(*(crew.cache for crew in self._crews), strict=True):
            parts = [
                part for array in arrays for part in np.split(array, self._segments // len(arrays))
            ]
            for part in parts[1:]:
                part[:] = parts[0]


@kernel
def _forward(
    config: Config,
    stages: Linear,
    bounds: Array,
    cache: Cache,
    batch: _Batch,
    rows: _Rows,
    member: Member,
    scratch: Scratch,
) -> None:
    position, turns, embedded, logits = batch
    steps, count, head = len(turns), len(embedded), len(bounds) - 2
    segments = count // steps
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
            row = task_of(member)
            if stage == 0:
                rows.residual[row] = rows.outputs[row] = 0
                for k in range(config.width):
                    rows.residual[row, k] = embedded[row, k]
            _feed(config, rows, row, linear.gains, kind, stage == head)
        out = logits if stage == head else rows.outputs
        panels = len(linear.scales) // LANES
        each = max(min(panels // (3 * member.crew_size), _PANELS_A_TASK), 1)
        while claim(member, -(-panels // each)):
            panel = task_of(member) * each
            apply(linear, panel, min(panel + each, panels), rows.inputs, count, out)
    await_phases(member)


@step
def _feed(config: Config, rows: _Rows, row: int, gains: Array, kind: int, is_head: bool) -> None:
    """Make one row of a stage's inputs from what the stage before it gave."""
    residual, numbers, outputs = rows.residual[row], rows.numbers[row], rows.outputs[row]
    depth, factor = len(gains), np.float32(1)
    if kind == _ATTENDED:
        for k in range(config.heads * config.head_width, depth):
            numbers[k] = 0
    elif kind == _FED_FORWARD:
        for at in range(0, depth, LANES):
            gate, up = load(outputs, at, LANES), load(outputs, depth + at, LANES)
            store(numbers, at, gate * up / (exp2_lanes(gate * -LOG2_E) + 1))
    else:
        squares = floats(0)
        for at in range(0, depth, LANES):
            value = load(residual, at, LANES) + load(outputs, at, LANES)
            store(residual, at, value)
            store(numbers, at, value)
            squares = squares + value * value
        unit = LOG2_E if is_head else 1.0
        factor = np.float32(unit / np.sqrt(total(squares) / config.width + config.epsilon))
    set_row(rows.inputs, row, numbers, gains, factor)
