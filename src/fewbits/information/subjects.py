"""Rows that come from repeated subjects: their null, and estimates that allow for them."""

import math
from typing import NamedTuple

import numpy as np

from fewbits.core.types import Array
from fewbits.data.labels import number
from fewbits.information.estimates import above_noise, estimate
from fewbits.information.ksg import Estimate
from fewbits.information.variables import Variable

# Subjects trade places with those nearest in size, about this many.
_PEERS = 10
_DRAWS = 8
_FEWEST_TO_SAMPLE = 20


class Subjects(NamedTuple):
    """Who each row belongs to."""

    owner: Array
    sizes: Array
    rows: Array  # each subject's rows in turn, from `starts`
    starts: Array

    @classmethod
    def of(cls, codes: Array) -> "Subjects":
        """A row with a negative code is a subject of its own."""
        owner = number(np.where(codes < 0, -1 - np.arange(len(codes)), codes)).with_gaps()
        sizes = np.bincount(owner)
        return cls(owner, sizes, np.argsort(owner, kind="stable"), np.cumsum(sizes) - sizes)

    def subset(self, rows: Array) -> "Subjects":
        return Subjects.of(self.owner[rows])

    def one_row_each(self, rng: np.random.Generator) -> Array:
        return np.asarray(self.rows[self.starts + rng.integers(self.sizes)])

    def shuffle(self, rng: np.random.Generator) -> Array:
        """A source for each row: a subject takes another's rows, in a cycle from a random start."""
        count = len(self.sizes)
        peers = np.searchsorted(np.sort(self.sizes), self.sizes) * (count // _PEERS) // count
        donors = np.empty(count, np.intp)
        donors[np.argsort(peers, kind="stable")] = np.argsort(peers + rng.random(count))
        donor, offset = (
            np.repeat(donors, self.sizes),
            np.repeat(rng.integers(self.sizes[donors]), self.sizes),
        )
        sources = np.empty_like(self.rows)
        place = (np.arange(len(sources)) + offset) % self.sizes[donor]
        sources[self.rows] = self.rows[self.starts[donor] + place]
        return sources


def estimate_across(
    subjects: Subjects | None,
    x: Variable,
    y: Variable,
    given: Variable | None = None,
    *,
    k: int | None = None,
) -> Estimate:
    """Information that holds across subjects, not what comes of recognising one.

    It is the greater of two cautious estimates: the excess over shuffled subjects, which misses
    traits that are constant in a subject, and that from one row each, which needs many subjects.
    """
    whole = estimate(x, y, given, k=k)
    if subjects is None:
        return whole
    rng = np.random.default_rng(0)
    null = [estimate(x.reorder(subjects.shuffle(rng)), y, given, k=k).nats for _ in range(_DRAWS)]
    noise = math.hypot(whole.noise, 1.5 * np.std(null, ddof=1))
    excess = Estimate(whole.nats - float(np.mean(null)), noise)
    best = Estimate(above_noise(excess), noise)
    if len(subjects.sizes) >= _FEWEST_TO_SAMPLE:
        samples = [subjects.one_row_each(rng) for _ in range(_DRAWS)]
        draws = [
            estimate(x.subset(rows), y.subset(rows), given and given.subset(rows))
            for rows in samples
        ]
        nats, noise, *_ = np.mean(draws, axis=0).tolist()
        best = max(best, Estimate(min(nats, whole.nats), noise))
    return best
