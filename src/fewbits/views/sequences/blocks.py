"""The block-entropy curve."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from fewbits.sequences.blocks import EntropyCurve
from fewbits.views.pages import Chart, Grid, Page, describe

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NAMES = ("H(L)", "H(L)/L", "H(L) − H(L−1)")


@describe.register
def _page(curve: EntropyCurve) -> Page:
    columns = (
        curve.lengths,
        curve.undersampled,
        curve.entropies,
        curve.per_symbol,
        curve.differences,
    )
    rows = [
        (str(length), *(f"{value:.4f}" for value in values), "undersampled" if few else "")
        for length, few, *values in zip(*columns, strict=True)
    ]
    chart = Chart("Block entropies", partial(_draw, curve))
    return Page("Block entropies", [chart, Grid("", ("L", *_NAMES, ""), rows)])


def _draw(curve: EntropyCurve, ax: Axes) -> None:
    for name, values in zip(
        _NAMES, (curve.entropies, curve.per_symbol, curve.differences), strict=True
    ):
        ax.plot(curve.lengths, values, "o-", markersize=4, label=name)
    if curve.undersampled.any():
        first = curve.lengths[curve.undersampled.argmax()]
        ax.axvspan(first - 0.5, curve.lengths[-1] + 0.5, color="#eeeeee", label="undersampled")
    ax.set(xlabel="block length L", ylabel=curve.unit)
    ax.locator_params(axis="x", integer=True)
    ax.legend()
