"""The base of every fit."""

import dataclasses
import enum
import math
from collections.abc import Mapping
from typing import Any, TypeVar, dataclass_transform

import numpy as np

_REPR_ITEMS = 6

Class = TypeVar("Class", bound=type)


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(dataclasses.field,))
def frozen(cls: Class) -> Class:
    """Make a `Result` subclass a frozen dataclass that keeps the base's short `repr`."""
    dataclasses.dataclass(frozen=True, repr=False, eq=False)(cls)
    return cls


class Result:
    """A fit. Fields whose names start with an underscore stay out of `repr` and `to_dict`."""

    def _public(self) -> dict[str, Any]:
        fields = dataclasses.fields(self)  # type: ignore[arg-type]
        return {f.name: getattr(self, f.name) for f in fields if not f.name.startswith("_")}

    def to_dict(self) -> dict[str, Any]:
        """The result as values that JSON can hold. NaN and infinity become None."""
        return {name: plain(value) for name, value in self._public().items()}

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={brief(value)}" for name, value in self._public().items())
        return f"{type(self).__name__}({fields})"

    def _repr_html_(self) -> str:
        from fewbits.views.html import fragment

        return fragment(self)


def plain(value: Any) -> Any:
    """`value` as dicts, lists, strings, finite numbers, booleans and None."""
    if isinstance(value, Result):
        return value.to_dict()
    if isinstance(value, enum.Enum):
        return plain(value.value)
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value if value is None or isinstance(value, str | int) else str(value)


def brief(value: Any) -> str:
    """A short `repr`."""
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, Result):
        return f"{type(value).__name__}(…)"
    if isinstance(value, np.ndarray):
        return brief(value.tolist()) if value.size <= _REPR_ITEMS else f"<array {value.shape}>"
    if isinstance(value, Mapping | list | tuple) and len(value) > _REPR_ITEMS:
        return f"<{len(value)} items>"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key!r}: {brief(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "(" + ", ".join(map(brief, value)) + ("," if len(value) == 1 else "") + ")"
    return repr(value)
