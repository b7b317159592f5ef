"""Finds a model from its name or from an archive's header. Nothing loads until it is needed."""

import bz2
import gzip
import importlib
import lzma
from types import ModuleType
from typing import cast

from fewbits.compression.language.parameters import unpack
from fewbits.compression.model import LANGUAGE_ID, MIX_ID, ONLINE_ID, STORED_ID, Model
from fewbits.core.errors import FewbitsError
from fewbits.core.types import Compressor

# The models that need no parameters: the name and the module of each id. A name writes its last.
BUILT_IN = {MIX_ID: ("mix", "mix.codec"), ONLINE_ID: ("online", "online.codec")}
_LANGUAGE = "language.codec"
# What measures may be compared with: each at its default level, but gzip at its highest.
STANDARD: dict[str, Compressor] = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
}


def _module(name: str) -> ModuleType:
    return importlib.import_module(f"fewbits.compression.{name}")


def load(spec: str | Model) -> Model:
    """The model that `spec` names, in its latest tuning."""
    if isinstance(spec, Model):
        return spec
    latest = {name: number for number, (name, _) in BUILT_IN.items()}
    if isinstance(spec, str) and spec in latest:
        return restore(latest[spec])
    if not isinstance(spec, str) or spec.partition(":")[0] not in ("lm", "lm-best"):
        raise FewbitsError(
            f"model must be {', '.join(latest)}, lm, lm-best, lm:NAME or lm-best:NAME, not {spec!r}"
        )
    return cast(Model, _module(_LANGUAGE).load(spec))


def load_or_standard(spec: str) -> Model | Compressor:
    """`load`, for a measure that can use a standard compressor too."""
    return STANDARD[spec] if isinstance(spec, str) and spec in STANDARD else load(spec)


def restore(number: int, parameters: bytes = b"", requested: str | None = None) -> Model:
    """The model with this id. `requested` is the name that the person decompressing gave."""
    if number == LANGUAGE_ID:
        return cast(Model, _module(_LANGUAGE).restore(parameters, requested))
    return cast(Model, _module(_built_in(number)[1]).MODELS[number])


def describe(number: int, parameters: bytes) -> str:
    """The name of the model with this id."""
    if number == STORED_ID:
        return "stored"
    if number == LANGUAGE_ID:
        return unpack(parameters).spec
    return _built_in(number)[0]


def _built_in(number: int) -> tuple[str, str]:
    if number not in BUILT_IN:
        raise FewbitsError(f"the archive uses model {number}, which needs a newer fewbits")
    return BUILT_IN[number]
