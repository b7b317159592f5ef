"""The information plane, and the page of a curve."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from fewbits.bottleneck.plane import Curve
from fewbits.core.types import Array
from fewbits.views.pages import Block, Chart, Grid, Page, describe

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PLANE = "The information plane"
# Beyond this, an axis of information turns logarithmic.
WIDE_BITS = 30

_ROWS = 12
# As shares of the axes: a tangent's half length, and the least distance between two labels.
_TANGENT, _LABEL_GAP = 0.09, 0.13


def outline(curve: Curve) -> tuple[Array, Array]:
    """The frontier as a line from the origin."""
    dense = curve._dense or curve
    order = np.argsort(-dense.betas)
    return np.append(0, dense.complexity[order]), np.append(0, dense.relevance[order])


def label_plane(ax: Axes, unit: str) -> None:
    """Name the plane's axes."""
    ax.set(xlabel=f"I(Z;X), {unit}", ylabel=f"I(Z;Y), {unit}")


def draw_limits(
    ax: Axes, ceiling: float, right: float, unit: str, curve: Curve | None = None
) -> None:
    """The ceiling, the frontier if it is known, and the region that they rule out."""
    right, top = 1.08 * (right or 1), 1.18 * (ceiling or 1)
    xs = np.linspace(0, right, 400)
    reach = np.minimum(xs, ceiling)
    if curve:
        # Between solved points, all that is known is that nothing lies above their tangents.
        dense = curve._dense or curve
        tangents = dense.relevance + dense.betas * (xs[:, None] - dense.complexity)
        reach = np.minimum(reach, tangents.min(1))
        ax.plot(*outline(curve), color="C0", label="frontier")
    ax.fill_between(xs, reach, top, color="0.5", alpha=0.18, linewidth=0, label="unreachable")
    ax.axhline(ceiling, color="C6", linestyle="--", linewidth=1, label=f"I(X;Y) = {ceiling:.3g}")
    ax.set(xlim=(0, right), ylim=(0, top))
    label_plane(ax, unit)


def draw_plane(ax: Axes, curve: Curve) -> None:
    """The frontier, with each operating point and its tangent of slope β."""
    draw_limits(ax, curve.ceiling, outline(curve)[0][-1], curve.unit, curve)
    size = np.array([ax.get_xlim()[1], ax.get_ylim()[1]])
    crowded = len(curve.betas) > _ROWS
    points = np.column_stack([curve.complexity, curve.relevance])
    labelled = np.full(2, np.inf)
    for rank, index in enumerate(np.argsort(curve.betas)):
        beta, point = curve.betas[index], points[index]
        half = np.array([1, beta]) * _TANGENT / np.hypot(*(np.array([1, beta]) / size))
        named = np.hypot(*((point - labelled) / size)) > _LABEL_GAP
        ax.plot(
            *np.transpose([point - half, point + half]),
            color="C1",
            linewidth=1,
            alpha=0.25 if crowded and not named else 1,
            label=None if rank else "tangent of slope β",
        )
        if named:
            labelled = point
            ax.plot(*point, "o", color="C1", markersize=5, zorder=4, clip_on=False)
            leftmost = point[0] < 0.03 * size[0]
            offset = (9, 3) if leftmost else (2, -13)
            ax.annotate(f"β = {beta:.2g}", point, offset, textcoords="offset points", size=8)
    ax.plot(*points.T, "o", color="C0", markersize=3 if crowded else 5, zorder=3)
    ax.legend(loc="lower right")


def against(name: str, values: Array, lines: dict[str, Array], unit: str) -> Chart:
    """Informations against a setting such as β, on a logarithmic axis."""

    def draw(ax: Axes) -> None:
        order = np.argsort(values)
        for label, line in lines.items():
            ax.plot(values[order], line[order], "o-", markersize=3, label=label)
        if values.all():
            ax.set_xscale("log")
        else:
            ax.set_xscale("symlog", linthresh=values[values > 0].min(initial=1))
        ax.xaxis.set_major_formatter("{x:g}")
        narrow = bool(values.max() < 100 * values.min())
        ax.xaxis.set_minor_formatter(lambda x, _: f"{x:g}" * (narrow and f"{x:.0e}"[0] in "25"))
        if max(line.max() for line in lines.values()) > WIDE_BITS:
            ax.set_yscale("symlog", linthresh=1)
        ax.set(xlabel=name, ylabel=unit, ylim=(0, None))
        ax.legend()

    return Chart(f"Both informations against {name}", draw)


def both_informations(
    name: str, values: Array, complexity: Array, relevance: Array, unit: str
) -> list[Block]:
    """A table of at most a dozen evenly spaced points, and a chart of them all."""
    shown = np.unique(np.linspace(0, len(values) - 1, _ROWS).round().astype(int))
    rows = [(f"{values[i]:.3g}", f"{complexity[i]:.4f}", f"{relevance[i]:.4f}") for i in shown]
    title = f"{len(shown)} of {len(values):,} points" if len(shown) < len(values) else ""
    return [
        Grid(title, (name, f"I(Z;X), {unit}", f"I(Z;Y), {unit}"), rows, text_columns=0),
        against(name, values, {"I(Z;X)": complexity, "I(Z;Y)": relevance}, unit),
    ]


@describe.register
def curve_page(curve: Curve) -> Page:
    blocks = [
        Chart(PLANE, lambda ax: draw_plane(ax, curve)),
        *both_informations("β", curve.betas, curve.complexity, curve.relevance, curve.unit),
    ]
    conclusion = f"X holds {curve.ceiling:.4g} {curve.unit} about Y."
    return Page(f"{curve.method.capitalize()} bottleneck curve", blocks, conclusion)
