"""Causal-state reconstruction: grow candidate machines, and keep the one with the shortest code."""

import math
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from fewbits.core.errors import FewbitsError, warn, whole_number
from fewbits.core.jit import kernel
from fewbits.core.parallel import checkpoint
from fewbits.core.types import Array, int64
from fewbits.data.symbols import Symbols, as_symbols
from fewbits.sequences.codes import naming_bits
from fewbits.sequences.dirichlet import dirichlet, sparse_bits
from fewbits.sequences.entropies import plugin_bits
from fewbits.sequences.futures import MAX_STATES, NO_EDGE, candidates, find_words
from fewbits.sequences.machines import EpsilonMachine, build_machine
from fewbits.sequences.weighting import weigh

MAX_LABELS = 64

_FIRST_SAMPLE = 100_000
_BUDGET = 10**6
_HISTORY_BITS = 8
_RIVAL_DEPTH = 3
_LONGEST_WORD = 62
_MOST_CHAIN_STATES = 20
_MOST_MERGERS = 16
# Emissions within this many standard errors may belong to one state.
_ALIKE = 4
_FEWEST_VISITS = 10
# Structure that a machine misses matters once it is worth this many bits.
_MARGIN = 20


class _Fit(NamedTuple):
    """A machine's code length and counts. The last row of `counts` is for an unknown state."""

    bits: float
    successors: Array
    counts: Array
    missed_bits: float


def epsilon_machine(
    x: Any, *, max_history: int | None = None, alphabet: Iterable[Hashable] | None = None
) -> EpsilonMachine:
    """Find the causal states of a stationary sequence of up to 64 labels.

    `max_history` limits the length of the words that are compared; by default the data set it.
    If the data cannot support a machine, this warns, and the result's `caveat` says why.
    """
    data = as_symbols(x, alphabet=alphabet)
    if len(data.alphabet) > MAX_LABELS:
        raise FewbitsError(f"a machine takes up to {MAX_LABELS} labels, not {len(data.alphabet):,}")
    limit = _LONGEST_WORD if max_history is None else whole_number("max_history", max_history, 1)
    machine = _reconstruct(data, max_history=limit)
    if machine.caveat:
        warn(f"the data do not support a machine: {machine.caveat}")
    return machine


def seek_machine(data: Symbols, rival_bits: float = math.inf) -> EpsilonMachine | None:
    """The machine within a work budget, supported or not, or None if there are too many labels."""
    if len(data.alphabet) > MAX_LABELS:
        return None
    return _reconstruct(data, most_searched=_BUDGET, rival_bits=rival_bits)


def supported(machine: EpsilonMachine | None) -> EpsilonMachine | None:
    """The machine, if the data support it."""
    return machine if machine and not machine.caveat else None


def _reconstruct(
    data: Symbols,
    *,
    max_history: int = _LONGEST_WORD,
    most_searched: float = math.inf,
    rival_bits: float = math.inf,
) -> EpsilonMachine:
    """Search the start of the data, and more of it while the machine leaves structure unexplained.

    `rival_bits` is the length of another code, which the best fit of these states should beat.
    """
    searched, fits = _FIRST_SAMPLE, []
    while True:
        fit = _search(data.head(searched), max_history)
        fits.append(_fit(data, fit.successors) if searched < len(data) else fit)
        # More data can ask for more states than there are, and then an earlier machine is better.
        fit = min(reversed(fits), key=lambda each: each.bits)
        unforeseen = fit.counts[:-1][fit.successors == NO_EDGE].any()
        if searched >= min(len(data), most_searched) or not (
            unforeseen or fit.missed_bits > _MARGIN
        ):
            break
        searched *= 10
    counts = np.where(fit.successors == NO_EDGE, 0, fit.counts[:-1])
    # With many labels `_fit` looks back one symbol, which shows nothing that a chain misses.
    if rival_bits == math.inf and len(data.alphabet) ** 2 > 2**_HISTORY_BITS:
        rival_bits = weigh(data, _RIVAL_DEPTH).bits
    fit = fit._replace(missed_bits=max(fit.missed_bits, _fitted_bits(fit.counts) - rival_bits))
    return build_machine(data.alphabet, fit.successors, counts, fit.bits, _caveat(fit))


def _search(data: Symbols, max_history: int) -> _Fit:
    size, tried = len(data.alphabet), set()

    def shortest(best: _Fit, tables: Iterable[Array]) -> _Fit:
        for successors in (part for table in tables for part in _closed_parts(table)):
            checkpoint()
            if successors.tobytes() not in tried:
                tried.add(successors.tobytes())
                fit = _fit(data, successors)
                used = np.where(successors == NO_EDGE, 0, fit.counts[:-1]).any(axis=1)
                best = fit if fit.bits < best.bits and used.all() else best
        return best

    best, words = _fit(data, np.zeros((1, size), np.int64)), find_words(data, max_history)
    best = shortest(best, [*candidates(data, words, boldness=1.0), *_chains(size)])
    if best.missed_bits > _MARGIN:
        best = shortest(best, candidates(data, words, boldness=2.0))
    while (merged := shortest(best, _mergers(best))) is not best:
        best = merged
    return best


