"""The page of a distance matrix and its tree."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from fewbits.compression.distances import Distances
from fewbits.views.pages import Chart, Grid, Page, chart_label, describe

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _tree(found: Distances) -> list[tuple[str]]:
    """The dendrogram as lines of text, with the distance at each fork."""
    branches = [[name] for name in found.names]
    for first, second, height, _ in found.merges:
        upper, lower = branches[int(first)], branches[int(second)]
        lines = [f"{height:.3f}", f"├─ {upper[0]}", *(f"│  {line}" for line in upper[1:])]
        branches.append([*lines, f"└─ {lower[0]}", *(f"   {line}" for line in lower[1:])])
    return [(line,) for line in branches[-1]]


@describe.register
def _page(found: Distances) -> Page:
    count, labels = len(found.names), [chart_label(name) for name in found.names]

    def draw_tree(ax: Axes) -> None:
        from scipy.cluster.hierarchy import dendrogram

        style = {"orientation": "right", "leaf_font_size": 10, "link_color_func": lambda _: "C0"}
        dendrogram(found.merges, labels=labels, ax=ax, **style)
        ax.set_xlabel("compression distance")
        ax.invert_yaxis()

    def draw_matrix(ax: Axes) -> None:
        image = ax.imshow(found.matrix, vmin=0, vmax=1, cmap="Blues_r")
        ax.set_yticks(range(count), [f"{label}  {n}" for n, label in enumerate(labels, 1)])
        ax.set_xticks(range(count), map(str, range(1, count + 1)))
        ax.figure.colorbar(image, label="compression distance")

    header = ("", "name", "bits", *map(str, range(1, count + 1)))
    rows = [
        (str(n), name, f"{bits:,.0f}", *(f"{value:.3f}" for value in row))
        for n, (name, bits, row) in enumerate(
            zip(found.names, found.bits, found.matrix, strict=True), 1
        )
    ]
    a, b = np.array(found.names)[found.merges[0, :2].astype(int)]
    return Page(
        "Compression distance",
        [
            Grid("", header, rows, text_columns=2),
            Grid("", ("tree, by average linkage",), _tree(found)),
            Chart("What is most alike", draw_tree, (7.5, 1.5 + 0.28 * count)),
            Chart("The distance between each two", draw_matrix, (7.5, 2.5 + 0.2 * count)),
        ],
        f"The nearest two are {a} and {b}, at {found.merges[0, 2]:.3f}. Unrelated data is near 1.",
    )
