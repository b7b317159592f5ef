"""The encoder and decoder around a bottleneck layer, their training and their evaluation."""

import copy
import itertools
import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from fewbits.bottleneck.layer import BottleneckLayer
from fewbits.bottleneck.pytorch import torch
from fewbits.core.errors import FewbitsError
from fewbits.core.parallel import checkpoint
from fewbits.core.types import Progress

# "gaussian" has unit variance, and "correlated" learns its covariance.
Likelihood = Literal["categorical", "bernoulli", "gaussian", "correlated"]

# Rows that are told apart from each other for the lower bound, which cannot pass their logarithm.
CONTRAST_ROWS = 512
# Small sets are encoded several times over, up to this many draws in all.
_DRAWS = 4096

# With no `epochs`: the steps and the fewest passes to take, and the rows that judge each pass.
_STEPS, _LEAST_EPOCHS = 1000, 10
_JUDGING_SHARE, _FEWEST_JUDGES, _MOST_JUDGES = 0.15, 5, 4096


class Network(torch.nn.Module):
    """Inputs → hidden layers → bottleneck → hidden layers → the distribution of the target."""

    def __init__(
        self,
        encoder_widths: Sequence[int],
        decoder_widths: Sequence[int],
        likelihood: Likelihood,
        generator: torch.Generator,
    ) -> None:
        super().__init__()
        self.likelihood = likelihood
        # Built empty and filled from `generator`, which leaves the user's random stream alone.
        with torch.device("meta"):
            self.encoder = torch.nn.Sequential(*_hidden(encoder_widths))
            self.bottleneck = BottleneckLayer(encoder_widths[-1], decoder_widths[0])
            last = torch.nn.Linear(decoder_widths[-2], decoder_widths[-1])
            self.decoder = torch.nn.Sequential(*_hidden(decoder_widths[:-1]), last)
        for module in self.modules():
            if isinstance(module, torch.nn.Linear):
                reach = module.in_features**-0.5
                for name, shell in list(module.named_parameters()):
                    values = torch.empty(shell.shape, dtype=torch.float32, device=generator.device)
                    values.uniform_(-reach, reach, generator=generator)
                    setattr(module, name, torch.nn.Parameter(values))
        if likelihood == "correlated":
            self.spread = torch.nn.Parameter(last.weight.new_zeros(2 * [last.out_features]))

    def encode(self, inputs: torch.Tensor, noise: torch.Generator | None) -> torch.Tensor:
        """A draw of Z, or its mean if there is no `noise`."""
        features = self.encoder(inputs)
        return self.bottleneck.forward(features, sample=noise is not None, generator=noise)

    def log_likelihood(self, outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """ln q(y|z) from the decoder's outputs. Classes are one-hot."""
        if self.likelihood == "categorical":
            return (outputs.log_softmax(-1) * targets).sum(-1)
        if self.likelihood == "bernoulli":
            return (outputs * targets).sum(-1) - torch.nn.functional.softplus(outputs).sum(-1)
        errors, volume = self._whitened(outputs - targets)
        return volume - (errors.square() + math.log(2 * math.pi)).sum(-1) / 2

    def contrasts(self, outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """ln q(yᵢ|zⱼ) for all i and j, less a term that is the same for all."""
        if self.likelihood == "categorical":
            return targets @ outputs.log_softmax(-1).T
        if self.likelihood == "bernoulli":
            return targets @ outputs.T - torch.nn.functional.softplus(outputs).sum(-1)
        sides = self._whitened(targets)[0], self._whitened(outputs)[0]
        # The quick way to distances loses digits, which matters if the errors are small.
        exactly = "donot_use_mm_for_euclid_dist"
        return torch.cdist(*sides, compute_mode=exactly).square() / -2

    def _whitened(self, values: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """`values` where the errors have unit covariance, and that map's log-determinant."""
        if self.likelihood == "gaussian":
            return values, values.new_zeros(())
        # The precision's Cholesky factor: the factor 3 lets it keep pace with the weights.
        log_scales = 3 * self.spread.diagonal()
        mixing = self.spread.tril(-1) + torch.diag(torch.ones_like(log_scales))
        return values @ mixing * log_scales.exp(), log_scales.sum()


def _hidden(widths: Sequence[int]) -> list[torch.nn.Module]:
    layers = (torch.nn.Linear(*pair) for pair in itertools.pairwise(widths))
    return [module for layer in layers for module in (layer, torch.nn.SiLU())]


class Schedule(NamedTuple):
    """How to train. With no `epochs`, a share of the rows picks the best one."""

    beta: float
    epochs: int | None
    batch_size: int
    learning_rate: float


def train(
    network: Network,
    inputs: torch.Tensor,
    targets: torch.Tensor,
    schedule: Schedule,
    generator: torch.Generator,
    progress: Progress | None,
) -> None:
    """Minimise distortion + β·rate with Adam, at a learning rate that decays as a cosine.

    The rows must come in random order.
    """

    def loss_on(rows: torch.Tensor | slice, noise: torch.Generator) -> torch.Tensor:
        outputs = network.decoder(network.encode(inputs[rows], noise))
        distortion = -network.log_likelihood(outputs, targets[rows]).mean()
        return distortion + schedule.beta * network.bottleneck.rate

    judges = 0 if schedule.epochs else min(int(len(inputs) * _JUDGING_SHARE), _MOST_JUDGES)
    batches = math.ceil((len(inputs) - judges) / schedule.batch_size)
    epochs = schedule.epochs or max(_LEAST_EPOCHS, _STEPS // batches)
    optimizer = torch.optim.Adam(network.parameters(), fused=inputs.device.type in ("cpu", "cuda"))
    best_loss, best_weights = math.inf, None
    for epoch in range(epochs):
        order = torch.randperm(len(inputs) - judges, generator=generator, device=inputs.device)
        for step, batch in enumerate((order + judges).tensor_split(batches), epoch * batches):
            decay = (1 + math.cos(math.pi * step / (epochs * batches))) / 2
            optimizer.param_groups[0]["lr"] = schedule.learning_rate * decay
            optimizer.zero_grad()
            with torch.enable_grad():
                loss = loss_on(batch, generator)
            torch.autograd.backward(loss)
            optimizer.step()
            checkpoint()
        if not loss.isfinite():
            raise FewbitsError("training diverged; lower learning_rate")
        if judges >= _FEWEST_JUDGES:
            # Every epoch is judged under the same noise.
            with torch.no_grad():
                judged = loss_on(
                    slice(judges), torch.Generator(inputs.device).manual_seed(0)
                ).item()
            if judged < best_loss:
                best_loss, best_weights = judged, copy.deepcopy(network.state_dict())
        if progress:
            progress(epoch + 1, epochs)
    if best_weights:
        network.load_state_dict(best_weights)


@torch.no_grad()
def measure(
    network: Network, inputs: torch.Tensor, targets: torch.Tensor, generator: torch.Generator
) -> torch.Tensor:
    """Each row's rate, relevance and distortion in nats, as three rows.

    Relevance is ln q(yᵢ|zᵢ) − ln meanⱼ q(yᵢ|zⱼ). Its expectation is at most I(Z;Y) for any decoder
    and any Y (Poole et al. 2019), where H(Y) − distortion would need the entropy of Y.
    """
    sums = inputs.new_zeros(3, len(inputs))
    draws = min(math.ceil(_DRAWS / len(inputs)), 16)
    for _ in range(draws):
        order = torch.randperm(len(inputs), generator=generator, device=inputs.device)
        for rows in order.tensor_split(math.ceil(len(inputs) / CONTRAST_ROWS)):
            outputs = network.decoder(network.encode(inputs[rows], generator))
            own = network.log_likelihood(outputs, targets[rows])
            pairs = network.contrasts(outputs, targets[rows])
            relevance = pairs.diagonal() - pairs.logsumexp(1) + math.log(len(rows))
            assert network.bottleneck.rates is not None
            sums[:, rows] += torch.stack([network.bottleneck.rates, relevance, -own])
            checkpoint()
    return sums / draws
