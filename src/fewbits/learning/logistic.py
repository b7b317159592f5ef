"""Multinomial logistic regression that follows a growing training set."""

import numpy as np

from fewbits.compression.exact import LANES
from fewbits.compression.matrices import Scaled
from fewbits.core.aligned import padded
from fewbits.core.types import Array
from fewbits.learning.blockwise import frequencies
from fewbits.learning.designs import Design, arranged
from fewbits.learning.products import scores_of
from fewbits.learning.ridge import fit_ridge
from fewbits.learning.sparse_rows import Sparse

# Ridge penalties for each varying feature, strongest first.
PENALTIES = (2.0, 1 / 4, 1 / 32, 1 / 256, 1 / 2048)

# Up to this many multiplications a pass, every penalty is fitted.
_CHEAP_FIT = 1 << 18
# From this many rows a feature, the variant `_WEAK` is always fitted.
_AMPLE_ROWS, _WEAK = 4, 3
# From this many rows a weight, the penalty hardly matters. Sparse fits are so cheap that coding
# with each costs as much, so they settle on one sooner.
_DECISIVE_ROWS = {Scaled: 256, Sparse: 32}


class LinearProbe:
    """A `Learner` whose variants are the ridge penalties. Each fit starts from its last one."""

    variants = len(PENALTIES)

    def __init__(self, inputs: Design, order: Array, classes: int) -> None:
        self._inputs, self._order, self._widths = arranged(inputs, order)
        self._classes = classes
        self._weights: dict[int, Array] = {}
        self._offsets = np.zeros((classes, 1), np.float32)

    def fit(self, labels: Array, best: int, last: bool) -> list[int]:
        """Fit the penalties that may suit the next block."""
        self._offsets = np.log(frequencies(labels, self._classes))[:, None]
        rows = self._order[: len(labels)]
        fits: dict[int, Array] = {}
        width = padded(int(self._widths[len(labels) - 1]), LANES)
        stronger = np.zeros((self._classes, 0), np.float32)
        for variant in self._candidates(len(labels), best, last):
            known = self._weights.get(variant, stronger)
            start = np.zeros((self._classes, width), np.float32)
            start[:, : known.shape[1]] = known
            penalty = PENALTIES[variant] * self._inputs.varying
            fits[variant] = fit_ridge(self._inputs, rows, labels, self._offsets, penalty, start)
            stronger = fits[variant]
        self._weights = fits
        return list(fits)

    def _candidates(self, rows: int, best: int, last: bool) -> list[int]:
        if not self._weights or rows * self._classes * len(self._inputs.rest) <= _CHEAP_FIT:
            return list(range(self.variants))
        decisive = _DECISIVE_ROWS[type(self._inputs.features)]
        if rows >= decisive * self._classes * self._inputs.varying:
            return [max(best, _WEAK)]
        wanted = {best} if last else {best - 1, best, best + 1}
        # With rows to spare, faint directions start to pay, and only a weak penalty finds them.
        if rows >= _AMPLE_ROWS * self._inputs.varying:
            wanted = wanted - {best - 1} | {_WEAK}
        return [variant for variant in range(self.variants) if variant in wanted]

    def forecast(self, variant: int, rows: slice) -> Array:
        """The logits of `rows`."""
        scores = scores_of(self._weights[variant], self._inputs.features, self._order[rows])
        return np.asarray(scores + self._offsets)
