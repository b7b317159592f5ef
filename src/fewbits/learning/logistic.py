"""Multinomial logistic regression that follows a growing training set."""

import numpy as np

from fewbits.core.types import Array
from fewbits.learning.blockwise import frequencies
from fewbits.learning.designs import Design
from fewbits.learning.products import scores_of
from fewbits.learning.ridge import fit_ridge

# Ridge penalties for each varying feature, strongest first.
PENALTIES = (2.0, 1 / 4, 1 / 32, 1 / 256, 1 / 2048)

# Up to this many multiplications a pass, every penalty is fitted.
_CHEAP_FIT = 1 << 18


class LinearProbe:
    """A `Learner` whose variants are the ridge penalties. Each fit starts from its last one."""

    variants = len(PENALTIES)

    def __init__(self, inputs: Design, order: Array, classes: int) -> None:
        self._inputs, self._order = inputs, order
        self._blank = np.zeros((classes, inputs.features.shape[1]), np.float32)
        self._weights: dict[int, Array] = {}
        self._offsets = np.zeros((classes, 1), np.float32)

    def fit(self, labels: Array, best: int, last: bool) -> list[int]:
        """Fit the leading penalty, and its rivals while they are cheap or may yet take over."""
        self._offsets = np.log(frequencies(labels, len(self._blank)))[:, None]
        cheap = not self._weights or len(labels) * self._blank.size <= _CHEAP_FIT
        reach = self.variants if cheap else 0 if last else 1
        rows = self._order[: len(labels)]
        fits: dict[int, Array] = {}
        for variant in range(max(best - reach, 0), min(best + reach + 1, self.variants)):
            start = self._weights.get(variant, fits.get(variant - 1, self._blank))
            penalty = PENALTIES[variant] * self._inputs.varying
            fits[variant] = fit_ridge(self._inputs, rows, labels, self._offsets, penalty, start)
        self._weights = fits
        return list(fits)

    def forecast(self, variant: int, rows: slice) -> Array:
        """The logits of `rows`."""
        scores = scores_of(self._weights[variant], self._inputs.features, self._order[rows])
        return np.asarray(scores + self._offsets)
