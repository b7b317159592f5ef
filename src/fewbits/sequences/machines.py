"""An ε-machine: its measures, its samples and its stored form."""

import json
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from fewbits.core.errors import FewbitsError, whole_number
from fewbits.core.result import Result, frozen
from fewbits.core.types import Array, Rng
from fewbits.data.sources import unifilar
from fewbits.data.symbols import MAX_SYMBOLS
from fewbits.sequences.futures import MAX_STATES, NO_EDGE

_FORMAT, _VERSION = "fewbits-machine", 1
# Beliefs are merged down to this many, or for a large machine to this many numbers after a step.
_MOST_BELIEFS, _MOST_NUMBERS = 1000, 2**18
_MOST_STEPS = 2000


class Transition(NamedTuple):
    """From state `source`, `symbol` was seen `times` times, and leads to `target`."""

    source: str
    symbol: Hashable
    target: str
    probability: float
    times: int


@frozen
class EpsilonMachine(Result):
    """The recurrent causal states of a process, and its measures in bits.

    `bits` is the code length of the data, the machine included. `caveat` is None, or says why the
    data do not support this machine.
    """

    states: tuple[str, ...]
    entropy_rate: float
    statistical_complexity: float
    excess_entropy: float
    state_probabilities: Array
    transitions: tuple[Transition, ...]
    alphabet: tuple[Hashable, ...]
    bits: float
    caveat: str | None
    _successors: Array
    _counts: Array

    def sample(self, length: int, *, rng: Rng = None) -> list[Hashable]:
        """A new sequence from the machine."""
        length = whole_number("length", length, 0, MAX_SYMBOLS)
        codes = unifilar(length, _emissions(self._counts), np.maximum(self._successors, 0), rng=rng)
        return [self.alphabet[code] for code in codes.tolist()]

    def to_json(self) -> str:
        """The machine as text that `from_json` restores exactly."""
        try:
            alphabet = json.loads(json.dumps(self.alphabet, allow_nan=False))
        except (TypeError, ValueError) as error:
            raise FewbitsError(f"labels must be text, numbers or tuples of them: {error}") from None
        tables = {"successors": self._successors.tolist(), "counts": self._counts.tolist()}
        fields = {"alphabet": alphabet, **tables, "bits": self.bits, "caveat": self.caveat}
        return json.dumps({"format": _FORMAT, "version": _VERSION, **fields})

    @staticmethod
    def from_json(text: str | bytes) -> "EpsilonMachine":
        """Restore what `to_json` gave."""
        try:
            stored = json.loads(text)
            if (stored["format"], stored["version"]) != (_FORMAT, _VERSION):
                raise ValueError(f"this release reads {_FORMAT} version {_VERSION}")
            alphabet = _as_tuples(list(stored["alphabet"]))
            successors, counts = (
                np.array(stored[key], np.int64) for key in ("successors", "counts")
            )
            if not (
                successors.shape == counts.shape == (len(counts), len(set(alphabet)))
                and len(counts) <= MAX_STATES
                and (counts >= 0).all()
                and counts.any(axis=1).all()
                and (successors >= np.where(counts, 0, NO_EDGE)).all()
                and (successors < len(counts)).all()
            ):
                raise ValueError("its tables do not fit together")
            return build_machine(
                alphabet, successors, counts, float(stored["bits"]), stored["caveat"]
            )
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
            raise FewbitsError(f"not a saved machine: {error}") from None


def build_machine(
    alphabet: tuple[Hashable, ...],
    successors: Array,
    counts: Array,
    bits: float,
    caveat: str | None,
) -> EpsilonMachine:
    """Work out a machine's measures from its counts."""
    emissions, size = _emissions(counts), len(counts)
    # moves[a, s, t] is the chance of going from s to t on symbol a.
    moves = emissions.T[:, :, None] * (successors.T[:, :, None] == np.arange(size))
    balance = np.vstack([moves.sum(axis=0).T - np.eye(size), np.ones(size)])
    stationary = np.maximum(np.linalg.lstsq(balance, np.eye(size + 1)[-1])[0], 0)
    stationary /= stationary.sum()
    names = tuple(chr(ord("A") + s % 26) + str(s // 26 or "") for s in range(size))
    transitions = tuple(
        Transition(
            names[s],
            alphabet[a],
            names[successors[s, a]],
            float(emissions[s, a]),
            int(counts[s, a]),
        )
        for s, a in np.argwhere(counts).tolist()
    )
    rate, complexity = float(stationary @ _entropies(emissions)), float(_entropies(stationary))
    excess = min(_excess_entropy(stationary, emissions, moves), complexity)
    measures = rate, complexity, excess
    return EpsilonMachine(
        names, *measures, stationary, transitions, alphabet, bits, caveat, successors, counts
    )


def _emissions(counts: Array) -> Array:
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def _entropies(chances: Array) -> Array:
    return np.asarray(0.0 - (chances * np.log2(np.where(chances > 0, chances, 1))).sum(axis=-1))


def _excess_entropy(stationary: Array, emissions: Array, moves: Array) -> float:
    """The extra surprise of an observer who starts not knowing the state, summed over all time.

    Each row of `masses` is a belief about the state, times the chance of holding it.
    """
    own_entropies, masses, total = _entropies(emissions), stationary[None], 0.0
    signature = np.random.default_rng(0).integers(1, 2**40, len(stationary))
    most = min(_MOST_BELIEFS, _MOST_NUMBERS // emissions.size)
    for _ in range(_MOST_STEPS):
        # An observer who knows the state pays nothing more.
        masses = masses[np.count_nonzero(masses, axis=1) > 1]
        weights = masses.sum(axis=1, keepdims=True)
        if (weights[:, 0] - masses.max(axis=1)).sum() < 1e-9:
            break
        # Merge beliefs that are alike, the more coarsely the more there are.
        for grain in 10.0 ** np.arange(5, -1, -1):
            keys, group = np.unique(
                (masses / weights * grain).round().astype(np.int64) @ signature, return_inverse=True
            )
            if len(keys) <= most:
                break
        merged = np.zeros((len(keys), len(stationary)))
        np.add.at(merged, group, masses)
        weights = merged.sum(axis=1, keepdims=True)
        total += float(
            weights[:, 0] @ _entropies(merged / weights @ emissions)
            - merged.sum(axis=0) @ own_entropies
        )
        masses = (merged @ moves).reshape(-1, len(stationary))
    return max(total, 0.0)


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value
