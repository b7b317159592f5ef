"""A classifier, a regressor and a β-VAE around the bottleneck layer."""

import dataclasses
import functools
import math
from collections.abc import Sequence
from concurrent.futures import Executor
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from fewbits.bottleneck.bounds import Evaluation, Sweep
from fewbits.bottleneck.checks import number_list, one_number, same_length, samples
from fewbits.bottleneck.estimator import Transformer
from fewbits.bottleneck.joint import known_labels
from fewbits.bottleneck.network import Likelihood, Network, Schedule, measure, train
from fewbits.bottleneck.pytorch import torch
from fewbits.core.errors import FewbitsError, one_of, whole_number
from fewbits.core.parallel import ordered_map
from fewbits.core.types import Array, Progress, Rng
from fewbits.core.units import LN2

_ROWS_AT_ONCE = 2**14


@dataclasses.dataclass(frozen=True)
class _Scaling:
    """Standardises columns, so that their units change nothing."""

    mean: Array
    scale: Array

    @classmethod
    def of(cls, rows: Array) -> Self:
        return cls(rows.mean(0), np.where(np.ptp(rows, axis=0) > 0, rows.std(0), 0))

    def apply(self, rows: Array) -> Array:
        return np.asarray((rows - self.mean) / np.where(self.scale > 0, self.scale, np.inf))

    def undo(self, rows: Array) -> Array:
        return np.asarray(rows * self.scale + self.mean)


