"""Finds a model from its name or from an archive's header. Nothing loads until it is needed."""

import importlib
from types import ModuleType
from typing import cast

from fewbits.compression.model import LANGUAGE_ID, MIX_ID, ONLINE_ID, STORED_ID, Model
from fewbits.core.errors import FewbitsError

# The models that need no parameters: the name and the module of each id.
BUILT_IN = {MIX_ID: ("mix", "mix.codec"), ONLINE_ID: ("online", "online.codec")}
_LANGUAGE = "language.codec"


def _module(name: str) -> ModuleType:
    return importlib.import_module(f"fewbits.compression.{name}")


def load(spec: str | Model) -> Model:
    """The model that `spec` names, in its latest tuning."""
    if isinstance(spec, Model):
        return spec
    latest = {name: number for number, (name, _) in BUILT_IN.items()}
    if spec in latest:
        return restore(latest[spec])
    if str(spec).partition(":")[0] not in ("lm", "lm-best"):
        raise FewbitsError(
            f"model must be {', '.join(latest)}, lm, lm-best, lm:NAME or lm-best:NAME, not {spec!r}"
        )
    return cast(Model, _module(_LANGUAGE).load(spec))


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
        return str(_module(_LANGUAGE).describe(parameters))
    return _built_in(number)[0]


def _built_in(number: int) -> tuple[str, str]:
    if number not in BUILT_IN:
        raise FewbitsError(f"the archive uses model {number}, which needs a newer fewbits")
    return BUILT_IN[number]
