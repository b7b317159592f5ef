"""An observed value beside its surrogates'."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fewbits.core.types import Array
from fewbits.views.pages import Chart

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def null_chart(observed: float, null: Array, measure: str) -> Chart:
    """A histogram of the null, with a line at the observed value."""

    def draw(ax: Axes) -> None:
        ax.hist(
            null,
            bins=60,
            range=(min(observed, null.min()), max(observed, null.max())),
            label="surrogates",
        )
        ax.axvline(observed, color="C1", label="observed")
        ax.set(xlabel=measure, ylabel="surrogates")
        ax.legend()

    return Chart("The data against their surrogates", draw)
