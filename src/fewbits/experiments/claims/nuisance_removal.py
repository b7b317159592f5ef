"""As β grows, a learned encoder drops a nuisance and keeps the signal.

X is (S, N) under a random rotation, with S ~ N(0, 1) and N ~ N(0, 1.5²), and the label is the sign
of S. A classifier with a two-dimensional code learns from 2,000 rows at each β. Draws of Z on 2,000
new rows give the multiple correlations, and Cohen's d along the best axis between the classes.
Accuracy is that of `predict`, which reads the mean of Z; beside it is that of one draw.
"""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fewbits.core.types import Array
from fewbits.core.verdicts import compare, judge
from fewbits.experiments.design import Check, Findings, Setting
from fewbits.views.pages import Block, Chart, Grid

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BETAS = (1e-5, 1e-3, 0.02, 0.2)
_ROWS = 2000
_MEASURES = (
    "correlation with S",
    "correlation with N",
    "accuracy",
    "of a draw",
    "Cohen's d",
    "rate, bits",
)


class _Fit(NamedTuple):
    measures: Array
    codes: Array
    along_axis: Array
    positive: Array


def _correlation(codes: Array, variable: Array) -> float:
    centred = codes - codes.mean(0)
    return float((centred @ np.linalg.lstsq(centred, variable)[0]).std() / variable.std())


def _fit(seed: int, beta: float, epochs: int, shuffled: bool = False) -> _Fit:
    from fewbits.bottleneck.models import BottleneckClassifier

    rng = np.random.default_rng(seed)
    sources = rng.normal(size=(2 * _ROWS, 2)) * [1, 1.5]
    angle = rng.uniform(0, 2 * np.pi)
    x = sources @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    y = sources[:, 0] > 0
    model = BottleneckClassifier(
        beta, size=2, hidden=(16,), epochs=epochs, batch_size=250, holdout=0, rng=seed
    )
    model.fit(x[_ROWS:], rng.permutation(y[_ROWS:]) if shuffled else y[_ROWS:])
    x, y, sources = x[:_ROWS], y[:_ROWS], sources[:_ROWS]
    codes, scored = model.encode(x, rng=seed), model.evaluate(x, y)
    within = np.average([np.cov(codes[side].T) for side in (y, ~y)], 0, [y.sum(), (~y).sum()])
    apart = codes[y].mean(0) - codes[~y].mean(0)
    axis = np.linalg.solve(within, apart)
    cohens_d = np.sqrt(apart @ axis)
    correlations = [_correlation(codes, source) for source in sources.T]
    along_axis = (codes - codes.mean(0)) @ axis / cohens_d
    accuracies = scored.score, np.mean((along_axis > 0) == y)
    return _Fit(np.array([*correlations, *accuracies, cohens_d, scored.rate]), codes, along_axis, y)


def _run(epochs: int, seed: int) -> list[_Fit]:
    """A fit at each β, and then the control."""
    return [*(_fit(seed, beta, epochs) for beta in _BETAS), _fit(seed, _BETAS[-1], epochs, True)]


def _draw_code(fit: _Fit, histogram: bool, ax: Axes) -> None:
    edges = np.histogram_bin_edges(fit.along_axis, 50).tolist()
    for side, label in ((~fit.positive, "S < 0"), (fit.positive, "S > 0")):
        if histogram:
            ax.hist(fit.along_axis[side], edges, alpha=0.6, label=label)
            ax.set(xlabel="Z along the best axis, in within-class deviations", ylabel="rows")
        else:
            ax.plot(*fit.codes[side][:300].T, ".", alpha=0.6, label=label)
            ax.set(xlabel="Z₁", ylabel="Z₂")
    ax.legend()


def run(setting: Setting) -> Findings:
    task = functools.partial(_run, 10 if setting.quick else 50)
    seeds = setting.seeds(10, 2)
    runs = setting.map(task, seeds)
    measures = np.array([[fit.measures for fit in fits] for fits in runs])
    signal, nuisance, accuracy = measures.T[:3]
    last = len(_BETAS) - 1
    at_last = f"at β = {_BETAS[last]:g}"
    checks = [
        Check(
            f"the fall in Z's correlation with N from β = {_BETAS[0]:g} to {_BETAS[last]:g}",
            compare(nuisance[0], nuisance[last], margin=0.1),
        ),
        Check(f"Z's correlation with N {at_last}", judge(nuisance[last], below=0.1)),
        Check(f"Z's correlation with S {at_last}", judge(signal[last], above=0.6)),
        Check(f"accuracy {at_last}", judge(accuracy[last], above=0.95)),
        Check(
            f"Z's correlation with S {at_last}, after training on shuffled labels",
            judge(signal[-1], below=0.1),
            control=True,
        ),
    ]
    means = measures.mean(0)[:-1]

    def draw_means(ax: Axes) -> None:
        ax.semilogx(_BETAS, means[:, :3], "o-", label=_MEASURES[:3])
        ax.set(xlabel="β", ylim=(0, 1.05))
        ax.legend()

    rows = [
        (f"{beta:g}", *(f"{v:.3f}" for v in row)) for beta, row in zip(_BETAS, means, strict=True)
    ]
    blocks: list[Block] = [
        Grid("Means over the runs", ("β", *_MEASURES), rows, text_columns=0),
        Chart("What Z keeps as β grows", draw_means),
    ]
    for histogram, title in ((False, "The first run's code"), (True, "Its classes")):
        for index in (0, last):
            draw = functools.partial(_draw_code, runs[0][index], histogram)
            blocks.append(Chart(f"{title} at β = {_BETAS[index]:g}", draw, (7.5, 3)))
    return Findings(checks, blocks)
