"""`rank`: which columns of a table carry information about a target."""

import functools
import math
from collections.abc import Mapping
from concurrent.futures import Executor
from typing import Any, NamedTuple

import numpy as np

from fewbits.core.errors import warn, whole_number
from fewbits.core.parallel import ordered_map
from fewbits.core.randomness import generator
from fewbits.core.types import Array, Progress, Rng
from fewbits.core.units import LN2
from fewbits.data.arguments import (
    Names,
    check_order,
    columns_of,
    rows_of,
)
from fewbits.data.columns import as_column
from fewbits.data.tables import Column, Table
from fewbits.information.estimates import clears, naming_cost
from fewbits.information.ksg import Estimate
from fewbits.information.preparation import prepare
from fewbits.information.results import LEVEL, Missingness, Ranking
from fewbits.information.selection import select
from fewbits.information.significance import PValues, p_values
from fewbits.information.subjects import Subjects, estimate_across
from fewbits.information.variables import Variable, columns_in_flight, labelled, variable_of

_FEWEST_PERMUTATIONS, _MOST_PERMUTATIONS = 19, 100_000
_SMALL_TABLE = 2_000_000
_TASK_CELLS = 50_000
# Small classes are tested at this share of the level, beside the shuffles.
_SMALL_CLASS_SHARE = 0.1


class _Score(NamedTuple):
    values: Estimate
    present: float
    missingness: Estimate


def rank(
    table: Any,
    target: Any,
    *,
    permutations: int | None = None,
    groups: Any = None,
    categorical: Names = None,
    ordered: Names = None,
    ignore: Names = None,
    collapse: bool = True,
    rng: Rng = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Ranking:
    """Rank a table's columns by their mutual information with `target`.

    `table` is a pandas, Polars or Arrow table, a dict of columns, a matrix or a table file's path.
    `target`, and `groups` for rows that come from repeated subjects, are each a column's name or
    its values. `categorical` names columns whose numbers are labels, `ordered` those whose labels
    are numbers or dates, and `ignore` those to leave out. Rows that are copies count once, unless
    `collapse` is False.

    `permutations` shuffles of the target give the p-values: by default 999, or 199 beyond two
    million cells. With 0 there are scores alone, and no p-values or selection.
    """
    if permutations is not None and whole_number("permutations", permutations):
        whole_number(
            "permutations, unless 0,", permutations, _FEWEST_PERMUTATIONS, _MOST_PERMUTATIONS
        )
    shuffler = generator(rng)
    columns, target, outcome, subjects, copies = prepare(
        table,
        target,
        groups=groups,
        categorical=categorical,
        ordered=ordered,
        ignore=ignore,
        collapse=collapse,
    )
    n, variable = len(outcome), variable_of(outcome)
    if not outcome.ordered and variable.levels > max(n / 2, 10):
        warn(f"most labels of {target!r} are too rare to learn about; is it an ID, or numbers?")
    found = _scores(columns, variable, subjects, executor, progress)
    for name in columns:
        if found[name].values.saturated:
            warn(f"column {name!r} all but determines the target: its estimate is saturated")
    scores = {name: each.values.nats / LN2 * each.present for name, each in found.items()}

    if permutations is None:
        permutations = 999 if max(n, 500) * len(columns) <= _SMALL_TABLE else 199
    chances = PValues({}, {})
    if permutations:
        shuffled = p_values(columns, outcome, subjects, permutations, shuffler, executor, progress)
        chances = _with_small_classes(shuffled, found, permutations)
    order = sorted(
        columns, key=lambda name: (-round(scores[name], 12), chances.values.get(name, 1))
    )
    selected: tuple[str, ...] = ()
    if permutations:
        informative = [name for name, p in chances.missingness.items() if p <= LEVEL]
        significant = {name for name, p in chances.values.items() if p <= LEVEL} | set(informative)
        best_first = {name: columns[name] for name in order}
        selected = select(best_first, significant, outcome, subjects, shuffler, executor)
    else:
        cost = naming_cost(len(columns))
        informative = [name for name in order if clears(found[name].missingness, cost, n)]

    discrete = not outcome.ordered or len(np.unique(outcome.values)) <= max(2, math.sqrt(n))
    entropy = variable.entropy / LN2 if discrete else None
    return Ranking(
        target=target,
        columns=tuple(order),
        selected=selected,
        information={name: found[name].values.nats / LN2 for name in order},
        present={name: found[name].present for name in order},
        scores={name: scores[name] for name in order},
        shares={name: min(1.0, scores[name] / entropy) for name in order} if entropy else {},
        p_values={name: chances.values[name] for name in order if permutations},
        missingness={
            name: Missingness(found[name].missingness.nats / LN2, chances.missingness.get(name))
            for name in informative
        },
        kinds={target: outcome.kind} | {name: columns[name].kind for name in order},
        target_entropy=entropy,
        rows=n,
        copies=copies,
        subjects=len(subjects.sizes) if subjects else None,
        permutations=int(permutations),
    )


def information_scores(X: Any, y: Any, *, categorical: Names = None) -> Array:
    """Each column's score from `rank`, in bits: a `score_func` for scikit-learn's `SelectKBest`.

    `categorical` lists the columns, by name or by position from 0, whose numbers are labels.
    """
    check_order(X, y)
    table = Table(columns_of(X))
    scores = rank(table, as_column(y), permutations=0, categorical=categorical).scores
    return np.array([scores[name] for name in table.columns])


def _with_small_classes(
    shuffled: PValues, found: Mapping[str, _Score], permutations: int
) -> PValues:
    """Lower each p-value to its Bonferroni bound from small classes, which bins blur."""
    factor = sum(map(len, shuffled)) / _SMALL_CLASS_SHARE

    def lowered(p_value: float, estimate: Estimate) -> float:
        return min(p_value, max(factor * estimate.chance, 1 / (permutations + 1)))

    return PValues(
        {name: lowered(p, found[name].values) for name, p in shuffled.values.items()},
        {name: lowered(p, found[name].missingness) for name, p in shuffled.missingness.items()},
    )


def _scores(
    columns: Mapping[str, Column],
    target: Variable,
    subjects: Subjects | None,
    executor: Executor | None,
    progress: Progress | None,
) -> dict[str, _Score]:
    listing, size = list(columns.values()), max(1, _TASK_CELLS // max(target.n, 500))
    batches = [listing[at : at + size] for at in range(0, len(listing), size)]
    task = functools.partial(_score_each, target, subjects)
    found = ordered_map(
        task, batches, executor=executor, in_flight=columns_in_flight(target.n), progress=progress
    )
    return dict(zip(columns, (score for batch in found for score in batch), strict=True))


def _score_each(target: Variable, subjects: Subjects | None, columns: list[Column]) -> list[_Score]:
    return [_score(column, target, subjects) for column in columns]


def _score(column: Column, target: Variable, subjects: Subjects | None) -> _Score:
    missing = column.missing
    rows = np.flatnonzero(~missing)
    values = missingness = Estimate(0.0)
    if len(rows) == len(column):
        values = estimate_across(subjects, variable_of(column), target)
    elif len(rows) > 1:
        missingness = estimate_across(subjects, labelled(missing), target)
        present = variable_of(rows_of(column, rows))
        values = estimate_across(subjects and subjects.subset(rows), present, target.subset(rows))
    return _Score(values, len(rows) / len(column), missingness)
