"""Reading archives."""

import collections
import functools
import itertools
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import IO, NamedTuple

from fewbits.compression import models
from fewbits.compression.archive import VERSION, Frame, Header, Unpacker, damaged, hash_given
from fewbits.compression.blocks import Runner, blocks_in_flight
from fewbits.compression.language.parameters import unpack
from fewbits.compression.model import LANGUAGE_ID, STORED_ID, Job, Model
from fewbits.core.errors import FewbitsError, whole_number
from fewbits.core.result import Result, frozen


class NeededModel(NamedTuple):
    """A language model that decoding needs. One from a folder has an empty `revision`."""

    name: str
    revision: str
    fingerprint: str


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
    needs_models: tuple[NeededModel, ...]
    tested: bool


class _Tally:
    """Passes a file's frames on, and adds them up."""

    def __init__(self, source: IO[bytes]) -> None:
        self._unpacker = Unpacker(source)
        self._names: dict[str, None] = {}
        self._blocks: collections.Counter[str] = collections.Counter()
        self._original = self._payload = self._archives = 0
        self._needs_given = False
        self._needed: dict[NeededModel, None] = {}

    def __iter__(self) -> Iterator[tuple[Header, Frame]]:
        for header, frame in self._unpacker:
            self._names[models.describe(header.model, header.parameters)] = None
            self._blocks[models.describe(frame.codec, header.parameters)] += 1
            self._original += frame.size
            self._payload += len(frame.payload)
            self._archives += frame.last
            self._needs_given |= bool(header.given_hash)
            if frame.codec == LANGUAGE_ID:
                _, fingerprint, revision, name = unpack(header.parameters)
                self._needed[NeededModel(name, revision, fingerprint.hex())] = None
            yield header, frame

    def info(self, *, tested: bool) -> ArchiveInfo:
        sizes = self._original, self._unpacker.bytes_read, self._payload, self._archives
        needs = self._needs_given, tuple(self._needed)
        return ArchiveInfo(tuple(self._names), VERSION, *sizes, dict(self._blocks), *needs, tested)


def inspect(source: IO[bytes]) -> ArchiveInfo:
    """Read the framing and check its checksums, without decoding."""
    tally = _Tally(source)
    for _ in tally:
        pass
    return tally.info(tested=False)


def extract(
    source: IO[bytes],
    emit: Callable[[bytes], object],
    runner: Runner,
    requested: str | None,
    max_size: int | None,
) -> ArchiveInfo:
    """Pass all the content to `emit`, a block at a time."""
    tally = _Tally(source)
    # Where it can be read twice, a damaged or oversized archive is refused before any work.
    if source.seekable():
        start = source.tell()
        frames = _admitted(Unpacker(source), runner.given, max_size)
        runner.total = sum(frame.size for _, frame in frames)
        source.seek(start)
    for block in read_blocks(tally, runner, requested, max_size):
        emit(block)
    return tally.info(tested=True)


def read_blocks(
    frames: Iterable[tuple[Header, Frame]],
    runner: Runner,
    requested: str | None,
    max_size: int | None,
) -> Generator[bytes, None, None]:
    """Yield the content a block at a time, each only once it has passed its checks."""
    restore = functools.lru_cache(2)(models.restore)
    coded = _with_codes(_admitted(frames, runner.given, max_size))
    for (codec, parameters, primed), run in itertools.groupby(coded, lambda entry: entry[0]):
        model = None if codec == STORED_ID else restore(codec, parameters, requested)
        if model and primed:
            runner.check_given(model)
        decoded = runner.map(
            functools.partial(_decode, model, primed),
            (frame for _, frame in run),
            lambda frame: frame.size,
            blocks_in_flight(model, runner.executor) if model else 1,
        )
        yield from (block for _, block in decoded)


def _with_codes(
    frames: Iterable[tuple[Header, Frame]],
) -> Iterator[tuple[tuple[int, bytes, bool], Frame]]:
    """Each frame, after its codec, that codec's parameters, and whether it was primed."""
    code = STORED_ID, b"", False
    for header, frame in frames:
        # A stored block joins the run before it, whose blocks then still decode side by side.
        if frame.codec != STORED_ID:
            parameters = header.parameters if frame.codec == header.model else b""
            code = frame.codec, parameters, bool(header.given_hash)
        yield code, frame


def _admitted(
    frames: Iterable[tuple[Header, Frame]], given: bytes, max_size: int | None
) -> Iterator[tuple[Header, Frame]]:
    if max_size is not None:
        whole_number("max_size", max_size)
    size, given_hash = 0, hash_given(given)
    for header, frame in frames:
        if header.given_hash not in (b"", given_hash):
            problem = "this is not the same" if given_hash else "none was given"
            raise FewbitsError(
                f"the archive was made with given data, and {problem}; pass as given= "
                f"the data whose SHA-256 starts {header.given_hash.hex()}"
            )
        size += frame.size
        if max_size is not None and size > max_size:
            raise FewbitsError(
                f"the content is over the limit of {max_size:,} bytes; raise max_size="
            )
        yield header, frame


def _decode(model: Model | None, primed: bool, job: Job, frame: Frame) -> bytes:
    job = job if primed else job._replace(given=b"")
    model = None if frame.codec == STORED_ID else model
    if model and frame.size > model.block_size:
        raise damaged(f"a block of {frame.size:,} bytes is more than {model.name} writes")
    block = model.decode(frame.payload, frame.size, job) if model else frame.payload
    if len(block) != frame.size or zlib.crc32(block) != frame.crc:
        raise damaged("a block does not decode to the content that its checksum names")
    return block
