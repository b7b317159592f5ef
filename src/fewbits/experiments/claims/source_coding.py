"""Entropy is what a code can reach: Huffman's code takes from H to H + 1 bits a symbol, the
arithmetic coder takes H, and coding for the wrong distribution takes H + KL.

Each run draws two distributions over 2 to 12 symbols, and a message from the first. Lengths are
those of streams that were written and read back. H and KL are those of the message's own
frequencies, so that sampling adds no error.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from fewbits.coding.predictors import arithmetic_decode, arithmetic_encode
from fewbits.coding.prefix import huffman_code
from fewbits.core.verdicts import compare, judge
from fewbits.experiments.design import Check, Findings, Setting
from fewbits.views.pages import Chart

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# In bits a symbol.
_MARGIN = 0.005


def _one_run(length: int, seed: int) -> tuple[float, ...]:
    rng = np.random.default_rng(seed)
    size = int(rng.integers(2, 13))
    # Every symbol occurs at least once.
    counts = 1 + rng.multinomial(length - size, rng.dirichlet(np.full(size, 0.5)))
    right, wrong = counts / length, rng.dirichlet(np.full(size, 2.0))
    message = rng.permutation(np.repeat(np.arange(size), counts)).tolist()
    huffman = huffman_code(counts)
    bits, streams = huffman.encode(message), [arithmetic_encode(message, p) for p in (right, wrong)]
    decoded = [huffman.decode(bits)]
    for stream, chances in zip(streams, (right, wrong), strict=True):
        decoded.append(arithmetic_decode(stream, length, chances).tolist())
    return (
        float(-right @ np.log2(right)),
        float(right @ np.log2(right / wrong)),
        len(bits) / length,
        *(8 * len(stream) / length for stream in streams),
        sum(each != message for each in decoded),
    )


def run(setting: Setting) -> Findings:
    """Code one message a seed in three ways."""
    task = partial(_one_run, 4000 if setting.quick else 20_000)
    seeds = setting.seeds(100, 12)
    runs = setting.map(task, seeds)
    entropy, divergence, huffman, right, wrong, failures = np.array(runs).T
    outside = (huffman < entropy - 1e-12) | (huffman >= entropy + 1)
    checks = [
        Check("Huffman's length less H", judge(huffman - entropy, above=0, below=1)),
        Check("the share of runs outside H ≤ Huffman < H + 1", judge(outside, below=1e-9)),
        Check("arithmetic coding less H", compare(right, entropy, claim="equal", margin=_MARGIN)),
        Check(
            "coding for the wrong distribution, less H + KL",
            compare(wrong, entropy + divergence, claim="equal", margin=_MARGIN),
        ),
        Check("streams that fail to decode", judge(failures, below=1e-9), control=True),
        Check(
            "the wrong distribution's cost over H is large enough to see",
            compare(wrong, entropy, margin=_MARGIN),
            control=True,
        ),
    ]

    def draw(ax: Axes) -> None:
        ax.plot(entropy, huffman - entropy, "o", markersize=4, label="Huffman")
        ax.plot(entropy, right - entropy, "s", markersize=4, label="arithmetic")
        ax.plot(entropy, wrong - entropy - divergence, "x", label="wrong distribution, less KL")
        ax.axhline(1, color="0.5", linestyle=":", label="H + 1")
        ax.set(xlabel="H, in bits a symbol", ylabel="bits a symbol over H")
        ax.legend(loc="center right")

    return Findings(checks, [Chart("What each code pays over the entropy", draw)])
