"""A prefix code's page."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fewbits.coding.prefix import PrefixCode
from fewbits.views.pages import Chart, Grid, Page, chart_label, describe

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DRAWN, _LISTED = 24, 256


@describe.register
def _page(code: PrefixCode) -> Page:
    entries = sorted(code.codewords.items(), key=lambda entry: entry[1])

    def draw(ax: Axes) -> None:
        for row, (_, word) in enumerate(entries[:_DRAWN]):
            ax.barh(row, 2.0 ** -len(word), left=int(word, 2) / 2 ** len(word), color="C0")
        labels = [chart_label(f"{symbol}  {word}") for symbol, word in entries[:_DRAWN]]
        ax.set_yticks(range(len(labels)), labels)
        ax.set(xlim=(0, 1), xlabel="the binary fractions that start with the codeword")
        ax.invert_yaxis()

    rows = [(str(symbol), word, str(len(word))) for symbol, word in entries[:_LISTED]]
    conclusion = f"The Kraft sum is {code.kraft_sum:.6g}."
    if code.entropy is not None:
        conclusion += f" A symbol takes {code.mean_length:.4f} bits; H is {code.entropy:.4f}."
    title = f"The shortest {_LISTED} of {len(entries):,}" if len(entries) > _LISTED else ""
    table = Grid(title, ("symbol", "codeword", "bits"), rows, text_columns=2)
    return Page("Prefix code", [table, Chart("Each codeword's share of [0, 1)", draw)], conclusion)
