"""The settings, and what an archive's header says of its model. Reading that loads nothing."""

import bisect
import struct
from typing import NamedTuple

from fewbits.compression.archive import damaged
from fewbits.core.errors import FewbitsError

FINGERPRINT_BYTES = 8
SEGMENTS = (1, 2, 4, 8, 12)
_HEAD = struct.Struct(f"<B{FINGERPRINT_BYTES}sB")


class Setting(NamedTuple):
    """How many tokens the network sees, and how a block is cut into segments."""

    kind: str
    window: int
    # The counts of tokens from which a block takes 2, 4, 8 and 12 segments.
    thresholds: tuple[int, ...]

    def segments(self, tokens: int) -> int:
        """Each segment starts with no context, which costs some 200 bits, but speeds decoding."""
        return SEGMENTS[bisect.bisect(self.thresholds, tokens)]


# An archive names its setting by its place here, so new ones go last.
SETTINGS = (
    Setting("lm", 384, (256, 3000, 7000, 10_000)),
    Setting("lm-best", 4096, (24_000, 100_000)),
)


class Parameters(NamedTuple):
    """The model that an archive was made with."""

    setting: int
    fingerprint: bytes
    revision: str
    name: str

    @property
    def spec(self) -> str:
        """As `model=` takes it."""
        return f"{SETTINGS[self.setting].kind}:{self.name}"

    def pack(self) -> bytes:
        """The bytes for the header."""
        revision = bytes.fromhex(self.revision)
        head = _HEAD.pack(self.setting, self.fingerprint, len(revision))
        return head + revision + self.name.encode(errors="replace")


def unpack(parameters: bytes) -> Parameters:
    """Read untrusted parameters."""
    if len(parameters) < _HEAD.size:
        raise damaged("its language model is not named")
    setting, fingerprint, length = _HEAD.unpack_from(parameters)
    if setting >= len(SETTINGS):
        raise FewbitsError(f"the archive uses lm setting {setting}, which needs a newer fewbits")
    rest = parameters[_HEAD.size :]
    name = "".join(c if c.isprintable() else "?" for c in rest[length:].decode(errors="replace"))
    return Parameters(setting, fingerprint, rest[:length].hex(), name)
