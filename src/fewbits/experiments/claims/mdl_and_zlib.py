"""An order-1 KT code and zlib rank eight sources alike: Kendall's τ is above 0.5.

The sources are cycles of 2, 3 and 5, sticky chains that stay with 0.7, 0.5 and 0.3, and noise on 4
and 8 symbols, 800 symbols each.
"""

from functools import partial
from typing import Any

import numpy as np

from fewbits.core.types import Array
from fewbits.core.verdicts import judge
from fewbits.data.symbols import as_symbols
from fewbits.experiments.design import Check, Findings, Setting, kendall_tau
from fewbits.experiments.worked_sources import eight_sources
from fewbits.sequences.gain import compressed_bits
from fewbits.sequences.markov import markov_code
from fewbits.views.pages import Chart


def run(setting: Setting) -> Findings:
    """Rank the sources both ways for each seed."""
    runs = np.array(setting.map(_lengths, setting.seeds(200)))
    agreement, chance = ([kendall_tau(each[0], each[row]) for each in runs] for row in (1, 2))
    checks = [
        Check("τ between the two rankings", judge(agreement, above=0.5)),
        Check("τ with zlib's lengths dealt at random", judge(chance, above=-0.1, below=0.1), True),
    ]
    return Findings(checks, [Chart("Mean code lengths", partial(_draw, runs.mean(axis=0)))])


def _lengths(seed: int) -> Array:
    random = np.random.default_rng(seed)
    data = [as_symbols(x) for x in eight_sources(random).values()]
    zlib = [compressed_bits(each) for each in data]
    return np.array([[markov_code(each).bits for each in data], zlib, random.permutation(zlib)])


def _draw(means: Array, ax: Any) -> None:
    places = np.arange(means.shape[1])
    ax.bar(places - 0.2, means[0], 0.4, label="KT, order 1")
    ax.bar(places + 0.2, means[1], 0.4, label="zlib")
    ax.set_xticks(places, list(eight_sources(np.random.default_rng(0), 1)))
    ax.set_ylabel("bits")
    ax.legend()
