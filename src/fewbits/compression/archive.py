"""The archive's framing, as docs/format.md specifies it. It knows nothing of models."""

import hashlib
import zlib
from collections.abc import Iterator
from typing import IO, NamedTuple

from fewbits.compression.model import STORED_ID
from fewbits.compression.transfers import read_some
from fewbits.core.errors import FewbitsError

MAGIC = b"\xfbbit"
VERSION = 1
SUFFIX = ".fbit"
MAX_BLOCK = 1 << 24
MAX_PARAMETERS = 1024

_LAST = 0x80
_GIVEN_HASH_BYTES = 16
_CHECK_BYTES = 4
_NUMBER_BYTES = 4


class Header(NamedTuple):
    """How an archive was made. `given_hash` is empty if nothing was given."""

    model: int
    parameters: bytes
    given_hash: bytes


class Frame(NamedTuple):
    """One coded block. `size` and `crc` are those of its content."""

    codec: int
    size: int
    crc: int
    payload: bytes
    last: bool


def hash_given(given: bytes) -> bytes:
    """What a header holds of `given`."""
    return hashlib.sha256(given).digest()[:_GIVEN_HASH_BYTES] if given else b""


def damaged(cause: str) -> FewbitsError:
    """The error for an archive that cannot be right."""
    return FewbitsError(f"the archive is damaged: {cause}")


def _number(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _number(value >> 7)


def _field(value: bytes) -> bytes:
    return _number(len(value)) + value


class Packer:
    """Turns one archive's frames, in order, into its bytes."""

    def __init__(self, header: Header) -> None:
        fields = _field(header.parameters) + _field(header.given_hash)
        self._unwritten = MAGIC + bytes([VERSION, header.model]) + fields
        self._chain = 0

    def pack(self, frame: Frame) -> bytes:
        """The next bytes of the archive."""
        head = self._unwritten + bytes([frame.codec | _LAST * frame.last]) + _number(frame.size)
        if frame.codec != STORED_ID:
            head += _number(len(frame.payload))
        body = head + frame.payload + frame.crc.to_bytes(_CHECK_BYTES, "little")
        self._unwritten, self._chain = b"", zlib.crc32(body, self._chain)
        return body + self._chain.to_bytes(_CHECK_BYTES, "little")


class Unpacker:
    """Reads archives that follow one another. A frame comes out only once its checksum holds."""

    def __init__(self, source: IO[bytes]) -> None:
        self._source = source
        self._chain = 0
        self.bytes_read = 0

    def __iter__(self) -> Iterator[tuple[Header, Frame]]:
        while header := self._header():
            last = False
            while not last:
                frame = self._frame()
                last = frame.last
                yield header, frame

    def _header(self) -> Header | None:
        first = self.bytes_read == 0
        self._chain = 0
        magic = self._up_to(len(MAGIC))
        if not magic and not first:
            return None
        if not magic or not MAGIC.startswith(magic):
            if first:
                raise FewbitsError("this is not a fewbits archive" + ": it is empty" * (not magic))
            raise damaged("other data follows its end")
        version, model = self._take(2)
        if version != VERSION:
            raise FewbitsError(
                f"the archive has format version {version}: it is damaged, or needs a newer fewbits"
            )
        parameters = self._take(self._number(MAX_PARAMETERS))
        return Header(model, parameters, self._take(self._number(_GIVEN_HASH_BYTES)))

    def _frame(self) -> Frame:
        (kind,) = self._take(1)
        codec, size = kind & ~_LAST, self._number(MAX_BLOCK)
        payload = self._take(size if codec == STORED_ID else self._number(size))
        crc = int.from_bytes(self._take(_CHECK_BYTES), "little")
        chain = self._chain
        if int.from_bytes(self._take(_CHECK_BYTES), "little") != chain:
            raise damaged(f"the checksum that ends at byte {self.bytes_read:,} does not match")
        # A CRC that took in its own value would forget everything before it.
        self._chain = chain
        return Frame(codec, size, crc, payload, bool(kind & _LAST))

    def _number(self, limit: int) -> int:
        value = 0
        for place in range(_NUMBER_BYTES):
            (byte,) = self._take(1)
            value |= (byte & 0x7F) << 7 * place
            if byte < 0x80 and value <= limit:
                return value
            if byte < 0x80:
                break
        raise damaged(f"the length that ends at byte {self.bytes_read:,} is over {limit:,}")

    def _take(self, count: int) -> bytes:
        data = self._up_to(count)
        if len(data) < count:
            raise damaged(f"it is cut short at byte {self.bytes_read:,}")
        return data

    def _up_to(self, count: int) -> bytes:
        data = bytearray()
        # A pipe or a socket may give less than it is asked for.
        while len(data) < count and (piece := read_some(self._source, count - len(data))):
            data += piece
        self._chain = zlib.crc32(data, self._chain)
        self.bytes_read += len(data)
        return bytes(data)
