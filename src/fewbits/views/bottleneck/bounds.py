"""Pages of learned encoders."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from fewbits.bottleneck.bounds import Evaluation, Sweep, Trajectory
from fewbits.views.bottleneck.plane import PLANE, WIDE_BITS, against, label_plane
from fewbits.views.pages import Block, Chart, Grid, Page, chart_label, describe

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@describe.register
def _evaluation_page(point: Evaluation) -> Page:
    return _sweep_page(Sweep.of([point]))._replace(title="A learned bottleneck")


@describe.register
def _sweep_page(sweep: Sweep) -> Page:
    def draw_points(ax: Axes) -> None:
        order = np.argsort(sweep.betas)
        values = sweep.rate, sweep.relevance, sweep.relevance_error, sweep.rate_error
        x, y, upward, across = np.array(values)[:, order]
        ax.errorbar(x, y, upward, across, "o-", markersize=4)
        for rank, i in enumerate(order):
            place, offset = (sweep.rate[i], sweep.relevance[i]), (4, 7 if rank % 2 else -13)
            ax.annotate(
                f"β = {sweep.betas[i]:.2g}", place, offset, textcoords="offset points", size=8
            )
        ax.set(xlabel="rate ≥ I(Z;X), bits", ylabel="relevance ≤ I(Z;Y), bits")
        if sweep.rate.max() > WIDE_BITS:
            ax.set_xscale("symlog", linthresh=1)
        ax.margins(x=0.12)
        ax.set(xlim=(0, None), ylim=(0, 1.15 * sweep.relevance.max() or 1))

    rows = [
        (
            f"{beta:.3g}",
            f"{sweep.rate[i]:.3f} ± {sweep.rate_error[i]:.3f}",
            f"{sweep.relevance[i]:.3f} ± {sweep.relevance_error[i]:.3f}",
            f"{sweep.distortion[i]:.3f}",
            f"{sweep.score[i]:.3f}",
        )
        for i, beta in enumerate(sweep.betas)
    ]
    lines = {"rate ≥ I(Z;X)": sweep.rate, "relevance ≤ I(Z;Y)": sweep.relevance}
    blocks: list[Block] = [
        f"Bits a row, with standard errors, on {sweep.rows:,} held-out rows.",
        Grid("", ("β", "rate", "relevance", "distortion", "score"), rows, text_columns=0),
        Chart(PLANE, draw_points),
        against("β", sweep.betas, lines, "bits"),
    ]
    return Page("Learned bottlenecks", blocks)


@describe.register
def _trajectory_page(path: Trajectory) -> Page:
    def draw(ax: Axes) -> None:
        for layer, name in enumerate(path.layers):
            x, y, colour = path.complexity[:, layer], path.relevance[:, layer], f"C{layer}"
            ax.plot(x, y, ".-", color=colour, linewidth=1, label=chart_label(f"layer {name}"))
            across = np.abs(path.complexity_bounds[-1, layer] - x[-1])[:, None]
            upward = np.abs(path.relevance_bounds[-1, layer] - y[-1])[:, None]
            ax.errorbar(x[-1], y[-1], upward, across, "o", color=colour, elinewidth=0.6, capsize=2)
        ax.axhline(path.ceiling, color="C6", linestyle="--", linewidth=1, label="H(Y)")
        ax.axvline(np.log2(path.rows), color="C6", linestyle=":", linewidth=1, label="log₂ rows")
        ax.set(xlim=(0, None), ylim=(0, None))
        label_plane(ax, "bits")
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), ncols=1 + len(path.layers) // 14)

    rows = [
        (
            name,
            f"{path.complexity[-1, layer]:.3f}",
            "{:.3f} to {:.3f}".format(*path.complexity_bounds[-1, layer]),
            f"{path.relevance[-1, layer]:.3f}",
            "{:.3f} to {:.3f}".format(*path.relevance_bounds[-1, layer]),
        )
        for layer, name in enumerate(path.layers)
    ]
    blocks: list[Block] = [
        f"Z is a layer's output plus noise of standard deviation {path.noise:g}, on {path.rows:,} "
        "rows. Each path ends at a large dot, whose bars are the bounds.",
        Chart(PLANE, draw),
        Grid(
            f"Bits at step {path.steps[-1]:g}",
            ("layer", "I(Z;X)", "bounds", "I(Z;Y)", "bounds"),
            rows,
        ),
    ]
    return Page("Layers in the information plane", blocks)
