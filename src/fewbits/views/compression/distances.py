"""The page of a distance matrix and its tree."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from fewbits.compression.distances import Distances
from fewbits.views.pages import Block, Chart, Grid, Page, chart_label, describe

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Past these counts of items, a matrix is too wide to print, and names too many to draw.
_MOST_COLUMNS, _MOST_LABELS = 12, 100


@describe.register
def _page(found: Distances) -> Page:
    count = len(found.names)
    labels = [chart_label(name) for name in found.names]

    def draw_tree(ax: Axes) -> None:
        from scipy.cluster.hierarchy import dendrogram

        # A tree of copies alone has no height, which SciPy cannot scale an axis to.
        merges = np.maximum(found.merges, [0, 0, 1e-9, 0])
        style = {"orientation": "right", "leaf_font_size": 10, "link_color_func": lambda _: "C0"}
        dendrogram(merges, labels=labels, ax=ax, **style)
        ax.set(xlabel="compression distance", xlim=(0, 1.05 * max(merges[-1, 2], 0.01)))
        ax.invert_yaxis()

    def draw_matrix(ax: Axes) -> None:
        from scipy.cluster.hierarchy import leaves_list

        order = leaves_list(found.merges)
        ordered = found.matrix[np.ix_(order, order)]
        image = ax.imshow(ordered, vmin=0, vmax=1, cmap="Blues_r", aspect="auto")
        named = order if count <= _MOST_LABELS else order[:0]
        numbered = order if count <= 2 * _MOST_COLUMNS else order[:0]
        ax.set_yticks(range(len(named)), [f"{labels[item]}  {item + 1}" for item in named])
        ax.set_xticks(range(len(numbered)), [str(item + 1) for item in numbered])
        ax.figure.colorbar(image, label="compression distance")

    blocks: list[Block] = [_matrix(found) if count <= _MOST_COLUMNS else _neighbours(found)]
    if count <= _MOST_LABELS:
        blocks.append(Grid("", ("tree, by average linkage",), _tree(found)))
        blocks.append(Chart("What is most alike", draw_tree, (7.5, 1.5 + 0.28 * count)))
    height = 2.5 + 0.2 * count if count <= _MOST_LABELS else 6
    title = "The distance between each two, in the tree's order"
    blocks.append(Chart(title, draw_matrix, (max(7.5, height + 2), height)))
    a, b = (found.names[int(item)] for item in found.merges[0, :2])
    return Page(
        "Compression distance",
        blocks,
        f"The nearest two are {a} and {b}, at {found.merges[0, 2]:.3f}. Unrelated data is near 1.",
    )


def _item(found: Distances, item: int) -> tuple[str, str, str]:
    return str(item + 1), found.names[item], f"{found.bits[item]:,.0f}"


def _matrix(found: Distances) -> Grid:
    rows = [
        (*_item(found, item), *(f"{value:.3f}" for value in row))
        for item, row in enumerate(found.matrix)
    ]
    return Grid("", ("", "name", "bits", *(row[0] for row in rows)), rows, text_columns=2)


def _neighbours(found: Distances) -> Grid:
    others = found.matrix + np.diag(np.full(len(found.names), np.inf))
    rows = [
        (*_item(found, item), found.names[nearest], f"{others[item, nearest]:.3f}")
        for item, nearest in enumerate(others.argmin(axis=1))
    ]
    return Grid("", ("", "name", "bits", "nearest", "distance"), rows, text_columns=2)


def _tree(found: Distances) -> list[tuple[str]]:
    """The dendrogram as lines of text, with the distance at each fork."""
    branches = [[name] for name in found.names]
    for first, second, height, _ in found.merges:
        upper, lower = branches[int(first)], branches[int(second)]
        lines = [f"{height:.3f}", f"├─ {upper[0]}", *(f"│  {line}" for line in upper[1:])]
        branches.append([*lines, f"└─ {lower[0]}", *(f"   {line}" for line in lower[1:])])
    return [(line,) for line in branches[-1]]
