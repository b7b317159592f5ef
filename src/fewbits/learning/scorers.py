"""From a model's name to the function that measures data with it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from fewbits.compression import models
from fewbits.compression.blocks import blocks_in_flight
from fewbits.compression.lengths import block_bits
from fewbits.compression.model import Model
from fewbits.core.errors import FewbitsError
from fewbits.core.parallel import ordered_map
from fewbits.core.types import Array, Compressor
from fewbits.learning.causal_models import CausalModel, Inference
from fewbits.learning.lengths import Lengths, Task, shown_sizes
from fewbits.learning.pretrained import check_name


def scorer(name: str, inference: Inference) -> Callable[[Task], Lengths]:
    """Check `name` now, so that a slip is found before any long work."""
    if not isinstance(name, str):
        raise FewbitsError(f"a model is given by its name, not as a {type(name).__name__}")
    if name in models.STANDARD:
        return partial(_packed, models.STANDARD[name])
    if name.startswith("hf:"):
        check_name(name[3:])
        return lambda task: CausalModel(name[3:], inference).lengths(task)
    try:
        return partial(_modelled, models.load(name))
    except FewbitsError as error:
        raise FewbitsError(f"{error} (score also takes gzip, bzip2, xz and hf:NAME)") from error


def _packed(compress: Compressor, task: Task) -> Lengths:
    alone = len(compress(task.given)) if task.given else 0
    measure = partial(_packed_size, compress, task.given)
    sizes = ordered_map(measure, task.files, executor=task.executor, progress=task.files_done)
    return Lengths(8.0 * np.maximum(np.array(list(sizes)) - alone, 0), 0, None)


def _packed_size(compress: Compressor, given: bytes, data: bytes) -> int:
    return len(compress(given + data))


def _modelled(model: Model, task: Task) -> Lengths:
    measure = partial(_model_bits, model, task.given)
    files = list(zip(task.files, shown_sizes(task.files), strict=True))
    in_flight = blocks_in_flight(model, task.executor)
    if len(files) > 1 and in_flight > 1 and max(map(len, task.files)) <= model.block_size:
        # Files of one block each are spread over the cores; a longer file spreads its own blocks.
        found = list(
            ordered_map(
                measure,
                files,
                executor=task.executor,
                in_flight=in_flight,
                progress=task.files_done,
            )
        )
    else:
        found = [
            measure(file, executor=task.executor, progress=partial(task.bytes_done, index))
            for index, file in enumerate(files)
        ]
    bits, surprise = zip(*found, strict=True)
    return Lengths(np.array(bits), 8 * model.weights_size, np.concatenate(surprise))


def _model_bits(
    model: Model, given: bytes, file: tuple[bytes, int], **running: Any
) -> tuple[float, Array]:
    data, shown = file
    bits, surprise = 0.0, np.empty(0)
    for block in block_bits(data, model, given=given or None, **running):
        bits += float(block.sum(dtype=np.float64))
        surprise = np.append(surprise, block[: shown - len(surprise)])
    return bits, surprise
