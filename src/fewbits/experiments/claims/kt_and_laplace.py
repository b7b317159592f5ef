"""KT codes shorter than Laplace when a source favours a few symbols, and longer when it is even.

Each source is drawn from a symmetric Dirichlet and gives 200 symbols. A concentration of 0.1
favours a few symbols, and 5 is nearly even.
"""

from functools import partial
from typing import Any

import numpy as np

from fewbits.core.types import Array
from fewbits.core.verdicts import compare
from fewbits.experiments.design import Check, Findings, Setting
from fewbits.sequences.dirichlet import kt_bits
from fewbits.views.pages import Chart

_SIZES = (2, 4, 16, 64)
_CONCENTRATIONS = (0.1, 0.25, 0.5, 1, 2, 5)


def run(setting: Setting) -> Findings:
    """Pair the two codes for each alphabet and concentration."""
    kt, laplace, matched = np.moveaxis(np.array(setting.map(_bits, setting.seeds(300))), -1, 0)
    saved, checks = laplace - kt, []
    for index, size in enumerate(_SIZES):
        checks += [
            Check(f"bits KT saves, {size} symbols, uneven", compare(saved[:, index, 0], 0)),
            Check(
                f"bits KT saves, {size} symbols, even",
                compare(saved[:, index, -1], 0, claim="less"),
            ),
        ]
    best = np.minimum(kt.mean(axis=(1, 2)), laplace.mean(axis=(1, 2)))
    checks.append(
        Check("the true prior beats both", compare(best, matched.mean(axis=(1, 2))), True)
    )
    return Findings(checks, [Chart("KT against Laplace", partial(_draw, saved.mean(axis=0)))])


def _bits(seed: int) -> list[list[list[float]]]:
    random = np.random.default_rng(seed)

    def lengths(size: int, concentration: float) -> list[float]:
        counts = random.multinomial(200, random.dirichlet(np.full(size, concentration)))
        return [kt_bits(counts, alpha) for alpha in (0.5, 1, concentration)]

    return [[lengths(size, each) for each in _CONCENTRATIONS] for size in _SIZES]


def _draw(saved: Array, ax: Any) -> None:
    ax.semilogx(_CONCENTRATIONS, saved.T, "o-", label=[f"{size} symbols" for size in _SIZES])
    ax.axhline(0, color="C6", linewidth=0.8)
    ax.set(xlabel="Dirichlet concentration of the source", ylabel="bits that KT saves")
    ax.legend()
