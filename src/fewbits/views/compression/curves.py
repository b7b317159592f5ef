"""A learning curve's page."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fewbits.compression.curves import LearningCurve
from fewbits.views.pages import Chart, Page, describe

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@describe.register
def _page(curve: LearningCurve) -> Page:
    size = int(curve.edges[-1])

    def draw(ax: Axes) -> None:
        area = f"area: {curve.bits / 8:,.0f} bytes"
        ax.stairs(curve.bits_per_byte, curve.edges, fill=True, color="C0", alpha=0.2, label=area)
        ax.stairs(curve.bits_per_byte, curve.edges, baseline=None, color="C0")
        ax.set(xlim=(0, size), xlabel="bytes read", ylabel="bits a byte")
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.legend()

    return Page(
        "Learning curve",
        [Chart(f"The loss of {curve.model} as it reads", draw)],
        f"{size:,} bytes take {curve.bits:,.0f} bits, {curve.bits / size:.3f} a byte.",
    )
