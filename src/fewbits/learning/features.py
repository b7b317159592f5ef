"""Users' features, as one matrix of numbers."""

import math
import re
from typing import Any

import numpy as np

from fewbits.core.errors import FewbitsError, warn
from fewbits.core.types import Array
from fewbits.data.arguments import check_numeric_text
from fewbits.data.columns import as_column, as_table
from fewbits.data.labels import untensored
from fewbits.data.tables import Column, Table
from fewbits.learning.samples import MOST_LEVELS, Sample, check_rows

# The most that a table may grow to.
MOST_CELLS = 500_000_000
# A fit holds several numbers for each class and each sparse column that two rows use.
MOST_COLUMNS_BY_CLASSES = 100_000_000

# With more than this share of its cells filled, a matrix is faster dense, and hardly larger.
_WELL_FILLED = 1 / 8

_INDEX = re.compile(r"column_1|unnamed: 0|index|id|row", re.IGNORECASE)


def as_matrix(name: str, features: Any, sample: Sample) -> Any:
    """The sample's rows of an array or table, as floats: C-contiguous, or a sparse CSC array."""
    if hasattr(features, "tocsr"):
        return _from_sparse(name, features, sample)
    kept = sample.kept
    if hasattr(features, "to_frame") and not hasattr(features, "columns"):
        features = features.to_frame()
    if hasattr(features, "columns"):
        matrix = _from_table(name, as_table(features), sample)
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
        raise _not_finite(name, int(np.isfinite(matrix).all(axis=1).argmin()), sample)
    return np.require(matrix, _exact(matrix), ["C", "W"])


def _from_sparse(name: str, features: Any, sample: Sample) -> Any:
    """The sample's rows of a SciPy sparse matrix, as a new CSC array unless it is well filled."""
    from scipy import sparse

    if features.ndim > 2 or features.dtype.kind not in "biuf":
        raise FewbitsError(f"{name} must be rows × features of real numbers")
    matrix = sparse.csr_array(features.reshape(-1, 1) if features.ndim == 1 else features)
    check_rows(name, matrix.shape[0], sample.kept)
    matrix = matrix[sample.kept].astype(_exact(matrix), copy=False)
    if matrix.shape[1] > matrix.nnz:
        # Hashed features may have billions of empty columns.
        used, columns = np.unique(matrix.indices, return_inverse=True)
        matrix = sparse.csr_array(
            (matrix.data, columns, matrix.indptr), (matrix.shape[0], len(used))
        )
    matrix = matrix.tocsc()
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if not (finite := np.isfinite(matrix.data)).all():
        raise _not_finite(name, matrix.indices[~finite].min(), sample)
    if not matrix.nnz:
        return np.zeros((matrix.shape[0], 1))
    if matrix.nnz > _WELL_FILLED * math.prod(matrix.shape):
        return matrix.toarray(order="C")
    if np.count_nonzero(np.diff(matrix.indptr) > 1) * sample.classes > MOST_COLUMNS_BY_CLASSES:
        raise FewbitsError(
            f"columns × classes must be at most {MOST_COLUMNS_BY_CLASSES:,}; "
            f"drop the rarest columns of {name}"
        )
    return matrix


def _exact(matrix: Any) -> type:
    return np.float32 if np.can_cast(matrix.dtype, np.float32) else np.float64


def _not_finite(name: str, kept_row: int, sample: Sample) -> FewbitsError:
    row = np.flatnonzero(sample.kept)[kept_row] + 1
    return FewbitsError(f"row {row:,} of {name} holds NaN or infinity; fill it or drop it")


def _from_table(name: str, table: Table, sample: Sample) -> Array:
    check_rows(name, len(table), sample.kept)
    parts: list[Array] = []
    # By name, so that the order of a file's columns changes nothing.
    for each in sorted(table.columns, key=str.casefold):
        if len(table.columns) > 1 and (reason := _no_feature(each, table[each], sample)):
            warn(f"left out the column {each!r}, which {reason}")
            continue
        if table[each].ordered and np.isinf(table[each].values[sample.kept]).any():
            raise FewbitsError(f"column {each!r} holds infinity; replace it, or leave it empty")
        check_numeric_text(f"column {each!r}", table[each], "convert it")
        parts += _encoded(table[each], sample.kept)
        _check_cells(name, len(sample.labels) * len(parts))
    return np.array(parts).T if parts else np.zeros((len(sample.labels), 0))


def _no_feature(name: str, column: Column, sample: Sample) -> str:
    """Why a column could give the labels away, if it could."""
    for role, given in zip(("labels", "groups"), sample.given, strict=True):
        named = str(getattr(given, "name", None)) == name and given is not None
        if given is column or (named and as_column(given).to_list() == column.to_list()):
            return f"holds the {role}"
    values = column.values
    if column.kind != "number" or not 0 <= values[0] < values[1]:
        return ""
    steps = np.diff(values)
    counts = values[0] in (0, 1) and (steps == 1).all()
    return "numbers the rows" if counts or (_INDEX.fullmatch(name) and (steps > 0).all()) else ""


def _check_cells(name: str, cells: int) -> None:
    if cells > MOST_CELLS:
        raise FewbitsError(
            f"{name} would make a dense matrix of {cells:,} cells, and the limit is "
            f"{MOST_CELLS:,}; use fewer columns, or pass a sparse matrix"
        )


def _as_numbers(name: str, features: Any) -> Array:
    """An array, nested lists or a tensor, as a NumPy array of real numbers."""
    if isinstance(features, np.ma.MaskedArray):
        features = np.ma.filled(features.astype(float), np.nan)
    features = untensored(features)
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
