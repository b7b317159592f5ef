"""On real data, a lower rate goes with a smaller gap between test and training error.

Each run trains classifiers at several β on 300 of scikit-learn's 1,797 digits, and tests them on
the rest. The error is that of `predict`, and the loss is −log₂ q(y|z) on draws of Z. The curves
take the rate as I(Z;X). Xu and Raginsky's is drawn for its shape only: it needs I(S;W), which is
not measured.
"""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

import numpy as np

from fewbits.bottleneck.generalisation import conjectured_gap, generalisation_curves
from fewbits.core.errors import require
from fewbits.core.types import Array
from fewbits.core.verdicts import judge
from fewbits.experiments.design import Check, Findings, Setting, kendall_tau
from fewbits.views.bottleneck.generalisation import draw_gaps
from fewbits.views.pages import Chart, Grid

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BETAS = (1e-4, 1e-3, 0.01, 0.1, 0.3)
_TRAINING_ROWS = 300


def _run(x: Array, y: Array, epochs: int, seed: int) -> Array:
    """For each β: the rate, the error gap, the loss gap and the test error."""
    from fewbits.bottleneck.models import BottleneckClassifier

    train, test = np.split(np.random.default_rng(seed).permutation(len(x)), [_TRAINING_ROWS])
    rows = []
    for beta in _BETAS:
        model = BottleneckClassifier(beta, hidden=(64,), epochs=epochs, holdout=0, rng=seed)
        seen = model.fit(x[train], y[train]).evaluate(x[train], y[train])
        new = model.evaluate(x[test], y[test])
        rows.append(
            (new.rate, seen.score - new.score, new.distortion - seen.distortion, 1 - new.score)
        )
    return np.array(rows)


def run(setting: Setting) -> Findings:
    x, y = require("sklearn.datasets", "experiments").load_digits(return_X_y=True)
    task = functools.partial(_run, x, y, 15 if setting.quick else 100)
    seeds = setting.seeds(10, 2)
    runs = np.array(setting.map(task, seeds))
    rates, error_gaps, loss_gaps, _ = runs.T
    error_taus, loss_taus = (
        list(map(kendall_tau, rates.T, gaps.T)) for gaps in (error_gaps, loss_gaps)
    )
    checks = [
        Check("Kendall's τ of rate and error gap", judge(error_taus, above=0)),
        Check("Kendall's τ of rate and loss gap", judge(loss_taus, above=0)),
        Check(
            "the rate at the lowest β over that at the highest",
            judge(rates[0] / rates[-1], above=2),
            control=True,
        ),
    ]

    def draw(ax: Axes) -> None:
        ax.plot(rates.ravel(), error_gaps.ravel(), ".", color="C6", label="measured")
        bits = np.geomspace(1, 1.2 * rates.max(), 200)
        draw_gaps(ax, generalisation_curves(1, _TRAINING_ROWS), bits, _TRAINING_ROWS)
        ax.set(xscale="log", xlabel="rate, bits")
        ax.legend(fontsize="small", loc="upper left", bbox_to_anchor=(1, 1))

    header = ("β", "rate, bits", "error gap", "loss gap, bits", "test error", "additive conjecture")
    rows = [
        (f"{beta:g}", *(f"{value:.3g}" for value in (*row, conjecture)))
        for beta, row, conjecture in zip(
            _BETAS,
            runs.mean(0),
            conjectured_gap(rates.mean(1), _TRAINING_ROWS, form="additive"),
            strict=True,
        )
    ]
    table = Grid("Means over the runs", header, rows, text_columns=0)
    return Findings(checks, [table, Chart("Measured gaps beside the curves", draw)])
