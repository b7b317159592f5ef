"""An interval's page: how each symbol narrows it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fewbits.coding.intervals import Interval, arithmetic_interval
from fewbits.views.pages import Chart, Grid, Page, chart_label, describe

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_STEPS = 8
_BAR = 0.4
_LEAST_LABELLED = 0.03


def _ends(interval: Interval) -> str:
    digits = min(4 + int(interval.bits / 3), 15)
    return f"[{interval.low:.{digits}g}, {interval.high:.{digits}g})"


@describe.register
def _page(interval: Interval) -> Page:
    shown, chances = interval.message[:_STEPS], interval._chances
    steps = [arithmetic_interval(shown[:count], chances) for count in range(len(shown) + 1)]

    def draw(ax: Axes) -> None:
        for row, chosen in enumerate(shown):
            left = 0.0
            for symbol, width in zip(chances, map(float, chances.values()), strict=True):
                colour, ink = ("C0", "white") if symbol == chosen else ("0.88", "black")
                if symbol == chosen:
                    rows = (row + _BAR / 2, row + 1 - _BAR / 2)
                    ax.fill_betweenx(rows, (left, 0), (left + width, 1), color="C0", alpha=0.15)
                ax.barh(row, width, _BAR, left, color=colour, edgecolor="white")
                if width >= _LEAST_LABELLED:
                    label = chart_label(symbol, 8)
                    ax.text(left + width / 2, row, label, color=ink, ha="center", va="center")
                left += width
        ax.barh(len(shown), 1, _BAR, color="C0")
        ax.set_yticks(range(len(steps)), map(_ends, steps))
        ax.set(xticks=[], xlim=(0, 1), xlabel="each row is the chosen part above, magnified")
        ax.spines[:].set_visible(False)
        ax.invert_yaxis()

    rows = [(str(step.message[-1]), _ends(step), f"{step.bits:.3f}") for step in steps[1:]]
    title = f"The first {_STEPS} symbols" if len(interval.message) > _STEPS else ""
    return Page(
        "Arithmetic coding",
        [
            Grid(title, ("symbol", "interval", "bits"), rows, text_columns=2),
            Chart("Each symbol narrows the interval", draw, (7.5, 1.2 + 0.65 * len(steps))),
        ],
        f"The message is {_ends(interval)}: {interval.bits:.3f} bits, "
        f"and a codeword of {len(interval.codeword):,}.",
    )
