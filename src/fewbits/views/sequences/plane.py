"""The complexity-entropy plane."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from fewbits.sequences.plane import Plane
from fewbits.views.pages import Chart, Grid, Page, chart_label, describe

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NAMED = 16


@describe.register
def _page(plane: Plane) -> Page:
    bins = zip(plane.bin_entropies, plane.bin_medians, strict=True)
    rows = [(f"{entropy:.3f}", f"{median:.4g}") for entropy, median in bins]
    table = Grid("Binned medians", (plane.entropy_measure, plane.complexity_measure), rows, 0)
    peak = f"The median complexity peaks at an entropy of {plane.peak:.3f}."
    return Page("Complexity and entropy", [plane_chart(plane), table], peak if rows else "")


def plane_chart(plane: Plane, title: str = "The complexity-entropy plane") -> Chart:
    """The points, their binned medians and the peak."""
    return Chart(title, partial(_draw, plane), (7.5, 4.5))


def _draw(plane: Plane, ax: Axes) -> None:
    ax.scatter(plane.entropies, plane.complexities, s=18, alpha=0.7)
    if len(plane.names) <= _MOST_NAMED:
        for name, x, y in zip(plane.names, plane.entropies, plane.complexities, strict=True):
            ax.annotate(
                chart_label(name, 24), (x, y), (4, 4), textcoords="offset points", fontsize=8
            )
    ax.plot(plane.bin_entropies, plane.bin_medians, color="C1", label="binned median")
    ax.axvline(plane.peak, color="C1", linestyle=":", label="peak")
    ax.set(xlabel=plane.entropy_measure, ylabel=plane.complexity_measure)
    ax.margins(0.1)
    ax.legend()
