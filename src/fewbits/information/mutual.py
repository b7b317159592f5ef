"""`mutual_information`: checks its input, and hands it to a method."""

import math
from concurrent.futures import Executor
from typing import Any

import numpy as np

from fewbits.core.errors import FewbitsError, one_of, warn, whole_number
from fewbits.core.text import counted
from fewbits.core.units import Unit, from_nats
from fewbits.data.arguments import (
    Names,
    check_numeric_text,
    check_order,
    columns_of,
    listed,
    rows_of,
)
from fewbits.information.methods import METHODS, Method, Sides

MOST_NEIGHBOURS = 1000
# Beyond so many numeric columns, each row is compared with most others.
_FEW_AXES = 10
MOST_COMPARISONS = 10**13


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
    run = METHODS[one_of("method", method, METHODS)]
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
        k = whole_number("k", k, 1, min(n - 1, MOST_NEIGHBOURS))
    if method in ("auto", "ksg"):
        _check_work(n, sum(column.ordered for side in sides for column in side))
    found = run(sides, k, executor)
    if found.saturated:
        warn(
            "the estimate is saturated: one side is all but a function of the other, "
            f"and {n:,} rows cannot show how much information there is"
        )
    return from_nats(max(0.0, found.nats), unit)


def _check_work(n: int, axes: int) -> None:
    if axes > _FEW_AXES and n * n * axes > MOST_COMPARISONS:
        raise FewbitsError(
            f"with {axes:,} numeric columns, neighbours are sought among at most "
            f'{math.isqrt(MOST_COMPARISONS // axes):,} rows; take a sample, or use method="copula"'
        )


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
