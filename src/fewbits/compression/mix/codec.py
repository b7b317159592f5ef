"""The context mixer as an archive's model."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from fewbits.coding.coder import Coder, decoder, encoder, finish, written
from fewbits.compression.archive import damaged
from fewbits.compression.mix.predictor import new_predictor
from fewbits.compression.mix.routes import code_bytes
from fewbits.compression.mix.tunings import TUNINGS, Tuning
from fewbits.compression.model import MAX_GIVEN, Job, Model
from fewbits.core.types import Array

# Codes a stretch of text, given the coder, the text, the start, and room for the bytes' chances.
Stepper = Callable[[Coder, Array, int, Array], None]


class Mix(Model):
    """Codes a block after reading `given`, with one step for both directions."""

    name = "mix"
    block_size = 1 << 23
    given_limit = MAX_GIVEN
    blocks_in_flight = 4
    falls_back = False
    # How many bytes the kernel codes between returns to Python.
    slice_size = 1 << 16

    def __init__(self, number: int, tuning: Tuning) -> None:
        self.id, self.tuning = number, tuning

    def start(self, size: int) -> Stepper:
        """An untrained model for `size` bytes."""
        return partial(code_bytes, new_predictor(self.tuning, size))

    def encode(self, block: bytes, job: Job) -> bytes | None:
        coder = encoder(len(block))
        for _ in self._run(coder, _text(job.given, block), job):
            pass
        return finish(coder) if written(coder) <= len(block) else None

    def decode(self, payload: bytes, size: int, job: Job) -> bytes:
        coder, text = decoder(payload), _text(job.given, bytes(size))
        for _ in self._run(coder, text, job):
            if written(coder) > len(payload):
                raise damaged("a block's payload ends before its content does")
        return text[len(job.given) :].tobytes()

    def byte_bits(self, block: bytes, job: Job) -> Array:
        slices = self._run(encoder(0), _text(job.given, block), job)
        return np.concatenate([-np.log2(chances) for chances in slices])

    def _run(self, coder: Coder, text: Array, job: Job) -> Iterator[Array]:
        """Yield the chances of the bytes after `given`, a slice at a time."""
        code, primed = self.start(len(text)), len(job.given)
        for start in range(0, primed, self.slice_size):
            code(encoder(0), text, start, np.empty(min(self.slice_size, primed - start)))
            job.advance(0)
        for start in range(primed, len(text), self.slice_size):
            chances = np.empty(min(self.slice_size, len(text) - start))
            code(coder, text, start, chances)
            job.advance(len(chances))
            yield chances


def _text(given: bytes, block: bytes) -> Array:
    return np.frombuffer(bytearray().join((given, block)), np.uint8)


MODELS = {number: Mix(number, tuning) for number, tuning in TUNINGS.items()}
