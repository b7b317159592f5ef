"""A small set of columns, each of which tells something that the others do not.

Counts in coarse bins propose columns, and the neighbour estimate decides. Bins alone would take a
near-copy for news, since it tells where in its bin the original lies.
"""

import functools
import itertools
import math
from collections.abc import Mapping, Sequence, Set
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from fewbits.core.errors import warn
from fewbits.core.parallel import ordered_map
from fewbits.core.types import Array
from fewbits.data.arguments import rows_of
from fewbits.data.tables import Column
from fewbits.information.bins import Bins, BinTable, binned, conditional_scores, count_logs
from fewbits.information.estimates import clears, many_neighbours, naming_cost
from fewbits.information.ksg import Estimate
from fewbits.information.subjects import Subjects, estimate_across
from fewbits.information.variables import Variable, join, labelled, variable_of

MOST_SELECTED = 10
MOST_PAIRED = 1000

# Rows to select on: a twentieth of the table, within these limits.
_ROWS = (10_000, 50_000)
_PAIR_CELLS = 500_000_000
_QUANTILES, _LABELS = 4, 8
_ROWS_A_STRATUM = 30
_BATCH = 4
# The z-score in bins that a column or a pair needs for a hearing, if it is not significant alone.
_PROMISING = 3
# What a column that is significant alone pays for its name, in nats.
_KNOWN = 0.5
# A column must add this share of what the set already tells.
_WORTHWHILE = 0.02

# One column or a pair, by position.
Group = tuple[int, ...]


class _Trial(NamedTuple):
    candidate: Variable
    target: Variable
    given: Variable | None
    subjects: Subjects | None


