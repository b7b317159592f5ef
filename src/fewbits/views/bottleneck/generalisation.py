"""The page of the generalisation curves."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from fewbits.bottleneck.generalisation import (
    GapCurves,
    conjectured_gap,
    vc_style_gap,
    xu_raginsky_bound,
)
from fewbits.views.pages import Block, Chart, Grid, Page, describe

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _gaps(curves: GapCurves, bits: Any, n: Any) -> dict[str, Any]:
    delta = curves.delta
    return {
        "conjecture, product form": conjectured_gap(bits, n, delta=delta),
        "conjecture, additive form": conjectured_gap(bits, n, delta=delta, form="additive"),
        f"VC-style, d = {curves.dimension:g}": vc_style_gap(curves.dimension, n),
        "Xu-Raginsky (proven), if I is I(S;W)": xu_raginsky_bound(bits, n),
    }


def draw_gaps(ax: Axes, curves: GapCurves, bits: Any, n: Any) -> None:
    """Each curve against whichever of `bits` and `n` is an array. A gap above 1 says nothing."""
    xs = bits if np.ndim(bits) else n
    styles = ("--", "--", ":", "-")
    for (label, gap), style in zip(_gaps(curves, bits, n).items(), styles, strict=True):
        ax.plot(xs, np.broadcast_to(np.minimum(gap, 10), xs.shape), style, label=label)
    ax.set(yscale="log", ylabel="test error − training error", ylim=(None, 1))
    if np.ndim(bits):
        ax.set(xlabel="I, bits")
    else:
        ax.set(xlabel="n, training samples", xscale="log")
    ax.legend(fontsize="small")


@describe.register
def _page(curves: GapCurves) -> Page:
    bits, n = curves.information, curves.n
    informations = np.linspace(0.1, max(12, 1.2 * bits), 120)
    sizes = np.geomspace(max(n / 100, 1), n * 100, 120)
    rows = [(name, f"{gap:.6g}") for name, gap in _gaps(curves, bits, n).items()]
    blocks: list[Block] = [
        Grid(
            f"At I = {bits:g} bits, n = {n:,.0f} and δ = {curves.delta:g}", ("curve", "gap"), rows
        ),
        Chart(f"Against I, at n = {n:,.0f}", lambda ax: draw_gaps(ax, curves, informations, n)),
        Chart(f"Against n, at I = {bits:g} bits", lambda ax: draw_gaps(ax, curves, bits, sizes)),
    ]
    conclusion = (
        "The 2^I forms are conjectures about I(Z;X). Only Xu and Raginsky's bound is proven, and "
        "it is about I(S;W), between the training set and the weights."
    )
    return Page("Generalisation curves", blocks, conclusion)
