"""The state diagram."""

from __future__ import annotations

import cmath
import collections
from functools import partial
from typing import TYPE_CHECKING

from fewbits.core.text import counted
from fewbits.sequences.machines import EpsilonMachine
from fewbits.views.pages import Block, Chart, Grid, Page, chart_label, describe
from fewbits.views.sequences.labels import spell

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LABELLED = 30
_MOST_LISTED = 200


@describe.register
def _page(machine: EpsilonMachine) -> Page:
    rows = [
        (each.source, spell(each.symbol), each.target, f"{each.probability:.4f}")
        for each in machine.transitions[:_MOST_LISTED]
    ]
    table = Grid("Transitions", ("from", "symbol", "to", "probability"), rows, text_columns=3)
    blocks: list[Block] = [machine_chart(machine), table]
    caveat = f"; but the data do not support it: {machine.caveat}" if machine.caveat else ""
    return Page("ε-machine", blocks, f"{measures(machine)}{caveat}.")


def measures(machine: EpsilonMachine) -> str:
    """The machine's figures in a phrase."""
    return (
        f"{counted(len(machine.states), 'state')}, h = {machine.entropy_rate:.4f}, "
        f"Cμ = {machine.statistical_complexity:.4f}, E = {machine.excess_entropy:.4f} bits"
    )


def machine_chart(machine: EpsilonMachine) -> Chart:
    """States on a circle, with "symbol: probability" on each arrow where there is room."""
    height = 3.0 if len(machine.states) < 3 else 6.0
    return Chart("Causal states", partial(_draw, machine), (7.5, height))


def _draw(machine: EpsilonMachine, ax: Axes) -> None:
    from matplotlib.patches import Circle, FancyArrowPatch
    from matplotlib.path import Path

    count = len(machine.states)
    radius = min(0.16, 1.6 / count)
    outward = {s: -cmath.exp(-2j * cmath.pi * i / count) for i, s in enumerate(machine.states)}
    arrows = collections.defaultdict(list)
    for each in machine.transitions:
        arrows[each.source, each.target].append(each)

    def xy(point: complex) -> tuple[float, float]:
        return point.real, point.imag

    for (source, target), group in arrows.items():
        start, end = outward[source], outward[target]
        if source == target:
            turns = [start * cmath.exp(angle * 1j) for angle in (0.6, -0.6)]
            reaches = zip((1, 4, 4, 1), (turns[0], *turns, turns[1]), strict=True)
            points = [start + radius * reach * turn for reach, turn in reaches]
            caption_at = start * (1 + 2.7 * radius + 0.22)
        else:
            bends = [start + (end - start) * (share + 0.13j) for share in (0.3, 0.7)]
            tips = [
                c + radius * (b - c) / abs(b - c) for c, b in zip((start, end), bends, strict=True)
            ]
            points = [tips[0], *bends, tips[1]]
            caption_at = start + (end - start) * (0.38 + 0.1j)
        path = Path([xy(point) for point in points], [Path.MOVETO, *[Path.CURVE4] * 3])
        weight = sum(each.probability for each in group)
        style = {"color": "C6", "linewidth": 0.4 + 1.6 * weight, "alpha": 0.3 + 0.7 * weight}
        ax.add_patch(FancyArrowPatch(path=path, arrowstyle="-|>", mutation_scale=13, **style))  # type: ignore[arg-type]
        if len(arrows) <= _MOST_LABELLED:
            lines = [f"{chart_label(spell(t.symbol), 12)}: {t.probability:.2f}" for t in group]
            box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
            caption = "\n".join(lines[:5] + ["…"] * (len(lines) > 5))
            ax.text(*xy(caption_at), caption, ha="center", va="center", fontsize=8, bbox=box)
    for state, centre in outward.items():
        ax.add_patch(Circle(xy(centre), radius, color="C0"))
        size = 12 if count < 16 else 6
        ax.text(*xy(centre), state, color="white", ha="center", va="center", fontsize=size)
    reach = 1.75 if count > 2 else 0.6
    ax.set(xlim=(-2, 2 if count > 1 else 0), ylim=(-reach, reach), aspect="equal")
    ax.set_axis_off()