def select(
    columns: Mapping[str, Column],
    significant: Set[str],
    target: Column,
    subjects: Subjects | None,
    rng: np.random.Generator,
    executor: Executor | None,
) -> tuple[str, ...]:
    """Add columns while they help, then drop any that the later ones made needless.

    `columns` are in order, best first.
    """
    n, names = len(target), list(columns)
    rows = np.sort(rng.choice(n, min(n, max(_ROWS[0], min(n // 20, _ROWS[1]))), replace=False))
    search = _Search(
        [rows_of(column, rows) for column in columns.values()],
        rows_of(target, rows),
        subjects and subjects.subset(rows),
        executor,
    )
    known = [index for index, name in enumerate(names) if name in significant]
    return tuple(names[index] for index in search.prune(*search.grow(known)))


class _Search:
    def __init__(
        self,
        columns: Sequence[Column],
        target: Column,
        subjects: Subjects | None,
        executor: Executor | None,
    ) -> None:
        self.variable = functools.cache(lambda index: variable_of(columns[index]))
        self.bins = BinTable.of([binned(column, _QUANTILES, _LABELS) for column in columns])
        self.target, self.target_bins = variable_of(target), binned(target, _QUANTILES, _LABELS)
        self.subjects, self.executor = subjects, executor
        self.logs = count_logs(len(target))

    def grow(self, known: list[int]) -> tuple[list[int], float]:
        """The chosen columns in order, and the nats that they tell."""
        chosen, count = known[:1], len(self.bins.sizes)
        told = self._gains([((chosen[0],), [])])[0].nats if chosen else 0.0
        others = sorted(set(range(count)) - set(known))
        pairs = self._pairs(others)
        costs: dict[Group, float] = {(index,): _KNOWN for index in known[1:]}
        costs |= {(index,): naming_cost(count) for index in others}
        costs |= {pair: naming_cost(math.comb(len(others), 2)) for pair in pairs}
        chosen, told = self._extend(chosen, told, costs)
        if len(chosen) > MOST_SELECTED // 2:
            return chosen, told
        # Beside a proxy for their sum, two causes add little one at a time, and much together.
        pairs = list(itertools.combinations([i for i in known if i not in chosen][:3], 2))
        return self._extend(chosen, told, {pair: naming_cost(len(pairs)) for pair in pairs})

    def _extend(
        self, chosen: list[int], told: float, costs: dict[Group, float]
    ) -> tuple[list[int], float]:
        """Take the best helpful candidate of each batch, until two batches in a row have none."""
        misses = 0
        while misses < 2 and (batch := self._propose(costs, chosen)):
            gains = self._gains([(group, chosen) for group in batch])
            helpful = {}
            for group, gain in zip(batch, gains, strict=True):
                if gain.nats > _WORTHWHILE * told and clears(gain, costs[group], self.target.n):
                    helpful[group] = gain.nats
                else:
                    del costs[group]
            misses = 0 if helpful else misses + 1
            if helpful:
                best = max(helpful, key=helpful.__getitem__)
                chosen, told = [*chosen, *best], told + helpful[best]
        return chosen, told

    def prune(self, chosen: list[int], told: float) -> list[int]:
        """Drop the least useful column, for as long as it adds next to nothing."""
        # The latest comes first, so that of two equals the better ranked stays.
        doubtful = chosen[::-1]
        while len(chosen) > 1 and doubtful:
            trials = [((one,), [other for other in chosen if other != one]) for one in doubtful]
            gains = dict(zip(doubtful, (gain.nats for gain in self._gains(trials)), strict=True))
            doubtful = [one for one in doubtful if gains[one] <= _WORTHWHILE * told / 2]
            if doubtful:
                weakest = min(doubtful, key=gains.__getitem__)
                doubtful.remove(weakest)
                chosen = [one for one in chosen if one != weakest]
        return chosen

    def _propose(self, costs: Mapping[Group, float], chosen: list[int]) -> list[Group]:
        strata = np.zeros(self.target.n, np.int32)
        for index in chosen:
            finer = labelled(strata * (_LABELS + 1) + self.bins.codes[index]).cells
            if finer.max() <= max(_LABELS, len(strata) // _ROWS_A_STRATUM):
                strata = finer
        scores = conditional_scores(self.bins, self.target_bins, strata, self.logs)
        promise = {
            group: math.inf if len(group) > 1 else scores[group[0]]
            for group in costs
            if len({*group, *chosen}) == len(group) + len(chosen) <= MOST_SELECTED
        }
        # With nothing chosen, the p-values have already spoken for single columns.
        needed = _PROMISING if chosen else math.inf
        heard = [g for g in promise if costs[g] == _KNOWN or promise[g] >= needed]
        return sorted(heard, key=lambda group: -promise[group])[:_BATCH]

    def _gains(self, trials: Sequence[tuple[Group, list[int]]]) -> list[Estimate]:
        def joined(indices: Sequence[int]) -> Variable:
            return join([self.variable(index) for index in indices])

        items = [
            _Trial(joined(group), self.target, joined(given) if given else None, self.subjects)
            for group, given in trials
        ]
        return list(ordered_map(_gain, items, executor=self.executor))

    def _pairs(self, indices: list[int]) -> list[Group]:
        """The most promising pairs among columns that tell nothing alone."""
        if len(indices) > MOST_PAIRED:
            warn(f"looked for pairs among {MOST_PAIRED:,} of {len(indices):,} weak columns")
        indices = indices[:MOST_PAIRED]
        if len(indices) < 2:
            return []
        every = slice(None, None, 1 + math.comb(len(indices), 2) * self.target.n // _PAIR_CELLS)
        codes, sizes, ordered = (field[indices] for field in self.bins)
        task = functools.partial(
            _pair_scores,
            BinTable(np.ascontiguousarray(codes[:, every]), sizes, ordered),
            self.target_bins._replace(codes=self.target_bins.codes[every]),
        )
        firsts = np.array_split(np.arange(len(indices) - 1), 1 + len(indices) // 20)
        scores = np.concatenate(list(ordered_map(task, firsts, executor=self.executor)))
        first, second = np.triu_indices(len(indices), 1)
        best = np.argsort(-scores, kind="stable")[:_BATCH]
        return [(indices[first[i]], indices[second[i]]) for i in best if scores[i] > _PROMISING]


def _gain(trial: _Trial) -> Estimate:
    candidate, target, given, subjects = trial
    return estimate_across(subjects, candidate, target, given, k=many_neighbours(candidate, target))


def _pair_scores(columns: BinTable, target: Bins, firsts: Array) -> Array:
    logs = count_logs(len(target.codes))
    scores = []
    for first in firsts:
        later = BinTable(*(field[first + 1 :] for field in columns))
        scores.append(conditional_scores(later, target, columns.codes[first], logs))
    return np.concatenate(scores)
