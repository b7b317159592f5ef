"""Code lengths, in all and byte by byte."""

from collections.abc import Iterator
from concurrent.futures import Executor
from functools import partial

import numpy as np

from fewbits.compression import models
from fewbits.compression.blocks import Runner, blocks_in_flight
from fewbits.compression.content import Data, as_bytes
from fewbits.compression.model import Job, Model
from fewbits.core.types import Array, Progress


def block_bits(
    data: Data,
    model: str | Model = "mix",
    *,
    given: Data | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Iterator[Array]:
    """Yield `byte_bits` a block at a time."""
    content, code = as_bytes(data), models.load(model)
    runner = Runner(given, executor, progress, len(content))
    runner.check_given(code)
    starts = range(0, len(content), code.block_size)
    blocks = (content[start : start + code.block_size] for start in starts)
    in_flight = blocks_in_flight(code, executor)
    for _, bits in runner.map(partial(_measure, code), blocks, len, in_flight):
        yield bits


def _measure(model: Model, job: Job, block: bytes) -> Array:
    return model.byte_bits(block, job)


def byte_bits(
    data: Data,
    model: str | Model = "mix",
    *,
    given: Data | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Array:
    """The bits that the model spends on each byte of `data`. They sum to `code_length`."""
    blocks = block_bits(data, model, given=given, executor=executor, progress=progress)
    return np.concatenate([np.empty(0), *blocks])


def code_length(
    data: Data,
    model: str | Model = "mix",
    *,
    given: Data | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> float:
    """The bits that the model needs for `data`: C(data), or C(data | given).

    The coder writes that length to within a byte or two a block. An archive adds its framing, and
    stores a block as it is where the model would lengthen it.
    """
    blocks = block_bits(data, model, given=given, executor=executor, progress=progress)
    return float(sum(bits.sum() for bits in blocks))