def _mergers(fit: _Fit) -> Iterator[Array]:
    """The machine with a state replaced by another, for the pairs that emit most alike."""
    counts = fit.counts[:-1]
    shares, visits = counts / counts.sum(axis=1, keepdims=True), counts.sum(axis=1)
    distances = np.abs(shares[:, None] - shares).sum(axis=2)
    distances *= np.sqrt(np.minimum.outer(visits, visits) / counts.shape[1])
    pairs = np.argwhere((distances < _ALIKE) & ~np.eye(len(counts), dtype=bool))
    for dropped, kept in pairs[distances[*pairs.T].argsort(kind="stable")[:_MOST_MERGERS]]:
        yield np.where(fit.successors == dropped, kept, fit.successors)


def _chains(size: int) -> list[Array]:
    """Markov chains of orders 1 and 2, which win when states are too alike to be grown apart."""
    states = [size, size**2] if size**2 <= _MOST_CHAIN_STATES else [size]
    return [np.arange(count * size).reshape(count, size) % count for count in states]


def _closed_parts(successors: Array) -> list[Array]:
    """Each set of states that reach one another and no others, as a machine in a standard order."""
    targets = [dict.fromkeys(each for each in row if each >= 0) for row in successors.tolist()]

    def reached(start: int) -> list[int]:
        order, seen = [start], {start}
        for state in order:
            if len(order) == len(targets):
                break
            order += [each for each in targets[state] if each not in seen]
            seen.update(targets[state])
        return order

    def renumbered(order: list[int]) -> Array:
        # The extra last place serves `NO_EDGE`.
        places = np.full(len(targets) + 1, NO_EDGE)
        places[order] = range(len(order))
        return np.asarray(places[successors[order]])

    orders = [reached(state) for state in range(len(targets))]
    sizes = [len(order) for order in orders]
    closed = {min(o): o for o in orders if min(map(sizes.__getitem__, o)) == len(o)}
    return [
        min(
            (renumbered(orders[state]) for state in part),
            key=lambda t: (t + 1).astype(np.uint8).tobytes(),
        )
        for _, part in sorted(closed.items())
    ]


def _fit(data: Symbols, successors: Array) -> _Fit:
    """Name the machine, then send the data with a KT code for each state."""
    states, size = successors.shape
    width = max((size - 1).bit_length(), 1)
    history = _HISTORY_BITS // width
    counts = np.zeros((states + 1, 1 << width * history, size), np.int32)
    _follow(data.codes, data.runs, successors, width, counts)
    lengths = []
    for _ in range(history + 1):
        rows = np.arange(0, counts.size + 1, size, dtype=np.int32)
        by_state = sparse_bits(rows, counts.ravel(), dirichlet(size)).reshape(states + 1, -1)
        lengths.append(float(by_state[:-1].sum()))
        if counts.shape[1] > 1:  # drop the oldest symbol
            counts = counts.reshape(states + 1, 1 << width, -1, size).sum(axis=1, dtype=np.int32)
    model = naming_bits(states - 1) + successors.size * math.log2(states + 1)
    # Each symbol with no transition is pointed out, or losing the state would be a free extra one.
    unforeseen = int(counts[:-1, 0][successors == NO_EDGE].sum())
    unknown = float(by_state[-1, 0]) + unforeseen * math.log2(len(data))
    return _Fit(model + unknown + lengths[-1], successors, counts[:, 0], lengths[-1] - min(lengths))


def _fitted_bits(counts: Array) -> float:
    """The cost of the symbols whose state is known, under their own frequencies."""
    return sum(int(row.sum()) * plugin_bits(row) for row in counts[:-1] if row.any())


def _caveat(fit: _Fit) -> str | None:
    visits = fit.counts.sum(axis=1)
    if visits[:-1].min() < _FEWEST_VISITS * np.count_nonzero(fit.counts[visits[:-1].argmin()]):
        return "there are too few symbols to tell states apart"
    if fit.missed_bits > _MARGIN:
        return (
            f"the best one of up to {MAX_STATES} states leaves {fit.missed_bits:,.0f} bits of "
            "structure unexplained"
        )
    taken = np.where(fit.counts[:-1], fit.successors, NO_EDGE)
    if len(_closed_parts(taken)[0]) < len(taken):
        return "some states are left for good, so the source is not stationary"
    if visits[-1] > visits.sum() / 2:
        return "the state is unknown for most of the data"
    return None


@kernel
def _follow(codes: Array, runs: Array, successors: Array, width: int, counts: Array) -> None:
    """Count each symbol by its state and its recent history.

    After a break, or a symbol that the machine does not foresee, every state is possible until the
    symbols rule out all but one.
    """
    states, mask = len(successors), np.uint64(counts.shape[1] - 1)
    everything = -1 if states == MAX_STATES else (1 << states) - 1
    for run in range(len(runs) - 1):
        state, possible, history = NO_EDGE, everything, np.uint64(0)
        for position in range(np.uint64(runs[run]), np.uint64(runs[run + 1])):
            symbol = codes[position]
            if state == NO_EDGE and possible & (possible - 1) == 0:
                state, possible = trailing_zeros(possible), everything
            if state == NO_EDGE:
                counts[states, history, symbol] += 1
                following = 0
                for each in range(states):
                    if possible >> each & 1 and successors[each, symbol] != NO_EDGE:
                        following |= 1 << successors[each, symbol]
                possible = following if following else everything
            else:
                counts[np.uint64(state), history, symbol] += 1
                state = int64(successors[np.uint64(state), symbol])
            history = (history << np.uint64(width) | np.uint64(symbol)) & mask
