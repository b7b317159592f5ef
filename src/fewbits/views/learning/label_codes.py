"""The page of one code for labels, and the parts that a comparison shares with it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from fewbits.core.types import Array
from fewbits.learning.label_codes import LabelCode
from fewbits.views.pages import Chart, Grid, Page, chart_label, describe

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Under the baseline, any code saves this many bits less than one time in a hundred.
_CHANCE_BITS = 7
_DISTINCT_COLOURS = 6


def summary(code: LabelCode) -> str:
    """The rows, the classes and the baseline."""
    return (
        f"{code.rows:,} labels in {code.classes:,} classes take {code.baseline_bits:,.1f} bits by "
        "their frequencies alone. Compression is that baseline over the bits."
    )


def table(codes: Mapping[str, LabelCode]) -> Grid:
    """A row a code."""
    rows = [
        (
            name,
            f"{code.bits:,.1f}",
            "" if code.spread is None else f"± {code.spread:,.1f}",
            f"{code.compression:.2f}×",
            "" if code.control_compression is None else f"{code.control_compression:.2f}×",
            f"{code.bits_per_label[-1]:.3f}",
        )
        for name, code in codes.items()
    ]
    header = ("features", "bits", "spread", "compression", "shuffled", "last bits a label")
    return Grid("", header, rows)


def conclusion(subject: str, code: LabelCode) -> str:
    """What `subject`, such as "the features", saves, if that is more than chance."""
    saved = code.baseline_bits - code.bits
    if saved < _CHANCE_BITS or code.compression <= code.control_by_order.max(initial=0):
        return f"Given {subject}, the labels are no shorter than chance would make them."
    return (
        f"Given {subject}, the labels take {code.bits:,.0f} bits instead of "
        f"{code.baseline_bits:,.0f}: {code.compression:.2f}× shorter."
    )


def curves(codes: Mapping[str, LabelCode]) -> Chart:
    """Each code's bits a label against the rows sent."""

    def draw(ax: Axes) -> None:
        from matplotlib import colormaps

        first = next(iter(codes.values()))
        edges = [1, *first.block_ends]

        def stairs(values: Array, label: str, **style: Any) -> None:
            ax.stairs(values, edges, baseline=None, label=label, linewidth=1.6, **style)

        for index, (name, code) in enumerate(codes.items()):
            many = len(codes) > _DISTINCT_COLOURS
            colour = colormaps["viridis"](index / len(codes)) if many else f"C{index}"
            stairs(code.bits_per_label, chart_label(name, 24), color=colour)
        if first.control_bits_per_label is not None:
            stairs(first.control_bits_per_label, "shuffled labels", color="0.6", linestyle="--")
        ax.set(xscale="log", xlabel="rows sent", ylabel="bits a label", ylim=(0, None))
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), ncols=1 + len(codes) // 16)

    return Chart("Learning curve", draw)


@describe.register
def _page(code: LabelCode) -> Page:
    codes = {"features": code}
    blocks = (summary(code), table(codes), curves(codes))
    return Page("Description length of the labels", blocks, conclusion("the features", code))
