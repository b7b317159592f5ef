"""The sources that the experiments on sequences share."""

import numpy as np

from fewbits.core.types import Array
from fewbits.data import sources


def eight_sources(random: np.random.Generator, length: int = 800) -> dict[str, Array]:
    """Three cycles, three sticky chains and two kinds of noise."""
    return {
        **{f"period{period}": sources.periodic(length, period) for period in (2, 3, 5)},
        **{
            f"sticky{stay}": sources.sticky(length, stay / 100, rng=random) for stay in (70, 50, 30)
        },
        **{f"iid{size}": sources.iid(length, size, rng=random) for size in (4, 8)},
    }


def order_two_chain(random: np.random.Generator, length: int, concentration: float = 0.3) -> Array:
    """A chain on four symbols whose rows are drawn from a symmetric Dirichlet."""
    return sources.markov(length, random.dirichlet(np.full(4, concentration), (4, 4)), rng=random)
