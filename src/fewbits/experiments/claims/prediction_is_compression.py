"""A better predictor is a better compressor: the bytes that a model writes are its log loss.

Five models each predict and then really code excerpts of Python's own documentation: Markov chains
of order 0 and 2 over bytes, mix, online and the language model lm. Written bits are the
arithmetic coder's output, without an archive's framing. A Markov chain takes each excerpt's
alphabet as known, which favours it slightly. Random bytes, which nothing predicts, are the control.
"""

from __future__ import annotations

import itertools
from pydoc_data.topics import topics
from typing import TYPE_CHECKING

import numpy as np

from fewbits.compression import models
from fewbits.compression.api import archive_info, compress
from fewbits.compression.lengths import code_length
from fewbits.core.errors import require
from fewbits.core.verdicts import judge
from fewbits.experiments.design import Check, Findings, Setting
from fewbits.sequences.markov import markov_code
from fewbits.sequences.proofs import prove
from fewbits.views.pages import Chart, Grid

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ORDERS = {"order 0": 0, "order 2": 2}
_NAMES = (*_ORDERS, "mix", "online", "lm")
_BYTES, _QUICK_BYTES = 6000, 400
# A coder ends its stream on a whole byte, and a language model's block has a few bytes of its own.
_SLACK_BITS = 64


def run(setting: Setting) -> Findings:
    """Measure each model's loss and output on each excerpt."""
    require("tokenizers", "lm")
    size, runs = _QUICK_BYTES if setting.quick else _BYTES, len(setting.seeds(5, 2))
    random = np.random.default_rng(setting.seed)
    text = "\n".join(dict.fromkeys(topics.values())).encode()
    excerpts = [text[at : at + size] for at in size * random.choice(len(text) // size, runs, False)]
    coders = {name: models.load(name) for name in _NAMES if name not in _ORDERS}
    losses, written = np.zeros((2, len(_NAMES), runs))
    for done, (model, number) in enumerate(np.ndindex(losses.shape), 1):
        name, excerpt = _NAMES[model], excerpts[number]
        if name in _ORDERS:
            proof = prove(markov_code(excerpt, order=_ORDERS[name]), excerpt)
            losses[model, number], written[model, number] = proof.claimed_bits, proof.written_bits
        else:
            losses[model, number] = code_length(excerpt, coders[name], executor=setting.executor)
            archive = compress(excerpt, coders[name], executor=setting.executor)
            written[model, number] = 8 * archive_info(archive).payload_size
        if setting.progress:
            setting.progress(done, losses.size)

    pairs = itertools.combinations(range(len(_NAMES)), 2)
    reversals = sum((losses[a] - losses[b]) * (written[a] - written[b]) < 0 for a, b in pairs)
    noise = [code_length(random.bytes(size)) / size for _ in range(runs)]
    checks = [
        Check(
            "the largest gap, in bits, between a model's loss and its output",
            judge(np.abs(written - losses).max(axis=0), below=_SLACK_BITS),
        ),
        Check(
            "pairs of models whose outputs rank against their losses",
            judge(reversals, below=1),
        ),
        Check("mix's bits a byte on random bytes", judge(noise, above=8), control=True),
    ]
    loss, output = losses.mean(axis=1), written.mean(axis=1)
    rows = [
        (name, f"{bits / size:.4f}", f"{bits / 8:,.1f}", f"{wrote / 8:,.1f}")
        for name, bits, wrote in zip(_NAMES, loss, output, strict=True)
    ]

    def draw(ax: Axes) -> None:
        ax.axline((0, 0), slope=size / 8, color="0.6", linewidth=0.8)
        for name, mark, x, y in zip(_NAMES, "os^xD", losses / size, written / 8, strict=True):
            ax.plot(x, y, mark, fillstyle="none", label=name)
        ax.set(xlabel="log loss, bits a byte", ylabel="bytes written")
        ax.legend()

    header = ("model", "loss, bits a byte", "loss, bytes", "bytes written")
    table = Grid(f"Means over excerpts of {size:,} bytes", header, rows)
    return Findings(checks, [table, Chart("Loss against output", draw)])
