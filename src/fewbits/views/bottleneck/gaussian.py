"""Pages of Gaussian encoders."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from fewbits.bottleneck.gaussian import GaussianFit, NoisyEncoder
from fewbits.views.bottleneck.plane import (
    PLANE,
    against,
    both_informations,
    draw_limits,
    draw_plane,
    outline,
)
from fewbits.views.pages import Block, Chart, Grid, Page, describe

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DIRECTIONS_SHOWN = 20


@describe.register
def _fit_page(fit: GaussianFit) -> Page:
    whole = fit.curve()
    rows = [
        (str(number), f"{beta**0.5:.4f}", f"{beta:.4g}", "kept" if beta > fit.beta else "off")
        for number, beta in enumerate(fit.critical_betas[:_DIRECTIONS_SHOWN], 1)
    ]
    blocks: list[Block] = [
        Chart(PLANE, lambda ax: draw_plane(ax, fit.curve(fit.beta))),
        Grid("The strongest directions", ("direction", "correlation", "critical β", "state"), rows),
        against(
            "β", whole.betas, {"I(Z;X)": whole.complexity, "I(Z;Y)": whole.relevance}, fit.unit
        ),
    ]
    conclusion = (
        f"Z holds {fit.complexity:.4g} {fit.unit} about X, and {fit.relevance:.4g} of the "
        f"{fit.ceiling:.4g} that X holds about Y."
    )
    return Page(f"Gaussian bottleneck at β = {fit.beta:g}", blocks, conclusion)


@describe.register
def _noisy_page(encoder: NoisyEncoder) -> Page:
    sigmas, complexity, relevance = map(
        np.ravel, (encoder.sigma, encoder.complexity, encoder.relevance)
    )

    def draw(ax: Axes) -> None:
        right = max(complexity.max(), outline(encoder._curve)[0][-1])
        draw_limits(ax, encoder.ceiling, right, encoder.unit, encoder._curve)
        ax.plot(complexity, relevance, "o", color="C1", markersize=4, label="the noisy encoder")
        ax.legend(loc="lower right")

    blocks = both_informations("σ", sigmas, complexity, relevance, encoder.unit)
    return Page("A noisy encoder", [*blocks, Chart(PLANE, draw)])