@dataclasses.dataclass(eq=False)
class _Variational(Transformer):
    beta: float = 0.01
    _: dataclasses.KW_ONLY
    size: int = 8
    hidden: Sequence[int] = (128,)
    epochs: int | None = None
    batch_size: int = 128
    learning_rate: float = 0.01
    holdout: float = 0.2
    device: Any = "cpu"
    rng: Rng = 0

    def fit(self, x: Any, y: Any = None, *, progress: Progress | None = None) -> Self:
        """Train on the rows of `x`, but for the share `holdout`, which `evaluation_` is from."""
        # A fit that fails must not leave half of an earlier one.
        vars(self).pop("n_features_in_", None)
        rows, rng = samples("x", x), np.random.default_rng(self.rng)
        held = math.ceil(len(rows) * one_number("holdout", self.holdout, or_zero=True, below=1))
        if held == 1 or len(rows) - held < 2:
            raise FewbitsError(f"{len(rows)} rows are too few to train on and hold some out")
        heldout, training = np.split(rng.permutation(len(rows)), [held])
        self._inputs = _Scaling.of(rows[training])
        likelihood = self._learn_targets(rows, y, training)
        targets = self._targets(rows, y)
        hidden = [whole_number("a hidden width", width, 1) for width in np.ravel(self.hidden)]
        decoder = [whole_number("size", self.size, 1), *self._decoder(hidden), targets.shape[1]]
        generator = self._generator(self.device, rng)
        self.network_ = Network([rows.shape[1], *hidden], decoder, likelihood, generator)
        tensors = self._tensor(self._inputs.apply(rows[training])), self._tensor(targets[training])
        train(self.network_, *tensors, self._schedule(), generator, progress)
        self.network_.eval()
        self._remember_columns(x, rows)
        self.evaluation_ = self._evaluate(rows[heldout], targets[heldout], rng) if held else None
        return self

    def transform(self, x: Any) -> Array:
        """The mean of each row's code Z."""
        return self._codes(self._rows(x), None)

    def encode(self, x: Any, *, rng: Rng = None) -> Array:
        """A draw of each row's Z. The rate bounds what a draw holds, not what the mean does."""
        return self._codes(self._rows(x), self._generator(self._device, rng))

    def evaluate(self, x: Any, y: Any = None, *, rng: Rng = 0) -> Evaluation:
        """The rate, the lower bound on I(Z;Y) and the score, on rows of your own."""
        rows = self._rows(x)
        whole_number("the number of rows", len(rows), 2)
        return self._evaluate(rows, self._targets(rows, y), rng)

    def score(self, x: Any, y: Any = None) -> float:
        """A classifier's accuracy. Otherwise R², averaged over the target's columns."""
        rows = self._rows(x)
        return self._score(self._decode(self._codes(rows, None)), self._targets(rows, y))

    def sweep(
        self,
        x: Any,
        y: Any = None,
        *,
        betas: ArrayLike = (1e-6, 1e-4, 1e-3, 0.01, 0.03, 0.1, 0.3),
        executor: Executor | None = None,
        progress: Progress | None = None,
    ) -> Sweep:
        """Fit a copy at each β, from the same weights, and evaluate on the same held-out rows."""
        grid = number_list("betas", betas, or_zero=True)
        one_number("holdout", self.holdout)
        seed = self.rng
        if not isinstance(seed, int):
            seed = int(np.random.default_rng(seed).integers(2**63))
        copies = [dataclasses.replace(self, beta=beta, rng=seed) for beta in grid.tolist()]
        task = functools.partial(_fit_and_evaluate, x, y)
        return Sweep.of(list(ordered_map(task, copies, executor=executor, progress=progress)))

    def _learn_targets(self, rows: Array, y: Any, training: Array) -> Likelihood:
        raise NotImplementedError

    def _targets(self, rows: Array, y: Any) -> Array:
        raise NotImplementedError

    def _decoder(self, hidden: list[int]) -> list[int]:
        return []

    def _score(self, predicted: Array, targets: Array) -> float:
        varying = np.ptp(targets, axis=0) > 0
        if not varying.any():
            return math.nan
        errors = np.square(predicted - targets).mean(0)
        return float(1 - np.mean(errors[varying] / targets.var(0)[varying]))

    def _schedule(self) -> Schedule:
        return Schedule(
            one_number("beta", self.beta, or_zero=True),
            None if self.epochs is None else whole_number("epochs", self.epochs, 1),
            whole_number("batch_size", self.batch_size, 1),
            one_number("learning_rate", self.learning_rate),
        )

    @property
    def _device(self) -> torch.device:
        return self.network_.bottleneck.linear.weight.device

    def _tensor(self, values: Array) -> torch.Tensor:
        return torch.tensor(np.ascontiguousarray(values, np.float32), device=self._device)

    @staticmethod
    def _generator(device: Any, rng: Rng) -> torch.Generator:
        seed = int(np.random.default_rng(rng).integers(2**63))
        try:
            return torch.Generator(device).manual_seed(seed)
        except RuntimeError as error:
            raise FewbitsError(f"PyTorch cannot use the device {device!r} here") from error

    @torch.no_grad()
    def _codes(self, rows: Array, noise: torch.Generator | None) -> Array:
        parts = torch.split(self._tensor(self._inputs.apply(rows)), _ROWS_AT_ONCE)
        return _array(torch.cat([self.network_.encode(part, noise) for part in parts]))

    @torch.no_grad()
    def _decode(self, codes: Array) -> Array:
        """The mean of q(y|z), on the scale of `_targets`."""
        outputs = self.network_.decoder(self._tensor(codes))
        if self.network_.likelihood == "categorical":
            return _array(outputs.softmax(1))
        return _array(outputs.sigmoid() if self.network_.likelihood == "bernoulli" else outputs)

    def _evaluate(self, rows: Array, targets: Array, rng: Rng) -> Evaluation:
        tensors = self._tensor(self._inputs.apply(rows)), self._tensor(targets)
        bits = _array(measure(self.network_, *tensors, self._generator(self._device, rng))) / LN2
        rate, relevance, distortion = bits.mean(1).tolist()
        errors = (bits.std(1, ddof=1) / math.sqrt(len(rows))).tolist()
        return Evaluation(
            beta=self.beta,
            rate=rate,
            rate_error=errors[0],
            relevance=max(relevance, 0.0),
            relevance_error=errors[1],
            distortion=distortion,
            score=self._score(self._decode(self._codes(rows, None)), targets),
            rows=len(rows),
        )


def _array(tensor: torch.Tensor) -> Array:
    return np.asarray(tensor.cpu().numpy(), np.float64)


def _fit_and_evaluate(x: Any, y: Any, model: _Variational) -> Evaluation:
    evaluation = model.fit(x, y).evaluation_
    assert evaluation is not None
    return evaluation


