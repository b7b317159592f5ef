"""Code lengths obey the chain rule, C(X,Y) ≈ C(X) + C(Y|X) in either order, and a related X
shortens Y while an unrelated one does not.

X and Y are nucleotides drawn from a random order-2 Markov chain. The related X is Y with 5% of its
letters redrawn, and the unrelated X comes from another chain. Lengths are the payloads that `mix`
writes. C(X,Y) codes X and then Y as one file; C(Y) + C(X|Y) reads them the other way round, so
nothing makes it agree but the symmetry of information.
"""

from functools import partial

import numpy as np

from fewbits.compression.api import archive_info, compress
from fewbits.core.types import Array
from fewbits.core.verdicts import compare, judge
from fewbits.experiments.design import Check, Findings, Setting
from fewbits.experiments.worked_sources import order_two_chain
from fewbits.views.pages import Grid

_LETTERS = np.frombuffer(b"ACGT", np.uint8)
_REDRAWN = 0.05
_NAMES = ("C(X)", "C(Y)", "C(X,Y)", "C(Y|X)", "C(X|Y)", "C(Y|unrelated)", "C(Y|shuffled X)")


def _chain(length: int, rng: np.random.Generator) -> Array:
    return _LETTERS.take(order_two_chain(rng, length, concentration=2))


def _bits(data: Array, given: Array | None = None) -> int:
    archive = compress(data.tobytes(), given=None if given is None else given.tobytes())
    return 8 * archive_info(archive).payload_size


def _one_run(length: int, seed: int) -> list[int]:
    rng = np.random.default_rng(seed)
    y, unrelated = _chain(length, rng), _chain(length, rng)
    x = np.where(rng.random(length) < _REDRAWN, rng.choice(_LETTERS, length), y)
    alone = [_bits(x), _bits(y), _bits(np.append(x, y))]
    return [*alone, _bits(y, x), _bits(x, y), _bits(y, unrelated), _bits(y, rng.permutation(x))]


def run(setting: Setting) -> Findings:
    """Compress one pair a seed, alone, joined and given each other."""
    task = partial(_one_run, 8000 if setting.quick else 20_000)
    runs = setting.map(task, setting.seeds(20))
    lengths = np.array(runs).T
    x, y, joint, y_given_x, x_given_y, given_unrelated, given_shuffled = lengths
    near_one = partial(compare, b=1, claim="equal", margin=0.03)
    checks = [
        Check("(C(X) + C(Y|X)) / C(X,Y), less 1", near_one((x + y_given_x) / joint)),
        Check("(C(Y) + C(X|Y)) / C(X,Y), less 1", near_one((y + x_given_y) / joint)),
        Check("C(Y|X) / C(Y) for the related X", judge(y_given_x / y, below=0.8)),
        Check("C(Y|X) / C(Y) for the unrelated X", judge(given_unrelated / y, above=0.97)),
        Check(
            "C(Y|X) / C(Y) for the related X, shuffled",
            judge(given_shuffled / y, above=0.97),
            control=True,
        ),
    ]
    rows = [(name, f"{bits.mean():,.0f}") for name, bits in zip(_NAMES, lengths, strict=True)]
    return Findings(checks, [Grid("Mean lengths", ("code", "bits"), rows)])
