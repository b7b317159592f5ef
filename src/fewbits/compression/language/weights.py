"""Prepares a model's weights for exact inference, once, and keeps them in the user's cache."""

import contextlib
import functools
import hashlib
import itertools
import os
import threading
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import platformdirs

from fewbits.compression.language.config import Config
from fewbits.compression.language.linear import SPAN, Linear, prepare
from fewbits.compression.language.sources import Source
from fewbits.compression.language.vocabulary import Vocabulary, read_spellings
from fewbits.core.aligned import aligned_zeros
from fewbits.core.errors import FewbitsError, require
from fewbits.core.files import atomic_write
from fewbits.core.types import Array

# Part of each cached file's name. Raise it when `_prepare` changes.
_LAYOUT = 1
# The largest float16, and far beyond any trained weight.
_LARGEST = 65504
_loading = threading.Lock()


class Weights(NamedTuple):
    """A prepared model.

    `stages` joins its linear layers end to end: four a layer, then the head. Stage i lies between
    rows i and i + 1 of `bounds`, which has a column for each field of `Linear`.
    """

    config: Config
    stages: Linear
    bounds: Array
    embeddings: Array
    vocabulary: Vocabulary
    fingerprint: bytes


def load_weights(source: Source) -> Weights:
    """The prepared weights, which follow any change to the model's files."""
    files = [(path.resolve(), path.stat()) for path in (source.tokenizer, *source.weights)]
    stamps = [(path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for path, stat in files]
    # A worker's threads then share one copy.
    with _loading:
        return _load(source, repr((_LAYOUT, source.config, stamps)))


@functools.lru_cache(maxsize=1)
def _load(source: Source, stamp: str) -> Weights:
    folder = os.environ.get("FEWBITS_CACHE") or platformdirs.user_cache_dir("fewbits")
    name = hashlib.sha256(os.fsencode(source.weights[0].resolve())).hexdigest()[:16]
    path = Path(folder, f"weights-{name}.npz")
    arrays = _read_cached(path, stamp)
    if not arrays:
        arrays = _prepare(source) | {"stamp": np.array(stamp)}
        # With no writable cache, each process prepares its own.
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(path, force=True) as file:
                np.savez(file, **arrays)  # type: ignore[arg-type]
    values = aligned_zeros(arrays["values"].shape, np.uint8)
    values[:] = arrays["values"]
    letters, ends = arrays["letters"].tobytes(), arrays["ends"].tolist()
    spellings = [letters[start:end] for start, end in itertools.pairwise([0, *ends])]
    return Weights(
        source.config,
        Linear(values, arrays["scales"], arrays["gains"]),
        arrays["bounds"],
        arrays["embeddings"],
        Vocabulary(spellings, source.tokenizer),
        arrays["fingerprint"].tobytes(),
    )


def _read_cached(path: Path, stamp: str) -> dict[str, Array]:
    # The zip's checksums matter: damaged weights would write archives that nothing else can read.
    unreadable = (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile)
    with contextlib.suppress(*unreadable), np.load(path) as cached:
        if cached["stamp"] == stamp:
            return dict(cached)
    return {}


def _prepare(source: Source) -> dict[str, Array]:
    config, tensors = source.config, _Tensors(source.weights)
    spellings = read_spellings(source.tokenizer, config.vocabulary)
    # A byte with no token gets one, which the network takes for a question mark. Tokens that
    # spell nothing fill the last span.
    missing = sorted({bytes([byte]) for byte in range(256)} - set(spellings))
    missing += [b""] * (-(len(spellings) + len(missing)) % SPAN)
    stand_in = spellings.index(b"?") if b"?" in spellings else config.start_token
    rows = np.append(np.arange(config.vocabulary), np.full(len(missing), stand_in))
    spellings += missing

    shape = (config.vocabulary, config.width)
    embeddings = head = tensors.take("model.embed_tokens", *shape)[rows]
    if not config.tied or "lm_head.weight" in tensors.left:
        head = tensors.take("lm_head", *shape)[rows]
    # Only differences between logits matter, and they round better without the common part.
    head = head - functools.reduce(np.add, head) / np.float32(len(head))
    stages = [*_layers(config, tensors), prepare(head, tensors.take("model.norm", config.width))]
    if unused := [name for name in tensors.left if not name.endswith("rotary_emb.inv_freq")]:
        raise FewbitsError(f"exact inference does not implement the tensor {min(unused)}")

    letters, ends = b"".join(spellings), np.cumsum([len(text) for text in spellings], dtype="<i8")
    tensors.digest.update(np.array(config, "<f8").tobytes() + ends.tobytes() + letters)
    fields = zip(Linear._fields, zip(*stages, strict=True), strict=True)
    return {name: np.concatenate(parts) for name, parts in fields} | {
        "bounds": np.cumsum([(0, 0, 0), *([len(part) for part in stage] for stage in stages)], 0),
        "embeddings": embeddings.astype(np.float16),
        "letters": np.frombuffer(letters, np.uint8),
        "ends": ends,
        "fingerprint": np.frombuffer(tensors.digest.digest(), np.uint8),
    }


def _layers(config: Config, tensors: "_Tensors") -> Iterator[Linear]:
    width, inner = config.width, config.inner_width
    queries, keys = config.heads * config.head_width, config.key_heads * config.head_width
    for layer in range(config.layers):

        def take(name: str, *shape: int, layer: int = layer) -> Array:
            return tensors.take(f"model.layers.{layer}.{name}", *shape)

        sizes = {"q": queries, "k": keys, "v": keys}
        parts = [take(f"self_attn.{name}_proj", size, width) for name, size in sizes.items()]
        yield prepare(np.vstack(parts), take("input_layernorm", width))
        yield prepare(take("self_attn.o_proj", width, queries))
        parts = [take(f"mlp.{name}_proj", inner, width) for name in ("gate", "up")]
        parts = [np.pad(part, ((0, -inner % SPAN), (0, 0))) for part in parts]
        yield prepare(np.vstack(parts), take("post_attention_layernorm", width))
        yield prepare(take("mlp.down_proj", width, inner))


class _Tensors:
    """The tensors that are `left` to take, and a `digest` of those taken."""

    def __init__(self, paths: tuple[Path, ...]) -> None:
        safetensors = require("safetensors", "lm")
        self.left: dict[str, Any] = {}
        self.digest = hashlib.sha256()
        for path in paths:
            try:
                self.left.update(safetensors.deserialize(path.read_bytes()))
            except safetensors.SafetensorError as error:
                raise FewbitsError(f"{path} is not a whole safetensors file: {error}") from error

    def take(self, module: str, *shape: int) -> Array:
        name = f"{module}.weight"
        tensor = self.left.pop(name, None)
        if tensor is None or tuple(tensor["shape"]) != shape:
            raise FewbitsError(f"the model's config calls for a tensor {name} of shape {shape}")
        kind = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}.get(tensor["dtype"])
        if kind is None:
            raise FewbitsError(f"exact inference does not implement {tensor['dtype']} ({name})")
        numbers: Array = np.frombuffer(tensor["data"], kind).reshape(shape)
        if tensor["dtype"] == "BF16":
            numbers = np.left_shift(numbers, 16, dtype=np.uint32).view(np.float32)
        numbers = numbers.astype("<f4", copy=False)
        if not -_LARGEST <= numbers.min() <= numbers.max() <= _LARGEST:
            raise FewbitsError(f"the model's {name} holds NaN or huge numbers")
        self.digest.update(numbers.data)
        return numbers
