"""The order curve."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from fewbits.sequences.markov import HoldoutCode, OrderSelection
from fewbits.views.pages import Block, Chart, Grid, Page, describe

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@describe.register
def _page(fit: OrderSelection) -> Page:
    columns = {"bits": fit.bits_by_order, "held-out bits": fit.heldout_bits_by_order}
    shown = {name: bits for name, bits in columns.items() if bits}
    rows = [
        [str(order), *(f"{bits:,.1f}" for bits in each)]
        for order, each in enumerate(zip(*shown.values(), strict=True))
    ]
    blocks: list[Block] = [Grid("", ["order", *shown], rows), order_chart(fit)]
    return Page("Markov order", blocks, f"Order {fit.order} wins, at {fit.bits:,.1f} bits.")


@describe.register
def _holdout_page(fit: HoldoutCode) -> Page:
    parts = (
        ("training", fit.n_train, fit.train_bits),
        ("held out", fit.n_heldout, fit.heldout_bits),
    )
    rows = [(name, f"{n:,}", f"{bits:,.1f}", f"{bits / n:.4f}") for name, n, bits in parts if n]
    table = Grid("", ("part", "symbols", "bits", "a symbol"), rows)
    return Page(f"Markov order {fit.order}, held out", [table], f"{fit.bits:,.1f} bits in all.")


def order_chart(fit: OrderSelection) -> Chart:
    """Code length against order."""
    return Chart("Code length by Markov order", partial(_draw, fit))


def _draw(fit: OrderSelection, ax: Axes) -> None:
    ax.plot(fit.bits_by_order, "o-", markersize=4, label="mixture code")
    ax.plot(
        fit.order, fit.bits_by_order[fit.order], "o", markersize=10, label=f"chosen: {fit.order}"
    )
    ax.axhline(fit.uniform_bits, color="C6", linestyle=":", label="uniform code")
    ax.set(xlabel="order", ylabel="bits")
    ax.locator_params(axis="x", integer=True)
    ax.ticklabel_format(axis="y", useOffset=False)
    if fit.heldout_bits_by_order:
        twin = ax.twinx()
        twin.plot(fit.heldout_bits_by_order, "s--", markersize=4, color="C2")
        twin.set_ylabel("held-out bits", color="C2")
        twin.spines.right.set_visible(True)
    ax.legend()
