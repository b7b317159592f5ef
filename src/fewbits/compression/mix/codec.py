"""The context mixer as an archive's model."""

from collections.abc import Iterator
from functools import partial
from typing import TypeAlias

import numpy as np

from fewbits.coding.coder import Coder, decoder, encoder, finish, written
from fewbits.compression.archive import damaged
from fewbits.compression.mix.predictor import new_predictor
from fewbits.compression.mix.routes import code_bytes
from fewbits.compression.mix.tunings import TUNINGS, Tuning
from fewbits.compression.model import MAX_GIVEN, Job, Model
from fewbits.core.types import Array

# A kernel bound to all its state. It codes a stretch of text, given the coder, the text, the start,
# and room for the bytes' chances.
Stepper: TypeAlias = "partial[None]"


class Mix(Model):
    """Codes a block after reading `given`, with one step for both directions."""

    name = "mix"
    block_size = 1 << 23
    given_limit = MAX_GIVEN
    block_memory = 1 << 28
    falls_back = False
    # How many bytes the kernel codes between returns to Python.
    slice_size = 1 << 16

    def __init__(self, number: int, tuning: Tuning) -> None:
        self.id, self.tuning = number, tuning

    def start(self, scale: int) -> Stepper:
        """An untrained model for fewer than `scale` bytes, a power of 2."""
        return partial(code_bytes, new_predictor(self.tuning, scale))

    def encode(self, block: bytes, job: Job) -> bytes | None:
        coder, code = encoder(len(block)), self._primed(_scale(len(block), job), job)
        for _ in self._run(code, coder, _text(job.given, block), job):
            pass
        return finish(coder) if written(coder) <= len(block) else None

    def decode(self, payload: bytes, size: int, job: Job) -> bytes:
        coder, text = decoder(payload), _text(job.given, bytes(size))
        for _ in self._run(self._primed(_scale(size, job), job), coder, text, job):
            if written(coder) > len(payload):
                raise damaged("a block's payload ends before its content does")
        return text[len(job.given) :].tobytes()

    def byte_bits(self, block: bytes, job: Job) -> Array:
        return self._bits(self._primed(_scale(len(block), job), job), block, job)

    def lengths(self, blocks: list[bytes], job: Job) -> list[float]:
        """Blocks of one scale share a single reading of `given`, which is copied back for each."""
        scales, found = [_scale(len(block), job) for block in blocks], [0.0] * len(blocks)
        for scale in set(scales):
            alike = [index for index, each in enumerate(scales) if each == scale]
            code = self._primed(scale, job)
            saved = [(memory, memory.copy()) for memory in _memories(code.args) if len(alike) > 1]
            for turn, index in enumerate(alike):
                for memory, primed in saved if turn else ():
                    memory[...] = primed
                found[index] = float(self._bits(code, blocks[index], job).sum())
        return found

    def _primed(self, scale: int, job: Job) -> Stepper:
        code, text = self.start(scale), _text(job.given, b"")
        for start in range(0, len(text), self.slice_size):
            code(encoder(0), text, start, np.empty(min(self.slice_size, len(text) - start)))
            job.advance(0)
        return code

    def _bits(self, code: Stepper, block: bytes, job: Job) -> Array:
        slices = self._run(code, encoder(0), _text(job.given, block), job)
        return np.concatenate([np.empty(0), *(0 - np.log2(chances) for chances in slices)])

    def _run(self, code: Stepper, coder: Coder, text: Array, job: Job) -> Iterator[Array]:
        """Yield the chances of the bytes after `given`, a slice at a time."""
        for start in range(len(job.given), len(text), self.slice_size):
            chances = np.empty(min(self.slice_size, len(text) - start))
            code(coder, text, start, chances)
            job.advance(len(chances))
            yield chances


def _scale(size: int, job: Job) -> int:
    return 1 << max(len(job.given) + size, 256).bit_length()


def _text(given: bytes, block: bytes) -> Array:
    return np.frombuffer(bytearray().join((given, block)), np.uint8)


def _memories(state: tuple[object, ...]) -> list[Array]:
    """The memory behind every array in nested tuples, each once however many views it has."""
    found: dict[int, Array] = {}
    for part in state:
        if isinstance(part, tuple):
            found |= {id(memory): memory for memory in _memories(part)}
        elif isinstance(part, np.ndarray):
            memory = part if part.base is None else part.base
            found[id(memory)] = memory
    return list(found.values())


MODELS = {number: Mix(number, tuning) for number, tuning in TUNINGS.items()}
