"""The information plane of a network's layers, as it trains.

With X one of n rows and Z its activation plus Gaussian noise, Z is a mixture of n Gaussians. The
distances between them bound its information both ways (Kolchinsky and Tracey 2017).
"""

import contextlib
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from fewbits.bottleneck.bounds import Trajectory
from fewbits.bottleneck.checks import finite, same_length
from fewbits.bottleneck.columns import known_labels
from fewbits.bottleneck.joint import entropy
from fewbits.bottleneck.pytorch import torch
from fewbits.core.errors import FewbitsError, one_of, real_number, whole_number
from fewbits.core.randomness import draw_seed
from fewbits.core.types import Array, Rng
from fewbits.core.units import LN2
from fewbits.data.arguments import listed

MAX_ROWS = 16_384
# Rows that are compared with all others at once.
_BLOCK = 64


class PlaneRecorder:
    """Measures `module`'s layers on the fixed rows `x`, with labels `y`, at each `record()`.

    A deterministic layer has no finite I(Z;X), so Z is its output plus Gaussian noise of standard
    deviation `noise`. `layers` are names from `module.named_modules()`; the default is every
    innermost one. A `y` with fractions is cut into 20 ranges; `bins` sets their number, and cuts
    whole numbers too. Recording does not change the training.
    """

    def __init__(
        self,
        module: torch.nn.Module,
        x: Any,
        y: Any,
        *,
        noise: float,
        layers: Sequence[str] | None = None,
        bins: int | None = None,
        rng: Rng = 0,
    ) -> None:
        if not isinstance(module, torch.nn.Module):
            raise FewbitsError(f"expected a PyTorch module, not {type(module).__name__}")
        self._module, self._noise = module, real_number("noise", noise, 0, ends=False)
        if not isinstance(x, torch.Tensor):
            finite("x", x)
            x = torch.tensor(np.asarray(x))
        self._inputs = x if x.ndim else x[None]
        labels = known_labels(y, bins)
        same_length(self._inputs, labels)
        whole_number("the number of rows", len(labels), 2, MAX_ROWS)
        self._labels = torch.tensor(labels.values)
        self._ceiling = entropy(np.bincount(labels.values))
        named = dict(module.named_modules())
        self._asked = listed(layers)
        innermost = [name for name, layer in named.items() if not list(layer.children())]
        self._layers = {one_of("a layer", n, named): named[n] for n in self._asked or innermost}
        self._seed = draw_seed(rng)
        self._steps: list[float] = []
        self._records: list[dict[str, Array]] = []

    def record(self, step: float | None = None) -> None:
        """Measure every layer now. `step` labels the record, and counts from 0 by default."""
        if step is not None:
            real_number("step", step)
        outputs = self._outputs()
        self._records.append({name: self._measure(name, each) for name, each in outputs.items()})
        self._steps.append(len(self._steps) if step is None else step)

    def result(self) -> Trajectory:
        """Everything recorded so far. A layer that did not run at a step has NaN there."""
        if not self._records:
            raise FewbitsError("nothing is recorded yet; call record() during training")
        names = tuple(dict.fromkeys(name for record in self._records for name in record))
        absent = np.full((2, 3), np.nan)
        bits = (
            np.array([[each.get(name, absent) for name in names] for each in self._records]) / LN2
        )
        return Trajectory(
            layers=names,
            steps=np.array(self._steps),
            complexity=bits[:, :, 0, 1],
            complexity_bounds=bits[:, :, 0, ::2],
            relevance=bits[:, :, 1, 1],
            relevance_bounds=bits[:, :, 1, ::2],
            ceiling=self._ceiling / LN2,
            noise=self._noise,
            rows=len(self._labels),
        )

    def _outputs(self) -> dict[str, torch.Tensor]:
        outputs: dict[str, torch.Tensor] = {}

        def keep(name: str, _module: Any, _inputs: Any, output: Any) -> None:
            output = output[0] if isinstance(output, tuple | list) else output
            if isinstance(output, torch.Tensor) and output.shape[:1] == self._labels.shape:
                calls = sum(other.partition(" #")[0] == name for other in outputs)
                # A copy, since the next layer may work in place.
                flat = output.reshape(len(output), -1).to("cpu", copy=True)
                outputs[f"{name} #{calls + 1}" if calls else name] = flat

        inputs = self._inputs
        if (weights := next(self._module.parameters(), None)) is not None:
            inputs = inputs.to(
                weights.device, weights.dtype if inputs.is_floating_point() else None
            )
        with contextlib.ExitStack() as undo, torch.no_grad():
            for layer in self._module.modules():
                undo.callback(setattr, layer, "training", layer.training)
            for name, layer in self._layers.items():
                undo.enter_context(layer.register_forward_hook(functools.partial(keep, name)))
            self._module.eval()(inputs.clone())
        if (lost := [name for name in self._asked if name not in outputs]) or not outputs:
            which = f"the layer {lost[0]!r} gave no" if lost else "no layer gave a"
            raise FewbitsError(f"{which} tensor with the {len(inputs):,} rows on its first axis")
        return outputs

    def _measure(self, name: str, output: torch.Tensor) -> Array:
        """The lower bound, estimate and upper bound in nats, of I(Z;X) and then of I(Z;Y)."""
        if not output.isfinite().all():
            raise FewbitsError(f"the layer {name!r} gave NaN or infinite values")
        means = output.double() / self._noise
        means -= means.mean(0)
        noise = torch.empty_like(means).normal_(generator=torch.Generator().manual_seed(self._seed))
        blocks = (slice(at, at + _BLOCK) for at in range(0, len(means), _BLOCK))
        nats = sum(self._surprises(means, noise, block) for block in blocks)
        about_x, given_y = np.divide(nats, len(means))
        # I(Z;Y) = I(Z;X) − I(Z;X|Y), so each of its bounds pairs opposite ones.
        about_y = [about_x[0] - given_y[2], about_x[1] - given_y[1], about_x[2] - given_y[0]]
        values = np.array([about_x, np.minimum(about_y, self._ceiling)]).clip(0)
        values[:, 1] = values[:, 1].clip(values[:, 0], values[:, 2])
        return values

    def _surprises(self, means: torch.Tensor, noise: torch.Tensor, rows: slice) -> Array:
        """The sum over `rows` of −ln their mean overlap: with all rows, and within their class."""
        halved = torch.cdist(means[rows], means).square_().div_(2)
        halved.diagonal(rows.start).zero_()
        along = noise[rows] @ means.T
        ratio = halved + along.diagonal(rows.start)[:, None] - along
        # The exponents of Bhattacharyya's coefficient, of a likelihood ratio, and of KL divergence.
        exponents = torch.stack([halved / 4, ratio, halved]).float()
        # A row's own overlap is 1, and nothing is far above it, so these sums are safe.
        overlaps = exponents.neg_().clamp_(min=-80).exp_()
        same = (self._labels[rows, None] == self._labels).float()
        shares = torch.stack([overlaps.mean(-1), (overlaps * same).sum(-1) / same.sum(-1)])
        return -shares.double().log().sum(-1).numpy()
