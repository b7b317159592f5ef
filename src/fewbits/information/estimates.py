"""The default estimate: KSG on normal scores, with noise removed and lower bounds beneath it."""

import math
from concurrent.futures import Executor

import numpy as np

from fewbits.core.units import LN2
from fewbits.information.gaussian import copula_floor, discriminants
from fewbits.information.ksg import Estimate, ksg
from fewbits.information.rare import Packing, packing
from fewbits.information.variables import SIGMA, Variable, join, labelled

_FEW_NEIGHBOURS = 3
_MANY_NEIGHBOURS = 8

# In standard errors: an estimate below the first is noise, and one below the second is weak.
_NOISE = 2
_WEAK = 6
_FEWEST_TO_BIN = 100
_MOST_DISCRIMINANTS = 5

# The normal scores that part the outer fifths, and the middle one, from the rest.
_QUINTILES = (int(0.8416 * SIGMA), int(0.2533 * SIGMA))


def few_neighbours(n: int) -> int:
    """The usual k, unless the sample is tiny."""
    return max(1, min(_FEW_NEIGHBOURS, n // 6))


def many_neighbours(*sides: Variable) -> int:
    """A k that gives less noise, as far as the number of rows to a label allows."""
    n = sides[0].n
    cell_size = n / max(side.levels for side in sides)
    return min(max(few_neighbours(n), round(math.sqrt(cell_size) / 3)), _MANY_NEIGHBOURS)


def _neighbours(*sides: Variable) -> int:
    # Beyond the plane, the bias that comes with more neighbours outweighs the noise.
    planar = 1 <= sum(side.axes for side in sides) <= 2
    return many_neighbours(*sides) if planar else few_neighbours(sides[0].n)


def estimate(
    x: Variable,
    y: Variable,
    given: Variable | None = None,
    *,
    k: int | None = None,
    executor: Executor | None = None,
) -> Estimate:
    """I(x; y | given), from 0 to the lesser entropy."""
    x, y, given = (
        _unordered_if_binary(x),
        _unordered_if_binary(y),
        given and _unordered_if_binary(given),
    )
    k = k or _neighbours(x, y, *[given] if given else [])
    found = ksg(x, y, given, k, executor)
    nats, saturated = above_noise(found), found.saturated
    if given is None:
        bound, ceiling = copula_floor(x, y), math.log(x.n / k)
        nats, saturated = max(nats, min(bound, ceiling)), saturated or bound > ceiling
        nats = max(nats, _discriminant_floor(x, y, executor), _discriminant_floor(y, x, executor))
    # Coarse bins lose information, but see a weak dependence with far less noise.
    binnable = x.n >= _FEWEST_TO_BIN and max(x.axes, y.axes) == 1 and not (given and given.axes)
    if binnable and nats < _WEAK * found.noise:
        coarse = ksg(_in_fifths(x), _in_fifths(y), given, few_neighbours(x.n))
        nats = max(nats, above_noise(coarse))
    small = Packing() if given else packing(x, y)
    nats = min(max(nats, small.nats), x.entropy, y.entropy)
    return Estimate(nats, found.noise, saturated, small.chance)


def above_noise(found: Estimate) -> float:
    """0 within the noise, rising smoothly to the estimate: 97% of it at 5 standard errors."""
    if found.nats <= _NOISE * found.noise:
        return 0.0
    return found.nats * (1 - (_NOISE * found.noise / found.nats) ** 4)


def naming_cost(candidates: int) -> float:
    """The nats to name one of so many candidates, such that noise pays them once in 100 times."""
    return math.log(100 * candidates)


def clears(found: Estimate, cost: float, n: int) -> bool:
    """Whether noise, be it normal or χ², would reach so far with a chance below exp(−cost)."""
    return found.nats > math.sqrt(2 * cost) * found.noise + cost / n


def _discriminant_floor(numbers: Variable, labels: Variable, executor: Executor | None) -> float:
    """What a few combinations of many numbers tell about labels, less what fitting them adds."""
    if numbers.axes < 3 or labels.axes:
        return 0.0
    fewer = discriminants(numbers, labels, min(numbers.axes - 1, _MOST_DISCRIMINANTS))
    if fewer is None:
        return 0.0
    fitted = fewer.axes * (numbers.axes + labels.levels - 2) / (2 * numbers.n)
    return above_noise(ksg(fewer, labels, None, _neighbours(fewer, labels), executor)) - fitted


def _unordered_if_binary(variable: Variable) -> Variable:
    """Two values have no order to use, so 0 and 1 give just what False and True do."""
    if variable.axes != 1 or variable.cells.size or variable.entropy > 1.001 * LN2:
        return variable
    scores = variable.coordinates[0]
    low = scores == scores.min()
    return labelled(low) if (low | (scores == scores.max())).all() else variable


def _in_fifths(variable: Variable) -> Variable:
    if not variable.axes:
        return variable
    scores, fifth = variable.coordinates[0], np.zeros(variable.n, np.int8)
    for edge in _QUINTILES:
        fifth += scores > edge
        fifth += scores >= -edge
    return join([labelled(fifth), variable._replace(coordinates=variable.coordinates[:0])])