@dataclasses.dataclass(eq=False)
class BottleneckClassifier(_Variational):
    """A network that predicts labels through a code Z of `size` dimensions, at `beta` a bit.

    The encoder has `hidden` layers, and the decoder is linear. Columns are standardised. With no
    `epochs`, it trains for about 1,000 steps and at least 10 passes, and keeps the pass that does
    best on 15% of the training rows, set aside. `device` is any of PyTorch's.
    """

    def predict(self, x: Any) -> Array:
        """The likeliest label of each row."""
        likeliest = self.predict_proba(x).argmax(1)
        return np.asarray(self.classes_[likeliest])

    def predict_proba(self, x: Any) -> Array:
        """Each row's probabilities, in the order of `classes_`, from the mean of its code."""
        return self._decode(self.transform(x))[:, self._order]

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        return dataclasses.replace(
            tags, estimator_type="classifier", classifier_tags=ClassifierTags()
        )

    def _learn_targets(self, rows: Array, y: Any, training: Array) -> Likelihood:
        # Outputs follow the labels' first appearance, so that renaming them changes nothing.
        self._labels = classes = known_labels(y).levels
        if len(classes) < 2 or len(classes) > max(len(rows) / 2, 20):
            raise FewbitsError(
                f"y has {len(classes):,} distinct labels in {len(rows):,} rows; a classifier needs "
                "at least two that recur, and BottleneckRegressor takes measurements"
            )
        plain = {type(each) for each in classes} in ({str}, {bool}, {int}, {float})
        values = np.array(classes) if plain else np.fromiter(classes, object)
        self._order = values.argsort() if plain else np.arange(len(values))
        self.classes_ = values[self._order]
        return "categorical"

    def _targets(self, rows: Array, y: Any) -> Array:
        labels, places = known_labels(y), {label: i for i, label in enumerate(self._labels)}
        same_length(rows, labels)
        try:
            codes = np.array([places[label] for label in labels.levels])[labels.values]
        except KeyError as error:
            raise FewbitsError(f"y has the label {error}, which fit did not see") from None
        return np.asarray(codes[:, None] == np.arange(len(places)))

    def _score(self, predicted: Array, targets: Array) -> float:
        return float(np.mean(predicted.argmax(1) == targets.argmax(1)))


@dataclasses.dataclass(eq=False)
class BottleneckRegressor(_Variational):
    """As `BottleneckClassifier`, for one or more numeric targets with Gaussian errors."""

    def predict(self, x: Any) -> Array:
        """The expected target of each row."""
        predicted = self._decode(self.transform(x))
        return self._outputs.undo(predicted).reshape(-1, *self._target_shape)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags

        tags = super().__sklearn_tags__()
        return dataclasses.replace(tags, estimator_type="regressor", regressor_tags=RegressorTags())

    def _learn_targets(self, rows: Array, y: Any, training: Array) -> Likelihood:
        self._outputs = _Scaling.of(_measurements(rows, y)[training])
        self._target_shape = np.shape(y)[1:]
        if not self._outputs.scale.all():
            raise FewbitsError("a column of y is constant, so there is nothing to predict; drop it")
        return "correlated"

    def _targets(self, rows: Array, y: Any) -> Array:
        targets, fitted = _measurements(rows, y), len(self._outputs.mean)
        if targets.shape[1] != fitted:
            raise FewbitsError(f"y has {targets.shape[1]} columns, but fit saw {fitted}")
        return self._outputs.apply(targets)


def _measurements(rows: Array, y: Any) -> Array:
    targets = samples("y", y)
    same_length(rows, targets)
    return targets


@dataclasses.dataclass(eq=False)
class BetaVAE(_Variational):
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
        if rows.shape[1] != self.size:
            raise FewbitsError(f"codes must have {self.size} columns, not {rows.shape[1]}")
        decoded = self._decode(rows)
        return decoded if self.likelihood == "bernoulli" else self._inputs.undo(decoded)

    def predict(self, x: Any) -> Array:
        """Each row, rebuilt from the mean of its code."""
        return self.inverse_transform(self.transform(x))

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
