"""The page of a training run's code."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from fewbits.learning.training_codes import TrainingCode
from fewbits.views.pages import Chart, Grid, Page, describe

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_STEPS = 600


@describe.register
def _page(code: TrainingCode) -> Page:
    def draw(ax: Axes) -> None:
        # Merging steps by their area keeps a long log's picture true to its total.
        ends, last = np.unique(np.append(code._tokens[::-1], 0), return_index=True)
        areas = np.cumsum(np.diff(code._tokens, prepend=0) * code._losses)
        areas = np.append(areas[::-1], 0)[last]
        kept = np.unique(np.linspace(0, len(ends) - 1, _MOST_STEPS).astype(int))
        edges, final = ends[kept], code.final_bits_per_token
        losses = np.diff(areas[kept]) / np.diff(edges)
        ax.stairs(losses, edges, baseline=final, fill=True, color="C1", alpha=0.6, label="learning")
        ax.fill_between(edges[[0, -1]], final, color="C0", alpha=0.4, label="at the final loss")
        ax.set(xlabel="tokens", ylabel="bits a token", xlim=(0, code.tokens), ylim=(0, None))
        ax.legend()

    parts = {
        "data at the final loss": code.bits - code.learning_bits,
        "learning the model": code.learning_bits,
        "total": code.bits,
    }
    rows = [
        (name, f"{bits:,.0f}", f"{bits / 8:,.0f}", f"{bits / code.tokens:.4f}")
        for name, bits in parts.items()
    ]
    blocks = (
        f"Took {code.columns}.",
        Grid("", ("part", "bits", "bytes", "bits a token"), rows),
        "This is a code only for a first pass over the data, each loss taken before its update.",
        Chart("The area under the loss curve", draw),
    )
    conclusion = f"{code.tokens:,.0f} tokens take {code.bytes:,.0f} bytes"
    if round(code.learning_bits) < 0:
        conclusion += ". The final loss is above the run's mean, so it shows no cost of learning."
    else:
        conclusion += f", of which learning the model cost {abs(code.learning_bits) / 8:,.0f}."
    return Page("Prequential code", blocks, conclusion)
