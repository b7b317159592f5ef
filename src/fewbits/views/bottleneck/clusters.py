"""The page of a hard clustering."""

from __future__ import annotations

import itertools
import math
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

from fewbits.bottleneck.clusters import Clusters
from fewbits.bottleneck.plane import Curve
from fewbits.core.text import counted
from fewbits.views.bottleneck.plane import PLANE, draw_limits, draw_plane
from fewbits.views.pages import Block, Chart, Grid, Page, describe

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MEMBERS_SHOWN = 50


def _members(group: Sequence[Hashable]) -> str:
    names = ["(missing)" if name is None else str(name) for name in group[:_MEMBERS_SHOWN]]
    more = len(group) - len(names)
    return ", ".join(names) + (f" and {more:,} more" if more else "")


def _with_ranges_joined(found: Clusters) -> Sequence[Sequence[Hashable]]:
    """The groups, with each run of neighbouring ranges written as one."""
    if "x" not in found.binned or found._places is None:
        return found.groups
    joined: list[list[Hashable]] = [[] for _ in found.groups]
    rising = [(found.labels[row], found.names[row]) for row in found._places.argsort()]
    for (label, _), run in itertools.groupby(rising, lambda each: (each[0], each[1] is None)):
        names = [name for _, name in run]
        ends = str(names[0]).split(" to ")[0], str(names[-1]).split(" to ")[-1]
        joined[label].append(" to ".join(ends) if len(names) > 1 else names[0])
    return joined


def _conclusion(found: Clusters, target: str) -> str:
    groups, unit = counted(len(found.groups), "group"), found.unit
    if math.isnan(found.kept):
        return f"There is no information about {target} to keep."
    inside = f"In sample: {found.kept:.1%} of the information about {target} is kept by {groups}."
    if math.isnan(found.heldout):
        return inside
    if found.heldout <= 2 * found.heldout_error:
        return f"{inside} On held-out rows: none beyond chance."
    return f"{inside} On held-out rows: {found.heldout:.3g} ± {found.heldout_error:.2g} {unit}."


@describe.register(Clusters)
def clusters_page(
    found: Clusters,
    curve: Curve | None = None,
    source: str = "the input",
    target: str = "the target",
    keep: str = "bins=0",
) -> Page:
    def draw(ax: Axes) -> None:
        if curve:
            draw_plane(ax, curve)
            ax.set_xlim(0, max(ax.get_xlim()[1], 1.02 * found.complexity))
        else:
            draw_limits(ax, found.ceiling, 1.5 * found.complexity, found.unit)
        label = counted(len(found.groups), "group")
        ax.plot(found.complexity, found.relevance, "D", color="C2", zorder=5, label=label)
        if not math.isnan(found.heldout):
            point = found.complexity, found.heldout, found.heldout_error
            ax.errorbar(*point, fmt="D", color="C2", fillstyle="none", label="held out")
        ax.legend(loc="lower right")

    members = _with_ranges_joined(found)
    groups = [
        (str(number), f"{share:.1%}".rjust(6), _members(group))
        for number, (share, group) in enumerate(zip(found.shares, members, strict=True), 1)
    ]
    measures = {
        "I(X;Y): the input about the target": found.ceiling,
        "I(Z;Y): the groups about the target": found.relevance,
        "I(Z;Y) on held-out rows": found.heldout,
        "I(Z;X): the cost of naming a group": found.complexity,
    }
    rows = [(name, f"{value:.4f}") for name, value in measures.items() if not math.isnan(value)]
    cut = " and ".join({"x": source, "y": target}[side] for side in found.binned)
    blocks: list[Block] = [
        *[f"Cut {cut} into ranges; {keep} keeps each value."] * bool(cut),
        *[f"Left out {counted(found.dropped, 'row')} with no target."] * bool(found.dropped),
        Grid("", ("group", "share", "members"), groups, text_columns=3),
        Grid("", ("information", found.unit), rows),
        Chart(PLANE, draw),
    ]
    return Page("Bottleneck clusters", blocks, _conclusion(found, target))
