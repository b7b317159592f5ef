"""A classifier, a regressor and a β-VAE around the bottleneck layer."""

import dataclasses
from typing import Any, Literal, cast

import numpy as np

from fewbits.bottleneck.checks import check_wild, same_length, samples
from fewbits.bottleneck.columns import known_labels
from fewbits.bottleneck.network import Likelihood
from fewbits.bottleneck.variational import Variational
from fewbits.core.errors import FewbitsError, one_of
from fewbits.core.types import Array
from fewbits.data.labels import number
from fewbits.data.scaling import Scaling

MAX_TARGET_CELLS = 500_000_000


@dataclasses.dataclass(eq=False)
class BottleneckClassifier(Variational):
    """A network that predicts labels through a code Z of `size` dimensions, at `beta` a bit.

    The encoder has `hidden` layers, and the decoder is linear. Columns are standardised, with wild
    values set apart. With no `epochs`, it trains for about 1,000 steps and at least 10 passes, and
    keeps the pass that does best on 15% of the training rows, set aside. `evaluation_` is from the
    share `holdout` of the rows. `device` is any of PyTorch's.
    """

    def predict(self, x: Any) -> Array:
        """The likeliest label of each row."""
        likeliest = self.predict_proba(x).argmax(1)
        return np.asarray(self.classes_[likeliest])

    def predict_proba(self, x: Any) -> Array:
        """Each row's probabilities, in the order of `classes_`, from the mean of its code."""
        return self._decode(self._means(self._rows(x)))[:, self._order]

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        return dataclasses.replace(
            tags, estimator_type="classifier", classifier_tags=ClassifierTags()
        )

    def _learn_targets(self, rows: Array, y: Any, training: Array) -> Likelihood:
        # Outputs follow the labels' first appearance, so that renaming them changes nothing.
        labels = known_labels(y, 0)
        codes = cast(tuple[int, ...], number(labels.values).labels)
        self._labels = classes = [labels.levels[code] for code in codes]
        if len(classes) < 2 or len(classes) > max(len(rows) / 2, 20):
            raise FewbitsError(
                f"y has {len(classes):,} distinct labels in {len(rows):,} rows; a classifier needs "
                "at least two that recur, and BottleneckRegressor takes measurements"
            )
        plain = {type(each) for each in classes} in ({str}, {bool}, {int}, {float}, {int, float})
        values = np.array(classes) if plain else np.fromiter(classes, object)
        self._order = values.argsort() if plain else np.arange(len(values))
        self.classes_ = values[self._order]
        return "categorical"

    def _targets(self, rows: Array, y: Any) -> Array:
        labels, places = known_labels(y, 0), {label: i for i, label in enumerate(self._labels)}
        same_length(rows, labels)
        try:
            codes = np.array([places[label] for label in labels.levels])[labels.values]
        except KeyError as error:
            raise FewbitsError(f"y has the label {error}, which fit did not see") from None
        if len(codes) * len(places) > MAX_TARGET_CELLS:
            raise FewbitsError(
                f"rows times classes may be at most {MAX_TARGET_CELLS:,}; take a sample, or use "
                "BottleneckLayer in a network of your own"
            )
        return np.asarray(codes[:, None] == np.arange(len(places)))

    def _score(self, predicted: Array, targets: Array) -> float:
        return float(np.mean(predicted.argmax(1) == targets.argmax(1)))


@dataclasses.dataclass(eq=False)
class BottleneckRegressor(Variational):
    """As `BottleneckClassifier`, for one or more numeric targets with Gaussian errors."""

    def predict(self, x: Any) -> Array:
        """The expected target of each row."""
        predicted = self._decode(self._means(self._rows(x)))
        return self._outputs.undo(predicted).reshape(-1, *self._target_shape)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags

        tags = super().__sklearn_tags__()
        return dataclasses.replace(tags, estimator_type="regressor", regressor_tags=RegressorTags())

    def _learn_targets(self, rows: Array, y: Any, training: Array) -> Likelihood:
        targets = _measurements(rows, y)
        check_wild("y", targets)
        self._outputs = Scaling.of(targets[training], tame=False)
        self._target_shape = np.shape(y)[1:]
        if not self._outputs.deviations.all():
            raise FewbitsError("a column of y is constant, so there is nothing to predict; drop it")
        return "correlated"

    def _targets(self, rows: Array, y: Any) -> Array:
        targets, fitted = _measurements(rows, y), len(self._outputs.means)
        if targets.shape[1] != fitted:
            raise FewbitsError(f"y has {targets.shape[1]} columns, but fit saw {fitted}")
        return self._outputs.apply(targets)


def _measurements(rows: Array, y: Any) -> Array:
    targets = samples("y", y)
    same_length(rows, targets)
    return targets


@dataclasses.dataclass(eq=False)
class BetaVAE(Variational):
    """A bottleneck whose target is its own input. At `beta` = 1 it is the usual VAE.

    The decoder mirrors the encoder. The "gaussian" `likelihood` has unit variance on standardised
    columns, and "bernoulli" takes values from 0 to 1. The rest is as for `BottleneckClassifier`.
    """

    beta: float = 1.0
    _: dataclasses.KW_ONLY
    likelihood: Literal["gaussian", "bernoulli"] = "gaussian"

    def inverse_transform(self, codes: Any) -> Array:
        """The expected input for each code. Codes drawn from N(0, I) give new samples."""
        self._require_fit()
        rows = samples("codes", codes)
        if rows.shape[1] != self._dimensions:
            raise FewbitsError(f"codes must have {self._dimensions} columns, not {rows.shape[1]}")
        decoded = self._decode(rows)
        return decoded if self.likelihood == "bernoulli" else self._inputs.undo(decoded)

    def predict(self, x: Any) -> Array:
        """Each row, rebuilt from the mean of its code."""
        return self.inverse_transform(self._means(self._rows(x)))

    def _learn_targets(self, rows: Array, y: Any, training: Array) -> Likelihood:
        one_of("likelihood", self.likelihood, ("gaussian", "bernoulli"))
        return self.likelihood

    def _targets(self, rows: Array, y: Any) -> Array:
        if self.likelihood == "gaussian":
            return self._inputs.apply(rows)
        if rows.min() < 0 or rows.max() > 1:
            raise FewbitsError('the "bernoulli" likelihood needs values from 0 to 1; rescale x')
        return rows

    def _decoder(self, hidden: list[int]) -> list[int]:
        return hidden[::-1]
