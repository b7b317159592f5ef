"""Groups of inputs that keep the most about a target (Slonim, Friedman and Tishby 2002)."""

import bisect
import functools
import math
from collections.abc import Callable, Hashable
from concurrent.futures import Executor
from typing import Any

import numpy as np

from fewbits.bottleneck.heldout import heldout_nats
from fewbits.bottleneck.joint import Joint, as_joint, entropy, information
from fewbits.bottleneck.sequential import best_labels, map_runs, refine, restart
from fewbits.core.errors import FewbitsError, whole_number
from fewbits.core.randomness import draw_seed, generator
from fewbits.core.result import Result, frozen
from fewbits.core.types import Array, Progress, Rng
from fewbits.core.units import Unit, from_nats

MAX_CELLS = 2**25
MAX_CHOSEN = 32
MAX_RESTARTS = 10_000

# Choosing k gives up after this many values in a row that do no better.
_PATIENCE = 2
# It steps by k over this, and then searches the step that first did well enough.
_STRIDE = 4


@frozen
class Clusters(Result):
    """Groups of inputs, the heaviest first.

    `groups` lists each one's members: numbers in rising order, labels heaviest first, and None for
    a missing input. `shares` gives each group's part of the samples.

    `labels` gives the group of each of `names`, the table's rows, or −1
    for an empty row. `complexity` H(Z), `relevance` I(Z;Y), `ceiling` I(X;Y) and their ratio `kept`
    are in-sample. `heldout` is the information that holds on samples that the grouping has not
    seen, with its standard error; both are NaN where it was not scored. `dropped` counts the
    samples that had no target, and `binned` names the sides, "x" or "y", that were cut into ranges.
    """

    groups: tuple[tuple[Hashable, ...], ...]
    shares: Array
    names: tuple[Hashable, ...]
    labels: Array
    complexity: float
    relevance: float
    ceiling: float
    kept: float
    heldout: float
    heldout_error: float
    dropped: int
    binned: tuple[str, ...]
    unit: Unit
    # Where each of `names` comes in rising order, if they are numbers or ranges.
    _places: Array | None


def bottleneck_clusters(
    joint: Any = None,
    k: int | None = None,
    *,
    x: Any = None,
    y: Any = None,
    bins: int | None = None,
    restarts: int = 10,
    folds: int | None = 5,
    rng: Rng = 0,
    unit: Unit = "bits",
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Clusters:
    """Sort the inputs into at most `k` groups that keep the most information about the target.

    The input is as for `bottleneck_curve`. A table of whole counts is also scored by
    cross-validation: its samples are dealt into `folds`, and each fold is predicted from groups
    found without it. `folds=None` skips that. With no `k`, it takes the fewest groups whose
    held-out score is within a standard error of the best.
    """
    scale = from_nats(1, unit)
    table = as_joint(joint, x, y, bins)
    cells, stream = table.cells, generator(rng)
    restarts = whole_number("restarts", restarts, 1, MAX_RESTARTS)
    seed = draw_seed(stream)
    score = None
    if folds is not None and cells.counts.sum() >= 2:
        folds = whole_number("folds", folds, 2, 100)
        tries = math.ceil(restarts / folds)
        score = functools.cache(lambda k: heldout_nats(cells, k, folds, tries, seed, executor))
    inputs = int(np.count_nonzero(np.diff(cells.starts)))
    if k is not None:
        k = whole_number("the number of clusters", k, 1, inputs)
        if k * cells.width > MAX_CELLS:
            raise FewbitsError(
                f"clusters times targets may be at most {MAX_CELLS:,}; ask for fewer"
            )
    elif score is None:
        raise FewbitsError("choosing k takes folds and a table of whole counts; give k")
    else:
        k = _choose(score, max(1, min(inputs, MAX_CHOSEN, MAX_CELLS // cells.width)), progress)
    start = functools.partial(restart, cells, k)
    runs = map_runs(start, stream.spawn(restarts), cells, executor, progress)
    labels = refine(cells, best_labels(runs), k, stream).labels
    heldout, error = score(k) if score else (math.nan, math.nan)
    return _clusters(table, labels, float(np.maximum(heldout, 0)) * scale, error * scale, unit)


def _choose(
    score: Callable[[int], tuple[float, float]], most: int, progress: Progress | None
) -> int:
    best, tried = 1, [1]
    while tried[-1] < most and len(tried) - tried.index(best) <= _PATIENCE:
        tried.append(min(tried[-1] + max(1, tried[-1] // _STRIDE), most))
        best = max(best, tried[-1], key=lambda k: score(k)[0])
        if progress:
            progress(len(tried), None)
    top, error = score(best)
    enough = next(place for place, k in enumerate(tried) if score(k)[0] >= top - error)
    skipped = range(tried[enough - 1] + 1 if enough else 1, tried[enough])
    return skipped.start + bisect.bisect(skipped, False, key=lambda k: score(k)[0] >= top - error)


def _clusters(table: Joint, labels: Array, heldout: float, error: float, unit: Unit) -> Clusters:
    totals = table.cells.row_totals()
    weights = np.bincount(labels, totals)
    order = np.argsort(-weights, kind="stable")
    grouped = table.cells.grouped(labels, len(weights))
    labels = np.where(totals > 0, np.argsort(order)[labels], -1)
    weights = weights[order][: labels.max() + 1]
    members = np.lexsort((-totals if table.places is None else table.places, labels))
    parts = np.split(members, np.searchsorted(labels[members], np.arange(len(weights))))[1:]
    ceiling = table.cells.information()
    relevance = min(information(grouped), ceiling)
    return Clusters(
        groups=tuple(tuple(map(table.names.__getitem__, part.tolist())) for part in parts),
        shares=weights / weights.sum(),
        names=tuple(table.names),
        labels=labels,
        complexity=from_nats(entropy(weights), unit),
        relevance=from_nats(relevance, unit),
        ceiling=from_nats(ceiling, unit),
        kept=relevance / ceiling if ceiling > 1e-12 else math.nan,
        heldout=heldout,
        heldout_error=error,
        dropped=table.dropped,
        binned=table.binned,
        unit=unit,
        _places=table.places,
    )
