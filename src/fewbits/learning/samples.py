"""Users' labels, groups and features, checked and turned into arrays."""

import math
from typing import Any, NamedTuple

import numpy as np

from fewbits.core.errors import FewbitsError, warn
from fewbits.core.text import counted
from fewbits.core.types import Array
from fewbits.data.columns import as_column, as_table
from fewbits.data.tables import Column
from fewbits.information.arguments import check_numeric_text

MOST_LEVELS = 256
# The most that a table or a sparse matrix may grow to.
MOST_CELLS = 500_000_000


class Sample(NamedTuple):
    """The rows that have a label: `kept` marks them among those given."""

    kept: Array
    labels: Array
    classes: int
    groups: Array | None


def as_sample(labels: Any, groups: Any) -> Sample:
    """Number the classes from 0, and leave out rows with no label."""
    for what, name in (("labels", labels), ("groups", groups)):
        if isinstance(name, str):
            raise FewbitsError(f"pass the {what} themselves, such as table[{name!r}], not a name")
    column = as_column(labels)
    codes = column.as_labels().values
    kept = codes >= 0
    levels, codes = np.unique(codes[kept], return_inverse=True)
    if len(levels) < 2:
        raise FewbitsError(f"labels need at least two classes, but there are {len(levels)}")
    fractional = column.kind == "number" and bool((column.values[kept] % 1).any())
    if len(levels) > max(len(codes) // 2, 2) or (fractional and len(levels) > MOST_LEVELS):
        raise FewbitsError(
            f"the labels take {len(levels):,} values in {counted(len(codes), 'row')}, like "
            "measurements or names; bin them into classes"
        )
    if not kept.all():
        warn(f"left out {counted(int((~kept).sum()), 'row')} with no label")
    return Sample(kept, codes, len(levels), None if groups is None else _groups(groups, kept))


def _groups(groups: Any, kept: Array) -> Array:
    codes = as_column(groups).as_labels().values
    check_rows("groups", len(codes), kept)
    codes = codes[kept]
    if (codes < 0).any():
        raise FewbitsError(f"the group is missing in {counted(int((codes < 0).sum()), 'row')}")
    if (codes == codes[0]).all():
        raise FewbitsError("all rows are in one group, which leaves nothing to learn from")
    return np.asarray(np.unique(codes, return_inverse=True)[1])


def check_rows(name: str, rows: int, kept: Array) -> None:
    """Raise unless there is one row a label."""
    if rows != len(kept):
        raise FewbitsError(f"there are {len(kept):,} labels, but {counted(rows, 'row')} of {name}")


def as_matrix(name: str, features: Any, kept: Array) -> Array:
    """The kept rows of an array or table, as a C-contiguous matrix of floats."""
    if hasattr(features, "to_frame") and not hasattr(features, "columns"):
        features = features.to_frame()
    if hasattr(features, "columns"):
        table = as_table(features)
        check_rows(name, len(table), kept)
        # By name, so that the order of a file's columns changes nothing.
        names = sorted(table.columns, key=str.casefold)
        for each in names:
            check_numeric_text(f"column {each!r}", table[each], "convert it")
        parts = [part for each in names for part in _encoded(table[each], kept)]
        _check_cells(name, len(table) * len(parts))
        matrix = np.array(parts).T if parts else np.zeros((kept.sum(), 0))
    else:
        matrix = _as_numbers(name, features)
        if matrix.ndim not in (1, 2):
            raise FewbitsError(
                f"{name} must be rows × features, but the shape is {matrix.shape}"
                + "; pool over tokens, or pass layers as a dict by name" * (matrix.ndim == 3)
            )
        check_rows(name, len(matrix), kept)
        matrix = matrix[:, None] if matrix.ndim == 1 else matrix
        matrix = matrix if kept.all() else matrix[kept]
    if not matrix.size:
        raise FewbitsError(f"there is no usable column in {name}")
    if not (np.isfinite(matrix.min()) and np.isfinite(matrix.max())):
        row = np.flatnonzero(kept)[np.isfinite(matrix).all(axis=1).argmin()]
        raise FewbitsError(f"row {row + 1:,} of {name} holds NaN or infinity; fill it or drop it")
    exact = np.float32 if np.can_cast(matrix.dtype, np.float32) else np.float64
    return np.require(matrix, exact, ["C", "W"])


def _check_cells(name: str, cells: int) -> None:
    if cells > MOST_CELLS:
        raise FewbitsError(
            f"{name} would make a dense matrix of {cells:,} cells, and the limit is "
            f"{MOST_CELLS:,}; use fewer columns, or prequential_code with a sparse classifier"
        )


def _as_numbers(name: str, features: Any) -> Array:
    """An array, nested lists, a sparse matrix or a tensor, as a NumPy array of real numbers."""
    if hasattr(features, "toarray"):
        _check_cells(name, math.prod(features.shape))
        features = features.astype(np.float32).toarray()
    if isinstance(features, np.ma.MaskedArray):
        features = np.ma.filled(features.astype(float), np.nan)
    if hasattr(features, "detach"):
        features = features.detach().cpu().float()
    problem = FewbitsError(f"{name} must be an array of numbers, or a table")
    try:
        numbers = np.asarray(features)
        numbers = numbers.astype(float) if numbers.dtype == object else numbers
    except (TypeError, ValueError):
        raise problem from None
    if numbers.dtype.kind not in "biuf":
        raise problem
    return numbers


def _encoded(column: Column, kept: Array) -> list[Array]:
    """A number with its gaps filled and flagged, or an indicator for each common label."""
    values, missing = column.values[kept], column.missing[kept]
    if missing.all():
        return []
    if column.ordered:
        filled = np.where(missing, np.median(values[~missing]), values)
        return [filled, missing] if missing.any() else [filled]
    counts = np.bincount(values[~missing])
    # A label seen once teaches nothing. Labels that tie at the limit go together.
    too_rare = np.sort(counts)[-MOST_LEVELS - 1] if len(counts) > MOST_LEVELS else 0
    levels, first = np.unique(values, return_index=True)
    by_appearance = [level for level in levels[np.argsort(first)] if level >= 0]
    return [values == level for level in by_appearance if counts[level] > max(too_rare, 1)]
