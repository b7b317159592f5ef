"""A model's loss as it reads. The area under the curve is the length of the code."""

from concurrent.futures import Executor

import numpy as np

from fewbits.compression import models
from fewbits.compression.content import Data, as_bytes
from fewbits.compression.lengths import block_bits
from fewbits.core.errors import FewbitsError, whole_number
from fewbits.core.result import Result, frozen
from fewbits.core.types import Array, Progress


@frozen
class LearningCurve(Result):
    """The mean `bits_per_byte` between each two `edges`, which count bytes. `bits` is the area."""

    model: str
    bits: float
    edges: Array
    bits_per_byte: Array


def learning_curve(
    data: Data,
    model: str = "online",
    *,
    given: Data | None = None,
    points: int = 100,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> LearningCurve:
    """The model's loss on `data`, averaged over up to `points` equal stretches.

    Gives `.bits_per_byte` between each two `.edges`, which count bytes, and the area as `.bits`.
    """
    content, code = as_bytes(data), models.load(model)
    if not content:
        raise FewbitsError("a learning curve needs at least one byte")
    count = min(whole_number("points", points, 1), len(content))
    edges = np.arange(count + 1) * len(content) // count
    totals, start = np.zeros(count + 1), 0
    for bits in block_bits(content, code, given=given, executor=executor, progress=progress):
        totals += np.append(0, bits.cumsum())[(edges - start).clip(0, len(bits))]
        start += len(bits)
    return LearningCurve(code.name, float(totals[-1]), edges, np.diff(totals) / np.diff(edges))
