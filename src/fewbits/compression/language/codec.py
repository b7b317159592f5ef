"""The models `lm` and `lm-best`, and what their archives record."""

import functools
import hashlib
import re
import struct

import numpy as np

from fewbits.coding.coder import Coder, decoder, encoder, finish, written
from fewbits.compression import models
from fewbits.compression.archive import damaged
from fewbits.compression.language.layout import flatten, flattest, unflagged
from fewbits.compression.language.parameters import (
    FINGERPRINT_BYTES,
    SEGMENTS,
    SETTINGS,
    Parameters,
    unpack,
)
from fewbits.compression.language.segments import code_tokens
from fewbits.compression.language.sources import DEFAULT_NAME, Source, locate
from fewbits.compression.language.weights import Weights, load_weights
from fewbits.compression.model import LANGUAGE_ID, Job, Model
from fewbits.core.errors import FewbitsError
from fewbits.core.types import Array

# A payload starts with its segments, its wrapping width and its count of tokens.
_HEAD = struct.Struct("<BB3s")
_GIVEN_HASH_BYTES = 4
_NOT_TEXT = re.compile("[\0-\x08\x0e-\x1a\x1c-\x1f\udc80-\udcff]")


class LanguageModel(Model):
    """A pretrained network under one setting."""

    id = LANGUAGE_ID
    block_size = given_limit = 1 << 20
    block_memory = 1 << 30
    threaded = True

    def __init__(self, setting: int, source: Source) -> None:
        self._setting, self._place = SETTINGS[setting], source.place
        self._weights = load_weights(source)
        fingerprint = self._weights.fingerprint[:FINGERPRINT_BYTES]
        self.recorded = Parameters(setting, fingerprint, source.revision, source.name)
        self.name, self.parameters = self.recorded.spec, self.recorded.pack()
        self.weights_size = sum(path.stat().st_size for path in source.weights)

    def __getstate__(self) -> dict[str, object]:
        """Weights do not travel with a task. The process that runs it loads its own."""
        return {name: value for name, value in vars(self).items() if name != "_weights"}

    @functools.cached_property
    def _weights(self) -> Weights:
        return restore(self.parameters, f"lm:{self._place}")._weights

    def encode(self, block: bytes, job: Job) -> bytes | None:
        if _is_binary(block):
            return None
        coder = encoder(len(block))
        head, _ = self._write(coder, block, job)
        return head + finish(coder) if written(coder) <= len(block) else None

    def byte_bits(self, block: bytes, job: Job) -> Array:
        if _is_binary(block):
            return models.load("mix").byte_bits(block, job)
        return self._write(encoder(0), block, job)[1]

    def decode(self, payload: bytes, size: int, job: Job) -> bytes:
        segments, width, count = _HEAD.unpack(payload[: _HEAD.size].ljust(_HEAD.size, b"\0"))
        count = int.from_bytes(count, "little")
        if not (0 < count <= size and 0 < segments <= max(SEGMENTS)):
            raise damaged("a block's count of tokens or of segments is impossible")
        given, given_hash = self._given(job, width)
        if not payload.startswith(given_hash, _HEAD.size):
            raise FewbitsError(
                "the given text splits into other tokens than when the archive was made; use the "
                "same tokenizer.json and version of the tokenizers library as then"
            )
        coder, tokens = decoder(payload[_HEAD.size + len(given_hash) :]), np.zeros(count, np.int32)
        self._code(coder, tokens, given, segments, job)
        if self._weights.vocabulary.lengths[tokens].sum() > size:
            raise damaged("a block's tokens spell more bytes than it holds")
        flat = unflagged(self._weights.vocabulary.spell(tokens), width)
        flat.code(coder)
        return flat.restore()

    def _write(self, coder: Coder, block: bytes, job: Job) -> tuple[bytes, Array]:
        """Code a block, and return the head of its payload and the bits of each byte."""
        flat, vocabulary = flattest(block), self._weights.vocabulary
        tokens = vocabulary.tokenize(flat.text)
        given, given_hash = self._given(job, flat.width)
        segments = self._setting.segments(len(tokens))
        token_bits, lengths = (
            self._code(coder, tokens, given, segments, job),
            vocabulary.lengths[tokens],
        )
        bits = np.repeat(token_bits / lengths, lengths) + flat.code(coder)
        head = _HEAD.pack(segments, flat.width, len(tokens).to_bytes(3, "little"))
        return head + given_hash, np.insert(bits, np.flatnonzero(flat.returns), 0)

    def _given(self, job: Job, width: int) -> tuple[Array, bytes]:
        """The given text's tokens, and their hash if there are any."""
        tokens = self._weights.vocabulary.tokenize(flatten(job.given, width).text)
        digest = hashlib.sha256(tokens.astype("<i4").tobytes()).digest()
        return tokens, digest[:_GIVEN_HASH_BYTES] if job.given else b""

    def _code(self, coder: Coder, tokens: Array, given: Array, segments: int, job: Job) -> Array:
        window = self._setting.window
        return code_tokens(
            coder, self._weights, tokens, given, segments=segments, window=window, job=job
        )


def _is_binary(block: bytes) -> bool:
    """Whether more than a few bytes, and more than one in twenty, have no place in UTF-8 text."""
    strays = _NOT_TEXT.subn("", block.decode(errors="surrogateescape"))[1]
    return strays > max(16, len(block) // 20)


def _parse(spec: str) -> tuple[int, str]:
    """The setting and the model's name in `lm[-best][:NAME]`."""
    kind, colon, name = str(spec).partition(":")
    kinds = {setting.kind: number for number, setting in enumerate(SETTINGS)}
    if kind not in kinds or (colon and not name):
        raise FewbitsError(f"name a language model as lm, lm:NAME or lm:FOLDER, not {spec!r}")
    return kinds[kind], name or DEFAULT_NAME


def load(spec: str) -> LanguageModel:
    """The model that `spec` names."""
    setting, name = _parse(spec)
    return LanguageModel(setting, locate(name))


def restore(parameters: bytes, requested: str | None) -> LanguageModel:
    """The model that an archive needs. Only the default is loaded without being `requested`."""
    recorded = unpack(parameters)
    needed = f"{recorded.name} (fingerprint {recorded.fingerprint.hex()}"
    needed += f", revision {recorded.revision})" if recorded.revision else ")"
    if requested is None and recorded.name != DEFAULT_NAME:
        raise FewbitsError(
            f"the archive needs the model {needed}, which is loaded only if you name it: "
            "pass model='lm:NAME', with its hub name or its folder"
        )
    name = _parse(requested or "lm")[1]
    source = locate(name, recorded.revision if name == recorded.name else "")
    model = LanguageModel(recorded.setting, source)
    if model.recorded.fingerprint != recorded.fingerprint:
        raise FewbitsError(
            f"the archive needs the model {needed}, but {name} has other weights or another "
            f"vocabulary (fingerprint {model.recorded.fingerprint.hex()})"
        )
    return model
