"""The page of a ranking."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

from fewbits.core.text import counted
from fewbits.information.results import Ranking
from fewbits.views.pages import Block, Chart, Grid, Page, chart_label, describe

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BARS = 30


@describe.register
def _page(ranking: Ranking) -> Page:
    height = 1.2 + 0.26 * min(len(ranking.columns), _MOST_BARS)
    chart = Chart("Information about the target", functools.partial(_bars, ranking), (7.5, height))
    blocks: list[Block] = [_summary(ranking), chart, _columns(ranking)]
    if ranking.missingness:
        rows = [
            (name, f"{each.bits:.3f}", "" if each.p_value is None else f"{each.p_value:.3f}")
            for name, each in ranking.missingness.items()
        ]
        blocks.append(Grid("Being missing is informative", ("column", "bits", "p"), rows))
    return Page(f"What tells about {ranking.target}", blocks, _conclusion(ranking))


def _summary(ranking: Ranking) -> str:
    text = f"The target is a {ranking.kinds[ranking.target]}"
    if ranking.target_entropy is not None:
        text += f" with {ranking.target_entropy:.3f} bits of entropy"
    text += f", in {counted(ranking.rows, 'row')}"
    if ranking.subjects:
        text += f" from {counted(ranking.subjects, 'subject')}"
    if ranking.copies:
        text += f", after collapsing {counted(ranking.copies, 'repeated row')}"
    if ranking.permutations:
        text += (
            f". P-values come from {ranking.permutations:,} shuffles, "
            f"and are corrected for {counted(len(ranking.columns), 'column')}"
        )
    return text + "."


def _columns(ranking: Ranking) -> Grid:
    gaps = min(ranking.present.values()) < 1
    fields = {
        "bits": (ranking.information, ".3f"),
        "present": (ranking.present, ".1%"),
        "score": (ranking.scores if gaps else {}, ".3f"),
        "of entropy": (ranking.shares, ".1%"),
        "p": (ranking.p_values, ".3f" if ranking.permutations < 1000 else ".5f"),
    }
    cells = {
        heading: [format(values[name], style) for name in ranking.columns]
        for heading, (values, style) in fields.items()
        if values
    }
    if ranking.selected:
        places = {name: str(place) for place, name in enumerate(ranking.selected, 1)}
        cells["selected"] = [places.get(name, "") for name in ranking.columns]
    kinds = [ranking.kinds[name] for name in ranking.columns]
    rows = list(zip(ranking.columns, kinds, *cells.values(), strict=True))
    return Grid("", ("column", "type", *cells), rows, text_columns=2)


def _conclusion(ranking: Ranking) -> str:
    if ranking.selected:
        return f"Selected: {', '.join(ranking.selected)}."
    return "No column tells more than chance would." if ranking.permutations else ""


def _bars(ranking: Ranking, ax: Axes) -> None:
    # A selected column is shown even if it scores nothing alone.
    shown = sorted(ranking.columns, key=lambda name: name not in ranking.selected)[:_MOST_BARS]
    names = [name for name in ranking.columns if name in shown]
    selected, significant = set(ranking.selected), set(ranking.significant)
    groups = [
        ("selected", "C0", selected),
        ("significant", "C5", significant - selected),
        ("not significant", "0.7", set(names) - significant - selected),
    ]
    for label, colour, members in groups if ranking.permutations else [("", "C0", set(names))]:
        places = [place for place, name in enumerate(names) if name in members]
        if places:
            scores = [ranking.scores[names[place]] for place in places]
            bars = ax.barh(places, scores, color=colour, label=label)
            ax.bar_label(bars, fmt="%.3f", padding=3, fontsize="small", color="0.3")
    ax.set_yticks(range(len(names)), [chart_label(name) for name in names])
    for tick, name in zip(ax.get_yticklabels(), names, strict=True):
        tick.set_fontweight("bold" if name in selected else "normal")
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.set_xlim(0, 1.12 * max(*ranking.scores.values(), 0.01))
    hidden = len(ranking.columns) - len(names)
    ax.set_xlabel(
        "bits"
        + " × share of rows present" * (min(ranking.present.values()) < 1)
        + f" ({counted(hidden, 'more column')} not shown)" * (hidden > 0)
    )
    if ranking.permutations:
        ax.legend(loc="lower left", bbox_to_anchor=(1, 0))
