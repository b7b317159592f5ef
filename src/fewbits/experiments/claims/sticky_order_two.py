"""Order 2 beats order 1 on held-out data from a sticky chain.

The chain keeps its state with probability 0.5. Half of its 800 symbols are held out.
"""

import numpy as np

from fewbits.core.verdicts import compare
from fewbits.data.sources import sticky
from fewbits.experiments.design import Check, Findings, Setting
from fewbits.experiments.worked_sources import order_two_chain
from fewbits.sequences.markov import holdout_code


def run(setting: Setting) -> Findings:
    """Pair the held-out bits of the two orders."""
    first, second, true_first, true_second = np.array(setting.map(_bits, setting.seeds(200))).T
    return Findings(
        [
            Check("held-out bits that order 2 saves", compare(first, second)),
            Check("the same on a true order-2 chain", compare(true_first, true_second), True),
        ]
    )


def _bits(seed: int) -> list[float]:
    random = np.random.default_rng(seed)
    chains = sticky(800, 0.5, rng=random), order_two_chain(random, 800)
    return [holdout_code(x, order).heldout_bits for x in chains for order in (1, 2)]
