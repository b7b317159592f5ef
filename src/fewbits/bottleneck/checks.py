"""Checks of the arrays that users pass."""

from typing import Any

import numpy as np

from fewbits.core.errors import FewbitsError, warn
from fewbits.core.types import Array

# Wild values swamp a column if they make its deviation this many times that of the rest.
_SWAMPED = 5


def finite(name: str, values: Any) -> Array:
    """`values` as a float64 array with no NaN or infinity."""
    if values is None:
        raise FewbitsError(f"{name} is needed")
    if hasattr(values, "toarray"):
        raise FewbitsError(f"{name} is sparse; make it dense with .toarray()")
    if hasattr(values, "detach"):
        # Here, as in `check_wild`, to keep Numba out of the closed forms.
        from fewbits.data.labels import untensored

        values = untensored(values)
    try:
        array = np.asarray(values)
        if array.dtype.kind == "c":
            raise TypeError
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        raise FewbitsError(f"{name} must hold only real numbers, in rows of one length") from None
    if not array.size:
        raise FewbitsError(f"{name} is empty")
    if not np.isfinite(array).all():
        raise FewbitsError(f"{name} has NaN or infinite values; drop or fill them")
    return array


def positive(name: str, values: Any, *, or_zero: bool = False) -> Array:
    """`values` as an array of finite numbers above zero."""
    array = finite(name, values)
    if array.min() < 0 or (array.min() == 0 and not or_zero):
        raise FewbitsError(
            f"{name} must be {'at least' if or_zero else 'above'} 0, not {array.min():g}"
        )
    return array


def number_list(name: str, values: Any, *, or_zero: bool = False) -> Array:
    """A number or a flat list of them above zero, as a new flat array."""
    array = positive(name, values, or_zero=or_zero)
    if array.ndim > 1:
        raise FewbitsError(f"{name} must be a flat list, not of shape {array.shape}")
    return array.flatten()


def samples(name: str, values: Any) -> Array:
    """`values` with one row a sample. A flat list is one column."""
    array = finite(name, values)
    if array.ndim not in (1, 2):
        raise FewbitsError(f"{name} must have one row a sample, not the shape {array.shape}")
    return array.reshape(len(array), -1)


def check_wild(name: str, rows: Array) -> None:
    """Warn if a code such as −9999 leaves a column no other variance to speak of."""
    # Here, since Numba is slow to import and closed forms need none.
    from fewbits.data.scaling import Scaling

    usual = Scaling.of(rows).deviations[: rows.shape[1]]
    swamped = (Scaling.of(rows, tame=False).deviations > _SWAMPED * usual) & (usual > 0)
    if swamped.any():
        column = rows[:, swamped.argmax()]
        wildest = column[np.abs(column - np.median(column)).argmax()]
        warn(
            f"wild values such as {wildest:g} swamp the rest of column {swamped.argmax()} of "
            f"{name}; drop those rows if they are codes, or else transform the column"
        )


def same_length(x: Any, y: Any) -> None:
    """Raise unless each sample has both an input and a target."""
    if len(x) != len(y):
        raise FewbitsError(f"x has {len(x):,} rows and y has {len(y):,}; they must match")
