"""The page that compares representations."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fewbits.learning.probes import Probes
from fewbits.views.learning.label_codes import conclusion, curves, summary, table
from fewbits.views.pages import Block, Chart, Page, chart_label, describe

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@describe.register
def _page(result: Probes) -> Page:
    codes = result.probes

    def draw(ax: Axes) -> None:
        ax.barh(range(len(codes)), [code.compression for code in codes.values()], 0.6, alpha=0.5)
        for place, code in enumerate(codes.values()):
            for ratios, style, label in (
                (code.baseline_bits / code.bits_by_order, "C0.", "one order"),
                (code.control_by_order, "C1x", "shuffled labels"),
            ):
                if len(ratios):
                    ax.plot(ratios, [place] * len(ratios), style, label=None if place else label)
        ax.axvline(1, color="0.4", linewidth=0.8)
        ax.set_yticks(range(len(codes)), [chart_label(name) for name in codes])
        ax.invert_yaxis()
        ax.set_xlabel("compression: baseline bits over the probe's bits")
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1))

    best = codes[result.best]
    blocks: list[Block] = [summary(best), table(codes), curves(codes)]
    if len(codes) > 1:
        blocks.insert(2, Chart("Compression of the labels", draw, (7.5, 1.4 + 0.3 * len(codes))))
    return Page("Linear probe", blocks, conclusion(result.best, best))
