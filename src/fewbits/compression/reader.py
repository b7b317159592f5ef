"""Reading archives."""

import collections
import functools
import itertools
import zlib
from collections.abc import Iterable, Iterator
from typing import IO

from fewbits.compression import models
from fewbits.compression.archive import VERSION, Frame, Header, Unpacker, damaged, hash_given
from fewbits.compression.blocks import Runner
from fewbits.compression.model import STORED_ID, Job, Model
from fewbits.core.errors import FewbitsError, whole_number
from fewbits.core.result import Result, frozen


@frozen
class ArchiveInfo(Result):
    """What a file of `archives` archives holds. Sizes are in bytes; `blocks` counts by codec."""

    models: tuple[str, ...]
    format_version: int
    original_size: int
    compressed_size: int
    payload_size: int
    archives: int
    blocks: dict[str, int]
    needs_given: bool
    tested: bool = False


def inspect(source: IO[bytes]) -> ArchiveInfo:
    """Read the framing and check its checksums, without decoding."""
    unpacker = Unpacker(source)
    names: dict[str, None] = {}
    blocks: collections.Counter[str] = collections.Counter()
    original = payload = archives = 0
    needs_given = False
    for header, frame in unpacker:
        names[models.describe(header.model, header.parameters)] = None
        stored = frame.codec == STORED_ID
        blocks["stored" if stored else models.describe(frame.codec, header.parameters)] += 1
        original += frame.size
        payload += len(frame.payload)
        archives += frame.last
        needs_given |= bool(header.given_hash)
    sizes = original, unpacker.bytes_read, payload
    return ArchiveInfo(tuple(names), VERSION, *sizes, archives, dict(blocks), needs_given)


def read_blocks(
    source: IO[bytes], runner: Runner, requested: str | None = None, max_size: int | None = None
) -> Iterator[bytes]:
    """Yield the content a block at a time, each only once it has passed its checks."""
    if max_size is not None:
        whole_number("max_size", max_size)
    frames = _admitted(Unpacker(source), hash_given(runner.given), max_size)
    restore = functools.lru_cache(2)(models.restore)
    for (codec, parameters, primed), run in itertools.groupby(frames, _code_of):
        model = None if codec == STORED_ID else restore(codec, parameters, requested)
        if model and primed:
            runner.check_given(model)
        decoded = runner.map(
            functools.partial(_decode, model, primed),
            (frame for _, frame in run),
            lambda frame: frame.size,
            model.blocks_in_flight if model else 1,
        )
        yield from (block for _, block in decoded)


def _code_of(entry: tuple[Header, Frame]) -> tuple[int, bytes, bool]:
    header, frame = entry
    parameters = header.parameters if frame.codec == header.model else b""
    return frame.codec, parameters, bool(header.given_hash)


def _admitted(
    frames: Iterable[tuple[Header, Frame]], given_hash: bytes, max_size: int | None
) -> Iterator[tuple[Header, Frame]]:
    size = 0
    for header, frame in frames:
        if header.given_hash not in (b"", given_hash):
            problem = "this is not the same" if given_hash else "none was given"
            raise FewbitsError(
                f"the archive was made with given data, and {problem}; pass as --given (given=) "
                f"the data whose SHA-256 starts {header.given_hash.hex()}"
            )
        size += frame.size
        if max_size is not None and size > max_size:
            raise FewbitsError(
                f"the content is over the limit of {max_size:,} bytes; raise --max-size (max_size=)"
            )
        yield header, frame


def _decode(model: Model | None, primed: bool, job: Job, frame: Frame) -> bytes:
    job = job if primed else job._replace(given=b"")
    if model and frame.size > model.block_size:
        raise damaged(f"a block of {frame.size:,} bytes is more than {model.name} writes")
    block = model.decode(frame.payload, frame.size, job) if model else frame.payload
    if len(block) != frame.size or zlib.crc32(block) != frame.crc:
        raise damaged("a block does not decode to the content that its checksum names")
    return block
