"""The drawn tree, and surprise along a sequence."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from fewbits.core.text import counted
from fewbits.core.types import Array
from fewbits.sequences.trees import ContextTree, Leaf
from fewbits.views.pages import Block, Chart, Grid, Page, chart_label, describe
from fewbits.views.sequences.labels import spell, spell_context

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LEAVES = 48
_WINDOWS = 300


@describe.register
def _page(tree: ContextTree) -> Page:
    rows = [
        (
            str(rank),
            f"{len(each.leaves):,}",
            str(len(each.leaves[-1])),
            f"{each.posterior:.3g}",
        )
        for rank, each in enumerate(tree.top(3), 1)
    ]
    leaves = tree.leaves[:_MOST_LEAVES]
    blocks: list[Block] = [
        tree_chart({leaf: spell_context(leaf) for leaf in leaves}, len(tree.leaves)),
        Grid("The most probable trees", ("rank", "leaves", "depth", "posterior"), rows),
        surprise_chart(tree.surprise),
    ]
    best = f"{counted(len(tree.leaves), 'context')} up to depth {tree.map_depth}"
    return Page("Context tree", blocks, f"{tree.bits:,.1f} bits; the best tree has {best}.")


def tree_chart(captions: dict[Leaf, str], leaves: int) -> Chart:
    """A tree drawn from its root at the left, one step into the past a level."""
    part = f": {len(captions)} of its {leaves:,} leaves" if len(captions) < leaves else ""
    size = (7.5, 1.0 + 0.2 * max(len(captions), 4))
    return Chart(f"The most probable context tree{part}", partial(_draw_tree, captions), size)


def surprise_chart(surprise: Callable[[], Array]) -> Chart:
    """Bits a symbol along the data."""
    return Chart("Surprise along the data", partial(_draw_surprise, surprise))


def _draw_tree(captions: dict[Leaf, str], ax: Axes) -> None:
    leaves = sorted(captions, key=lambda leaf: [str(label) for label in leaf[::-1]])
    depth = max(map(len, leaves))
    rows = {leaf: row for row, leaf in enumerate(leaves)}

    def branch(group: Sequence[Leaf], level: int) -> float:
        if len(group[0]) == level:
            row = rows[group[0]]
            ax.plot([level, depth + 0.1], [row, row], ":", color="#bbbbbb", linewidth=0.8, zorder=0)
            ax.text(depth + 0.15, row, chart_label(captions[group[0]], 70), va="center", fontsize=8)
            return row
        children: dict[Hashable, list[Leaf]] = {}
        for leaf in group:
            children.setdefault(leaf[-1 - level], []).append(leaf)
        heights = {label: branch(below, level + 1) for label, below in children.items()}
        middle = (min(heights.values()) + max(heights.values())) / 2
        for label, height in heights.items():
            ax.plot([level, level, level + 1], [middle, height, height], color="C0", linewidth=1)
            box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
            name = chart_label(spell(label), max(36 // depth, 2))
            ax.text(level + 0.5, height, name, ha="center", va="center", fontsize=8, bbox=box)
        return middle

    ax.plot(0, branch(leaves, 0), "o", color="C0")
    ax.set(xlim=(-0.1, 2.2 * depth + 0.5), ylim=(len(leaves) - 0.3, -0.7), yticks=[])
    ax.set_xticks(range(0, depth + 1, 1 + depth // 12))
    ax.set_xlabel("symbols back", loc="left")
    ax.spines[:].set_visible(False)


def _draw_surprise(surprise: Callable[[], Array], ax: Axes) -> None:
    bits = surprise()
    window = -(-len(bits) // _WINDOWS)
    edges = np.linspace(0, len(bits), len(bits) // window + 1).astype(int)
    means = np.add.reduceat(bits, edges[:-1]) / np.diff(edges)
    ax.stairs(
        means, edges, baseline=None, label=f"mean of about {window:,}" if window > 1 else "each"
    )
    ax.axhline(bits.mean(), color="C1", linestyle="--", label="overall")
    ax.set(xlabel="symbol", ylabel="bits a symbol")
    ax.margins(y=0.18)
    ax.legend(ncols=2, loc="upper right")
