"""Writing an archive."""

import functools
import zlib
from collections.abc import Callable

from fewbits.compression import models
from fewbits.compression.archive import Frame, Header, Packer, hash_given
from fewbits.compression.blocks import Runner, blocks_in_flight
from fewbits.compression.model import STORED_ID, Job, Model


class Writer:
    """Takes content in pieces of any size, and passes the archive's bytes to `emit`."""

    def __init__(self, emit: Callable[[bytes], object], model: Model, runner: Runner) -> None:
        runner.check_given(model)
        self._emit, self._model, self._runner = emit, model, runner
        self._packer = Packer(Header(model.id, model.parameters, hash_given(runner.given)))
        self._blocks, self._in_flight = [bytearray()], blocks_in_flight(model, runner.executor)
        self.bytes_in = self.bytes_out = 0

    def write(self, data: bytes | memoryview) -> None:
        """Add content. Full blocks are coded once there are enough to run side by side."""
        rest = memoryview(data)
        while rest:
            if len(self._blocks[-1]) == self._model.block_size:
                if len(self._blocks) == self._in_flight:
                    self._code(ending=False)
                self._blocks.append(bytearray())
            room = self._model.block_size - len(self._blocks[-1])
            self._blocks[-1] += rest[:room]
            rest = rest[room:]

    def finish(self) -> None:
        """Code what is left. Until then the archive reads as cut short."""
        self._code(ending=True)

    def _code(self, *, ending: bool) -> None:
        count = len(self._blocks)
        blocks = (bytes(self._blocks.pop(0)) for _ in range(count))
        task = functools.partial(_shortest, self._model)
        coded = self._runner.map(task, blocks, len, self._in_flight)
        for number, (block, (codec, payload)) in enumerate(coded, 1):
            frame = Frame(codec, len(block), zlib.crc32(block), payload, ending and number == count)
            packed = self._packer.pack(frame)
            self._emit(packed)
            self.bytes_in += len(block)
            self.bytes_out += len(packed)


def _shortest(model: Model, job: Job, block: bytes) -> tuple[int, bytes]:
    """The codec and the payload that take the least room."""
    if not block:
        return STORED_ID, block
    payloads = {STORED_ID: block, model.id: model.encode(block, job)}
    if model.falls_back:
        mix = models.load("mix")
        counted = payloads[model.id] is not None
        payloads[mix.id] = mix.encode(block, job._replace(on_advance=None) if counted else job)
    options = [(codec, payload) for codec, payload in payloads.items() if payload is not None]
    return min(options, key=lambda option: (len(option[1]), option[0]))
