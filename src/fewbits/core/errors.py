"""The one error, the one warning, and the checks that raise them."""

import importlib
import math
import numbers
import sys
import warnings
from collections.abc import Collection
from contextvars import ContextVar
from types import ModuleType
from typing import Any

# While a task of a parallel map runs, its warnings gather here, to travel back with its result.
held_warnings: ContextVar[list[str] | None] = ContextVar("held_warnings", default=None)


class FewbitsError(ValueError):
    """Bad input. The message names the cause and the way out."""


class MissingExtraError(FewbitsError, ImportError):
    """An optional part of fewbits is not installed."""


class FewbitsWarning(UserWarning):
    """The answer stands, with a caveat."""


def warn(message: str) -> None:
    """Warn on behalf of the public function that calls this."""
    if (held := held_warnings.get()) is not None:
        held.append(message)
    else:
        warnings.warn(message, FewbitsWarning, stacklevel=3)


def whole_number(name: str, value: Any, low: int = 0, high: int | None = None) -> int:
    """Return `value` if it is an integer from `low` to `high`."""
    integer = type(value) is int or isinstance(value, numbers.Integral)
    if integer and low <= value and (high is None or value <= high):
        return int(value)
    allowed = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
    raise FewbitsError(f"{name} must be a whole number {allowed}, not {value!r}")


def real_number(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, *, ends: bool = True
) -> float:
    """Return `value` if it is a finite number from `low` to `high`, with or without the `ends`."""
    # NumPy's booleans and arrays of no dimensions are numbers too.
    number: Any = value.item() if getattr(value, "shape", None) == () else value
    real = isinstance(number, float | int | numbers.Real)
    finite = real and abs(number) <= sys.float_info.max
    if finite and (low <= number <= high if ends else low < number < high):
        return float(number)
    allowed = ""
    if high < math.inf:
        span = f"from {low:g} to" if ends else f"strictly between {low:g} and"
        allowed = f" {span} {high:g}"
    elif low > -math.inf:
        allowed = f" of at least {low:g}" if ends else f" above {low:g}"
    raise FewbitsError(f"{name} must be a finite number{allowed}, not {value!r}")


def one_of(name: str, value: str, choices: Collection[str]) -> str:
    """Return `value` if it is among `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise FewbitsError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return value


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'this needs the "{extra}" extra: run pip install ".[{extra}]" in a clone of fewbits'
        ) from error
