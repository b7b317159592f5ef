"""A β-VAE trades rate for distortion: each step up in β lowers the first and raises the second.

Each run fits a β-VAE at several β to scikit-learn's digits, in black and white, and measures it on
a held-out fifth of them. Rate plus distortion bounds the bits that an image costs. At the highest β
the code should be empty, which leaves the cost of coding each pixel on its own.
"""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

import numpy as np

from fewbits.core.errors import require
from fewbits.core.types import Array
from fewbits.core.verdicts import compare, judge
from fewbits.experiments.design import Check, Findings, Setting
from fewbits.views.pages import Chart, Grid

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BETAS = (0.1, 0.4, 1, 2, 10)


def _run(images: Array, epochs: int, seed: int) -> tuple[Array, float]:
    """The rate and distortion at each β, and the bits an image of independent pixels."""
    from fewbits.bottleneck.models import BetaVAE

    test, train = np.split(np.random.default_rng(seed).permutation(images), [len(images) // 5])
    model = BetaVAE(hidden=(64,), likelihood="bernoulli", epochs=epochs, holdout=0, rng=seed)
    fits = [model.set_params(beta=beta).fit(train).evaluate(test) for beta in _BETAS]
    ink = (train.sum(0) + 0.5) / (len(train) + 1)
    independent = -np.log2(np.where(test, ink, 1 - ink)).sum(1).mean()
    return np.array([(fit.rate, fit.distortion) for fit in fits]), independent


def run(setting: Setting) -> Findings:
    images = require("sklearn.datasets", "experiments").load_digits().data > 7
    task = functools.partial(_run, images, 4 if setting.quick else 30)
    seeds = setting.seeds(5, 2)
    runs = setting.map(task, seeds)
    rates, distortions = np.array([points for points, _ in runs]).T
    independent = np.array([bits for _, bits in runs])
    checks = [
        Check("the least fall in rate, bits", judge(-np.diff(rates, axis=0).max(0), above=0)),
        Check(
            "the least rise in distortion, bits",
            judge(np.diff(distortions, axis=0).min(0), above=0),
        ),
        Check(
            f"distortion at β = {_BETAS[-1]} minus the bits of independent pixels",
            compare(distortions[-1], independent, claim="equal", margin=1),
            control=True,
        ),
    ]
    means = list(zip(_BETAS, rates.mean(1), distortions.mean(1), strict=True))

    def draw(ax: Axes) -> None:
        ax.plot(rates.mean(1), distortions.mean(1), "o-", label="β-VAE")
        shortest = (rates + distortions).mean(1).min()
        label = f"the shortest code: {shortest:.1f} bits an image"
        ax.plot([0, shortest], [shortest, 0], "--", color="C6", linewidth=1, label=label)
        for beta, *point in means:
            ax.annotate(f"β = {beta:g}", tuple(point), (6, 4), textcoords="offset points", size=8)
        ax.set(xlabel="rate, bits", ylabel="distortion, bits", ylim=(0, None))
        ax.legend()

    rows = [(f"{beta:g}", f"{r:.2f}", f"{d:.2f}", f"{r + d:.2f}") for beta, r, d in means]
    table = Grid("Mean bits an image", ("β", "rate", "distortion", "sum"), rows, text_columns=0)
    return Findings(checks, [table, Chart("Rate against distortion", draw)])
