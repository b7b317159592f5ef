"""The quick way to type a column: numbers and dates as programs write them, which Arrow casts."""

import contextlib

import numpy as np
import pyarrow as pa
from pyarrow import compute

from fewbits.core.errors import FewbitsError
from fewbits.core.types import Array
from fewbits.data.columns import EXACT_INTEGERS
from fewbits.data.spelling import MISSING
from fewbits.data.tables import Column
from fewbits.data.texts import Texts, to_arrow, to_mask, to_numpy

_NUMBER = pa.float64()
_DATES = (pa.timestamp("us"), pa.timestamp("us", "UTC"))
_MISSING = to_arrow(list(MISSING))
_SAMPLE = 200


def plain_column(cells: Texts, decimal: str | None) -> Column | None:
    """The column, or None if its cells need a closer look."""
    numbers = cells
    if decimal == ",":
        # A point would be a thousands separator, so it is made something that no cast accepts.
        numbers = compute.replace_substring(compute.replace_substring(cells, ".", "x"), ",", ".")
    if (values := _parsed(numbers, _NUMBER)) is not None:
        return None if _may_be_names(cells, values) else Column("number", values)
    for kind in _DATES:
        if (values := _parsed(cells, kind)) is not None:
            return Column("date", values / 1e6)
    return None


def refuse_thousands(cells: Texts) -> None:
    """Refuse a column such as 950, 1.250, in which each point may part thousands."""
    pointed = cells.filter(compute.match_substring(cells, "."))
    grouped = compute.match_substring_regex(pointed, r"^\s*-?[1-9]\d{0,2}\.\d{3}\s*$")
    if compute.all(grouped).as_py() and compute.any(compute.ascii_is_decimal(cells)).as_py():
        raise FewbitsError(
            f"the point in {pointed[0].as_py()} could mark decimals or thousands; set decimal="
        )


def _parsed(cells: Texts, kind: pa.DataType) -> Array | None:
    # A cast that fails is slow, so a few cells go first.
    if len(cells) > 10 * _SAMPLE and _parsed(cells[:_SAMPLE], kind) is None:
        return None
    with contextlib.suppress(ValueError):
        return _cast(cells, kind)
    cells = compute.ascii_trim_whitespace(cells)
    present = compute.invert(compute.is_in(cells, _MISSING))
    values = np.full(len(cells), np.nan)
    with contextlib.suppress(ValueError):
        if compute.any(present).as_py():
            values[to_mask(present)] = _cast(cells.filter(present), kind)
        return values
    return None


def _cast(cells: Texts, kind: pa.DataType) -> Array:
    values = cells.cast(kind)
    return to_numpy(values if kind == _NUMBER else values.cast(pa.int64()))


def _may_be_names(cells: Texts, values: Array) -> bool:
    """Whether whole numbers could lose what their digits tell apart, as "01" and "1" would."""
    if (values > np.floor(values)).any():
        return False
    small = cells.filter(compute.starts_with(compute.ascii_ltrim_whitespace(cells), "0"))
    padded = compute.match_substring_regex(small.unique(), r"^\s*0\d")
    return bool(compute.any(padded).as_py() or (values >= EXACT_INTEGERS).any())
