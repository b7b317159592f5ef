"""The block-wise online code of any classifier."""

import copy
import functools
from concurrent.futures import Executor
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from fewbits.core.errors import FewbitsError
from fewbits.core.types import Array, Progress, Rng
from fewbits.data.arguments import check_order
from fewbits.learning.label_codes import LabelCode, label_code, trial
from fewbits.learning.samples import as_sample, check_rows

# What a forecast of 0, or for a class not seen yet, counts as.
_LEAST_CHANCE = 1e-30


def prequential_code(
    classifier: Any,
    features: Any,
    labels: Any,
    *,
    groups: Any = None,
    orders: int = 5,
    control: bool = True,
    first_block: int = 16,
    rng: Rng = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> LabelCode:
    """The bits that send `labels` to someone who has `features` and the untrained `classifier`.

    For each block, a fresh copy of the classifier gets `fit(features, labels)` on the earlier rows,
    with the classes seen so far numbered from 0, and `predict_proba` codes the block. The first
    block, of at least `first_block` rows, is coded by frequencies. `features` is whatever the
    classifier takes: an array, sparse matrix, dataframe or list. Other options are as in `probe`.
    """
    if isinstance(classifier, type) or not all(
        hasattr(classifier, method) for method in ("fit", "predict_proba")
    ):
        raise FewbitsError("the classifier must be an object with fit and predict_proba")
    setting = trial(orders, control, first_block, rng)
    check_order(features, labels, groups)
    sample = as_sample(labels, groups)
    if hasattr(features, "tocsr"):
        features = features.tocsr()
    if not (isinstance(features, list | tuple) or getattr(features, "shape", None)):
        raise FewbitsError("features must be an array, a sparse matrix, a dataframe or a list")
    count = features.shape[0] if hasattr(features, "shape") else len(features)
    check_rows("features", count, sample.kept)
    if not sample.kept.all():
        features = _take(features, np.flatnonzero(sample.kept))
    learner = functools.partial(_Refitted, classifier, features)
    # Passes run side by side, and BLAS's own threads would only get in their way.
    with threadpool_limits(1, user_api="blas"):
        return label_code(
            learner, sample, np.arange(len(sample.labels)), setting, executor, progress
        )


class _Refitted:
    """A `Learner` that fits a fresh copy of a classifier to each training set."""

    variants = 1

    def __init__(self, classifier: Any, features: Any, order: Array, classes: int) -> None:
        self._classifier, self._features = classifier, features
        self._order, self._classes = order, classes

    def fit(self, labels: Array, best: int, last: bool) -> list[int]:
        self._seen, numbered = np.unique(labels, return_inverse=True)
        # A clone forgets an earlier fit, which a warm start would otherwise leak.
        clone = getattr(self._classifier, "__sklearn_clone__", None)
        self._model = clone() if clone else copy.deepcopy(self._classifier)
        if len(self._seen) > 1:
            self._call("fit", slice(len(labels)), numbered)
        return [0]

    def forecast(self, variant: int, rows: slice) -> Array:
        chances = np.zeros((self._classes, rows.stop - rows.start))
        if len(self._seen) == 1:
            chances[self._seen] = 1
        else:
            said = np.asarray(self._call("predict_proba", rows), float).T
            if said.shape != chances[self._seen].shape or not np.isfinite(said).all():
                raise FewbitsError(
                    "predict_proba must give a finite number for each row and each class seen"
                )
            chances[self._seen[np.asarray(getattr(self._model, "classes_", range(len(said))))]] = (
                said
            )
        return np.log(np.maximum(chances, _LEAST_CHANCE))

    def _call(self, method: str, rows: slice, *labels: Array) -> Any:
        try:
            return getattr(self._model, method)(_take(self._features, self._order[rows]), *labels)
        except ValueError as error:
            raise FewbitsError(
                f"the classifier's {method} failed at row {rows.start or rows.stop:,}; if it needs "
                f"more rows to learn from, raise first_block. It said: {error}"
            ) from error


def _take(features: Any, rows: Array) -> Any:
    if isinstance(features, list | tuple):
        return [features[row] for row in rows]
    if hasattr(features, "num_rows") and hasattr(features, "take"):  # Arrow indexes its columns.
        return features.take(rows)
    return getattr(features, "iloc", features)[rows]
