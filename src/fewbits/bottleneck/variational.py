"""What the learned bottlenecks share: fitting, coding, evaluating and sweeping β."""

import dataclasses
import functools
import math
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fewbits.bottleneck.bounds import Evaluation, Sweep
from fewbits.bottleneck.checks import number_list, samples
from fewbits.bottleneck.estimator import Transformer
from fewbits.bottleneck.network import Likelihood, Network, Schedule, measure, train
from fewbits.bottleneck.pytorch import torch
from fewbits.core.errors import FewbitsError, real_number, whole_number
from fewbits.core.parallel import ordered_map
from fewbits.core.randomness import draw_seed, generator
from fewbits.core.types import Array, Progress, Rng
from fewbits.core.units import LN2
from fewbits.data.arguments import check_order
from fewbits.data.scaling import Scaling

MAX_WIDTH = 2**14
_ROWS_AT_ONCE = 2**14


@dataclasses.dataclass(eq=False)
class Variational(Transformer):
    """A subclass says what its targets are, and how its decoder is shaped."""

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
        self._forget()
        check_order(x, y)
        rows, rng, schedule = samples("x", x), generator(self.rng), self._schedule()
        held = math.ceil(len(rows) * real_number("holdout", self.holdout, 0, 1))
        if held == 1 or len(rows) - held < 2:
            raise FewbitsError(f"{len(rows)} rows are too few to train on and hold some out")
        heldout, training = np.split(rng.permutation(len(rows)), [held])
        self._inputs = Scaling.of(rows[training])
        likelihood = self._learn_targets(rows, y, training)
        targets = self._targets(rows, y)
        widths = self.hidden if isinstance(self.hidden, Iterable) else [self.hidden]
        hidden = [whole_number("a hidden width", width, 1, MAX_WIDTH) for width in widths]
        size = whole_number("size", self.size, 1, MAX_WIDTH)
        decoder = [size, *self._decoder(hidden), targets.shape[1]]
        noise = self._generator(self.device, rng)
        self.network_ = Network([len(self._inputs.means), *hidden], decoder, likelihood, noise)
        tensors = self._tensor(self._inputs.apply(rows[training])), self._tensor(targets[training])
        train(self.network_, *tensors, schedule, noise, progress)
        self.network_.eval()
        self._remember(x, rows, size)
        self.evaluation_ = self._evaluate(rows[heldout], targets[heldout], rng) if held else None
        return self

    def evaluate(self, x: Any, y: Any = None, *, rng: Rng = 0) -> Evaluation:
        """The rate, the lower bound on I(Z;Y) and the score, on rows of your own."""
        rows = self._rows(x)
        whole_number("the number of rows", len(rows), 2)
        return self._evaluate(rows, self._targets(rows, y), rng)

    def score(self, x: Any, y: Any = None) -> float:
        """A classifier's accuracy. Otherwise R², averaged over the target's columns."""
        rows = self._rows(x)
        return self._score(self._decode(self._means(rows)), self._targets(rows, y))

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
        real_number("holdout", self.holdout, 0, ends=False)
        seed = self.rng if isinstance(self.rng, int) else draw_seed(self.rng)
        copies = [dataclasses.replace(self, beta=beta, rng=seed) for beta in grid.tolist()]
        task = functools.partial(_fit_and_evaluate, x, y)
        return Sweep.of(list(ordered_map(task, copies, executor=executor, progress=progress)))

    def _means(self, rows: Array) -> Array:
        return self._codes(rows, None)

    def _draws(self, rows: Array, rng: Rng) -> Array:
        return self._codes(rows, self._generator(self._device, rng))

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
            real_number("beta", self.beta, 0),
            None if self.epochs is None else whole_number("epochs", self.epochs, 1),
            whole_number("batch_size", self.batch_size, 1),
            real_number("learning_rate", self.learning_rate, 0, ends=False),
        )

    @property
    def _device(self) -> torch.device:
        return self.network_.bottleneck.linear.weight.device

    def _tensor(self, values: Array) -> torch.Tensor:
        return torch.tensor(np.ascontiguousarray(values, np.float32), device=self._device)

    @staticmethod
    def _generator(device: Any, rng: Rng) -> torch.Generator:
        seed = draw_seed(rng)
        try:
            return torch.Generator(device).manual_seed(seed)
        except (RuntimeError, TypeError) as error:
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
            score=self._score(self._decode(self._means(rows)), targets),
            rows=len(rows),
        )


def _array(tensor: torch.Tensor) -> Array:
    return np.asarray(tensor.cpu().numpy(), np.float64)


def _fit_and_evaluate(x: Any, y: Any, model: Variational) -> Evaluation:
    evaluation = model.fit(x, y).evaluation_
    assert evaluation is not None
    return evaluation
