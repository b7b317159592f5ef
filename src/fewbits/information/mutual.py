"""`mutual_information`: checks its input, and hands it to a method."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import Any, Literal

import numpy as np

from fewbits.core.errors import FewbitsError, one_of, warn, whole_number
from fewbits.core.text import counted
from fewbits.core.types import Array
from fewbits.core.units import Unit, from_nats
from fewbits.data.tables import Column
from fewbits.information.arguments import (
    Names,
    check_numeric_text,
    check_order,
    columns_of,
    listed,
    rows_of,
)
from fewbits.information.estimates import estimate, few_neighbours
from fewbits.information.gaussian import correlations, gaussian_nats, score_correlations
from fewbits.information.ksg import Estimate, ksg
from fewbits.information.neighbours import beyond
from fewbits.information.variables import Variable, join, variable_of

Method = Literal["auto", "discrete", "gaussian", "copula", "ksg"]

# The columns of x, of y and, if there is one, of the condition.
Sides = Sequence[Sequence[Column]]

_MOST_NEIGHBOURS = 1000


def mutual_information(
    x: Any,
    y: Any,
    given: Any = None,
    *,
    method: Method = "auto",
    k: int | None = None,
    categorical: bool | Names = False,
    unit: Unit = "bits",
    executor: Executor | None = None,
) -> float:
    """How much `x` tells about `y`, beyond what `given` does.

    Each is one column, a matrix with a row for each observation, a dataframe or a dict of columns.
    Numbers and dates are ordered, and all else is labels. `categorical` names the arguments ("x",
    "y", "given") or columns whose numbers are labels too; True means all. Rows with a missing value
    are left out, with a warning.

    The method "auto" suits any mix of columns, and looks only at the order of numbers. "ksg" is the
    plain estimator of Kraskov, Stögbauer and Grassberger (2004), "discrete" takes every value as a
    label, "gaussian" assumes a joint Gaussian, and "copula" assumes one after ranking. `k` is the
    number of neighbours, for "auto" and "ksg".
    """
    run = _METHODS[one_of("method", method, _METHODS)]
    one_of("unit", unit, ("bits", "nats"))
    arguments = {"x": x, "y": y} | ({} if given is None else {"given": given})
    check_order(x, y, given)
    sides = _typed(arguments, True if method == "discrete" else categorical)
    incomplete = np.logical_or.reduce([column.missing for side in sides for column in side])
    dropped = int(np.count_nonzero(incomplete))
    n = len(incomplete) - dropped
    if n < 2:
        raise FewbitsError(f"mutual information needs at least 2 complete rows, not {n}")
    if dropped:
        warn(f"left out {counted(dropped, 'row')} with a missing value, and used {n:,}")
        sides = [[rows_of(column, ~incomplete) for column in side] for side in sides]
    if k is not None:
        if method not in ("auto", "ksg"):
            raise FewbitsError(f'k is for the methods "auto" and "ksg", not "{method}"')
        k = whole_number("k", k, 1, min(n - 1, _MOST_NEIGHBOURS))
    found = run(sides, k, executor)
    if found.saturated:
        warn(
            "the estimate is saturated: one side is all but a function of the other, "
            f"and {n:,} rows cannot show how much information there is"
        )
    return from_nats(max(0.0, found.nats), unit)


def _typed(arguments: dict[str, Any], categorical: bool | Names) -> Sides:
    tables = {name: columns_of(values) for name, values in arguments.items()}
    everything = list(arguments) if categorical is True else []
    labels = everything if isinstance(categorical, bool) else listed(categorical)
    known = [*arguments, *(name for table in tables.values() for name in table if name)]
    for name in labels:
        one_of("a name in categorical", name, known)
    for side, table in tables.items():
        for name in table if side not in labels else ():
            if name not in labels:
                check_numeric_text(f"column {name!r}" if name else side, table[name], "convert it")
    # A condition with no columns is no condition.
    sides = {
        side: [
            c.as_labels() if side in labels or name in labels else c for name, c in table.items()
        ]
        for side, table in tables.items()
        if table or side != "given"
    }
    if not all(sides.values()):
        raise FewbitsError("x and y need at least one column each")
    if len({len(columns[0]) for columns in sides.values()}) > 1:
        sizes = ", ".join(f"{side} has {len(columns[0]):,}" for side, columns in sides.items())
        raise FewbitsError(f"the variables must have the same number of rows, but {sizes}")
    return list(sides.values())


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


_METHODS: dict[str, Callable[[Sides, int | None, Executor | None], Estimate]] = {
    "auto": _auto,
    "discrete": _discrete,
    "gaussian": _gaussian,
    "copula": _copula,
    "ksg": _ksg,
}
