"""The two matrix products of a linear model, over chosen rows of dense or sparse features."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba.extending import overload

from fewbits.compression.matrices import Scaled
from fewbits.core.types import Array
from fewbits.learning import dense_rows, sparse_rows
from fewbits.learning.sparse_rows import Sparse

Product = Callable[[Array, Scaled | Sparse, Array, Array], None]


def _either(dense: Callable[..., None], sparse: Callable[..., None]) -> Product:
    """The product that suits the features. In a kernel, the choice is made as it compiles."""

    def product(factors: Array, features: Scaled | Sparse, rows: Array, out: Array) -> None:
        (sparse if isinstance(features, Sparse) else dense)(factors, features, rows, out)

    def compiled(factors: Any, features: Any, rows: Any, out: Any) -> Product:
        chosen = sparse if features.instance_class is Sparse else dense
        return lambda factors, features, rows, out: chosen(factors, features, rows, out)

    overload(product, strict=False)(compiled)
    return product


project = _either(dense_rows.project, sparse_rows.project)
back_project = _either(dense_rows.back_project, sparse_rows.back_project)


def scores_of(weights: Array, features: Scaled | Sparse, rows: Array) -> Array:
    """`weights @ features[rows].T`."""
    scores = np.empty((len(weights), len(rows)), np.float32)
    project(weights, features, rows, scores)
    return scores
