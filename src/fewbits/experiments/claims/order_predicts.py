"""The order with the shortest code also predicts held-out data best: 2 on an order-2 chain, and
0 on noise.

Orders 0 to 4 are fitted to 6,000 symbols and tested on 3,000 more. The sweep shortens the first.
"""

from functools import partial
from typing import Any

import numpy as np

from fewbits.core.types import Array
from fewbits.core.verdicts import judge
from fewbits.data.sources import iid
from fewbits.experiments.design import Check, Findings, Setting
from fewbits.experiments.worked_sources import order_two_chain
from fewbits.sequences.markov import select_order
from fewbits.views.pages import Chart

_LENGTHS = (12, 25, 50, 100, 200, 400, 800, 1600, 6000)
_HELD_OUT = 3000


def run(setting: Setting) -> Findings:
    """Compare the two choices of order, for each seed, source and length."""
    # The axes are seed, source, length, and then chosen or best held out.
    orders = np.array(setting.map(_orders, setting.seeds(200)))
    right = (orders == np.array([2, 0])[:, None, None]).all(axis=3)
    checks = [
        Check("share of chains where both say 2", judge(right[:, 0, -1], above=0.9)),
        Check("share of noise where both say 0", judge(right[:, 1, -1], above=0.9)),
        Check(
            "share of 12-symbol noise given memory", judge(orders[:, 1, 0, 0] > 0, below=0.05), True
        ),
    ]
    agree = (orders[..., 0] == orders[..., 1]).mean(axis=0)
    broken = [length for length, share in zip(_LENGTHS, agree[0], strict=True) if share < 0.9]
    note = f"On the chain they agree in under 90% of runs at {max(broken, default=0):,} symbols."
    chart = Chart("Where the agreement breaks", partial(_draw, agree))
    return Findings(checks, [note, chart] if broken else [chart])


def _orders(seed: int) -> list[list[tuple[int, int]]]:
    random, total = np.random.default_rng(seed), _LENGTHS[-1] + _HELD_OUT
    fits = (
        [select_order(x[:length], 4, x[-_HELD_OUT:], alphabet=range(4)) for length in _LENGTHS]
        for x in (order_two_chain(random, total), iid(total, 4, rng=random))
    )
    return [
        [(fit.order, int(np.argmin(fit.heldout_bits_by_order or ()))) for fit in row]
        for row in fits
    ]


def _draw(agree: Array, ax: Any) -> None:
    ax.semilogx(_LENGTHS, agree.T, "o-", label=["order-2 chain", "noise"])
    ax.set(xlabel="training symbols", ylabel="share of runs that agree", ylim=(0, 1.05))
    ax.legend()
