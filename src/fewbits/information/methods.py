"""The methods of `mutual_information`, on complete rows of typed columns."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import Any, Literal

import numpy as np

from fewbits.core.errors import FewbitsError
from fewbits.core.types import Array
from fewbits.data.tables import Column
from fewbits.information.estimates import estimate, few_neighbours
from fewbits.information.gaussian import correlations, gaussian_nats, score_correlations
from fewbits.information.ksg import Estimate, ksg
from fewbits.information.neighbours import beyond
from fewbits.information.variables import Variable, join, variable_of

Method = Literal["auto", "discrete", "gaussian", "copula", "ksg"]

# The columns of x, of y and, if there is one, of the condition.
Sides = Sequence[Sequence[Column]]


def _variables(
    sides: Sides, convert: Callable[[Column], Variable]
) -> tuple[Variable, Variable, Variable | None]:
    x, y, *given = (join([convert(column) for column in side]) for side in sides)
    return x, y, given[0] if given else None


def _auto(sides: Sides, k: int | None, executor: Executor | None) -> Estimate:
    return estimate(*_variables(sides, variable_of), k=k, executor=executor)


def _discrete(sides: Sides, *_: Any) -> Estimate:
    x, y, given = _variables(sides, variable_of)
    return Estimate(min(ksg(x, y, given, few_neighbours(x.n)).nats, x.entropy, y.entropy))


def _ksg(sides: Sides, k: int | None, executor: Executor | None) -> Estimate:
    n = len(sides[0][0])
    # No value lies more than √n standard deviations from the mean.
    scale = beyond(np.int64) / 4 / math.sqrt(n)

    def on_grid(column: Column) -> Variable:
        if not column.ordered:
            return variable_of(column)
        return Variable((_standardised(column) * scale).astype(np.int64)[None])

    return ksg(*_variables(sides, on_grid), k or few_neighbours(n), executor)


def _gaussian(sides: Sides, *_: Any) -> Estimate:
    values = np.array([_standardised(column) for column in _numeric(sides)])
    return _from_correlations(correlations(values @ values.T), sides)


def _copula(sides: Sides, *_: Any) -> Estimate:
    scores = join([variable_of(column) for column in _numeric(sides)])
    nats = _from_correlations(score_correlations(scores), sides).nats
    # Ranks hold no more than ln n.
    return Estimate(min(nats, math.log(scores.n)), saturated=nats > math.log(scores.n))


def _from_correlations(matrix: Array, sides: Sides) -> Estimate:
    if len(sides[0][0]) <= len(matrix):
        raise FewbitsError("a Gaussian estimate needs more rows than columns")
    nats = gaussian_nats(matrix, len(sides[0]), len(sides[1]))
    return Estimate(nats, saturated=math.isinf(nats))


def _numeric(sides: Sides) -> list[Column]:
    columns = [column for side in sides for column in side]
    if not all(column.ordered for column in columns):
        raise FewbitsError('a Gaussian method needs numbers; for labels use method="auto"')
    return columns


def _standardised(column: Column) -> Array:
    low, high = column.values.min(), column.values.max()
    if math.isinf(low) or math.isinf(high):
        raise FewbitsError('this method needs finite numbers; method="auto" takes infinities')
    if low == high:
        return np.zeros(len(column))
    # Scaled first, so that squares neither overflow nor vanish.
    values = column.values / max(-low, high)
    return np.asarray((values - values.mean()) / values.std())


METHODS: dict[str, Callable[[Sides, int | None, Executor | None], Estimate]] = {
    "auto": _auto,
    "discrete": _discrete,
    "gaussian": _gaussian,
    "copula": _copula,
    "ksg": _ksg,
}
