"""Turns any bytes into tokens that spell them exactly. Only that direction needs `tokenizers`."""

import functools
import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from fewbits.compression.language.sources import read_json
from fewbits.core.errors import FewbitsError, require
from fewbits.core.types import Array

# Text is tokenised in pieces, which end where a word does if they can.
_PIECE = re.compile(rb".{1,1024}\Z|.{0,1024}\S(?= \S)|.{1,1024}", re.DOTALL)
_UNDECODED = re.compile("[\udc80-\udcff]")
_SPACE_MARK = "▁"

# Byte-level vocabularies write a visible byte as itself, and the others from U+0100 on.
_VISIBLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_BYTE_OF = dict(enumerate((byte for byte in range(256) if byte not in _VISIBLE), 0x100))


def read_spellings(path: Path, count: int) -> list[bytes]:
    """The bytes that each of `count` tokens stands for: none for special and unused ones."""
    description = read_json(path)
    model = description.get("model", {})
    byte_level = _is_byte_level(description)
    if model.get("type") != "BPE" or not (byte_level or model.get("byte_fallback")):
        raise FewbitsError(
            f"the tokenizer must be BPE, byte-level or with byte_fallback; {path} holds another "
            f"kind of {model.get('type')}"
        )
    added = {token["id"] for token in description.get("added_tokens", [])}
    spellings = [b""] * count
    for text, token in model["vocab"].items():
        if token in added or not 0 <= token < count:
            continue
        if byte_level:
            spellings[token] = text.translate(_BYTE_OF).encode("latin-1", "ignore")
        elif re.fullmatch("<0x[0-9A-F]{2}>", text):
            spellings[token] = bytes.fromhex(text[3:5])
        else:
            spellings[token] = text.replace(_SPACE_MARK, " ").encode()
    return spellings


def _is_byte_level(description: dict[str, Any]) -> bool:
    return '"ByteLevel"' in json.dumps(description.get("pre_tokenizer"))


class Vocabulary:
    """The tokens' spellings, among which is every single byte."""

    def __init__(self, spellings: list[bytes], tokenizer_file: Path) -> None:
        self.spellings = spellings
        self.lengths = np.fromiter(map(len, spellings), np.int64)
        self._tokenizer_file = tokenizer_file

    def spell(self, tokens: Array) -> bytes:
        """The bytes that `tokens` stand for."""
        return b"".join(self.spellings[token] for token in tokens.tolist())

    def tokenize(self, data: bytes) -> Array:
        """Tokens that spell `data`: the tokenizer's, for as long as each gives its bytes back."""
        tokens, at = [], 0
        while piece := _PIECE.match(data, at):
            text = _UNDECODED.split(piece[0].decode(errors="surrogateescape"), 1)[0]
            for token in self._tokenizer.encode(text, add_special_tokens=False).ids:
                spelling = self.spellings[token] if token < len(self.spellings) else b""
                if not spelling or not data.startswith(spelling, at):
                    break
                tokens.append(token)
                at += len(spelling)
            if at == piece.start():
                tokens.append(self._single_bytes[data[at]])
                at += 1
        return np.array(tokens, np.int32)

    @functools.cached_property
    def _single_bytes(self) -> dict[int, int]:
        return {text[0]: token for token, text in enumerate(self.spellings) if len(text) == 1}

    @functools.cached_property
    def _tokenizer(self) -> Any:
        """The model's tokenizer, less all that would add to the text, change it or cut it."""
        description = read_json(self._tokenizer_file)
        description |= {"added_tokens": [], "truncation": None, "padding": None, "normalizer": None}
        description["model"]["dropout"] = None
        if not _is_byte_level(description):
            mark = {"type": "Replace", "pattern": {"String": " "}, "content": _SPACE_MARK}
            description |= {"normalizer": mark, "pre_tokenizer": None}
        text = json.dumps(description).replace(
            '"add_prefix_space": true', '"add_prefix_space": false'
        )
        return require("tokenizers", "lm").Tokenizer.from_str(text)
