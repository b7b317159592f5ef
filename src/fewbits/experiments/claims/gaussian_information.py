"""On correlated Gaussians, estimates of mutual information match −½·log₂(1 − ρ²) within 0.03 bits.

Each run draws 5,000 rows at ρ = 0, 0.3, 0.7 and 0.95. The default estimate and plain KSG are both
judged. The control is ρ = 0, where there is nothing to find.
"""

from __future__ import annotations

import functools
import math
from typing import TYPE_CHECKING

import numpy as np

from fewbits.core.types import Array
from fewbits.core.verdicts import compare
from fewbits.experiments.design import Check, Findings, Setting
from fewbits.information.gaussian import gaussian_information
from fewbits.information.methods import Method
from fewbits.information.mutual import mutual_information
from fewbits.views.pages import Block, Chart, Grid

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CORRELATIONS = (0.0, 0.3, 0.7, 0.95)
_METHODS: tuple[Method, ...] = ("auto", "ksg")
_ROWS = 5000
_MARGIN = 0.03


def run(setting: Setting) -> Findings:
    """Estimate each correlation's information with every seed."""
    seeds = setting.seeds(100, 8)
    found = np.array(setting.map(_estimates, seeds))
    checks, rows = [], []
    for rho, by_method in zip(_CORRELATIONS, found.transpose(1, 2, 0), strict=True):
        truth = gaussian_information(rho)
        for method, values in zip(_METHODS, by_method, strict=True):
            comparison = compare(values, truth, claim="equal", margin=_MARGIN)
            checks.append(Check(f"{method} less the truth, ρ = {rho}", comparison, rho == 0))
        spreads = (f"{values.mean():.4f} ± {values.std():.4f}" for values in by_method)
        rows.append((f"{rho}", f"{truth:.4f}", *spreads))
    blocks: list[Block] = [
        Grid("Bits: mean and standard deviation", ("ρ", "truth", *_METHODS), rows),
        Chart("Estimates against the closed form", functools.partial(_draw_estimates, found)),
        Chart("Joint densities", functools.partial(_draw_densities, seeds[0]), (7.5, 2.4)),
    ]
    return Findings(checks, blocks)


def _sample(seed: int, rho: float) -> tuple[Array, Array]:
    x, noise = np.random.default_rng(seed).normal(size=(2, _ROWS))
    return x, rho * x + math.sqrt(1 - rho**2) * noise


def _estimates(seed: int) -> list[list[float]]:
    samples = (_sample(seed, rho) for rho in _CORRELATIONS)
    return [[mutual_information(x, y, method=method) for method in _METHODS] for x, y in samples]


def _draw_estimates(found: Array, ax: Axes) -> None:
    grid = np.linspace(0, 0.97, 200)
    ax.plot(grid, [gaussian_information(rho) for rho in grid], color="0.4", label="closed form")
    for method, values, marker in zip(_METHODS, found.transpose(2, 0, 1), "ox", strict=True):
        means, spreads = values.mean(axis=0), values.std(axis=0)
        ax.errorbar(_CORRELATIONS, means, spreads, fmt=marker, label=method)
    ax.set(xlabel="ρ", ylabel="bits")
    ax.legend()


def _draw_densities(seed: int, ax: Axes) -> None:
    ax.set_axis_off()
    x, y = np.meshgrid(*[np.linspace(-3.5, 3.5, 141)] * 2)
    for index, rho in enumerate(_CORRELATIONS):
        panel = ax.inset_axes((index / 4 + 0.01, 0, 0.23, 0.88))
        panel.hexbin(*_sample(seed, rho), gridsize=30, extent=(-3.5, 3.5) * 2, cmap="Blues")
        # The true density's contours, at 1, 2 and 3 standard deviations.
        squared = (x * x - 2 * rho * x * y + y * y) / (1 - rho**2)
        panel.contour(x, y, squared, (1, 4, 9), colors="C1", linewidths=0.7)
        panel.set(title=f"ρ = {rho}", aspect="equal", xticks=(), yticks=())
