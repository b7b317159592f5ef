"""The variational bottleneck layer (Alemi et al. 2017)."""

from typing import Any

from fewbits.bottleneck.pytorch import torch
from fewbits.core.errors import FewbitsError, whole_number

_LEAST_SCALE = 1e-6


class BottleneckLayer(torch.nn.Module):
    """Maps its input to a Gaussian code Z of `size` dimensions, and records what that costs.

    Add `beta * layer.rate` to a loss that is in nats. In training mode the output is a draw of Z,
    and in evaluation mode its mean.
    """

    def __init__(self, in_features: int, size: int) -> None:
        super().__init__()
        self.linear = torch.nn.Linear(
            whole_number("in_features", in_features, 1), 2 * whole_number("size", size, 1)
        )
        self.rates: torch.Tensor | None = None

    @property
    def rate(self) -> torch.Tensor:
        """The last batch's mean KL(q(z|x) ‖ N(0, I)) in nats: an upper bound on I(Z;X)."""
        if self.rates is None:
            raise FewbitsError("the layer has no rate until it has seen a batch")
        return self.rates.mean()

    def forward(
        self,
        inputs: torch.Tensor,
        *,
        sample: bool | None = None,
        generator: torch.Generator | None = None,
    ) -> torch.Tensor:
        """Encode the last axis of `inputs`. `sample` overrides the mode."""
        mean, spread = self.linear(inputs).chunk(2, dim=-1)
        scale = torch.nn.functional.softplus(spread) + _LEAST_SCALE
        divergence = (mean.square() + scale.square() - 1) / 2 - scale.log()
        # A sample pays for its whole code: every position of a sequence or image.
        self.rates = divergence.flatten(1).sum(1) if divergence.ndim > 1 else divergence.sum()
        if not (self.training if sample is None else sample):
            return torch.as_tensor(mean)
        noise = torch.empty_like(mean).normal_(generator=generator)
        return torch.addcmul(mean, scale, noise)

    def __getstate__(self) -> dict[str, Any]:
        # A tensor in the middle of a graph cannot be copied.
        return {**self.__dict__, "rates": None}
