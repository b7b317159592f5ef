"""Markov chains: their mixture codes, their held-out cost, and the choice of an order."""

import math
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from fewbits.core.errors import real_number, warn
from fewbits.core.result import Result, frozen
from fewbits.core.types import Array
from fewbits.data.labels import code_type
from fewbits.data.symbols import Symbols, as_symbols
from fewbits.sequences.codes import Code, naming_bits
from fewbits.sequences.counts import MAX_ORDER, check_order, count_contexts, descend
from fewbits.sequences.dirichlet import (
    KT,
    check_alpha,
    dirichlet,
    fitted_bits,
    marked_bits,
    row_bits,
)
from fewbits.sequences.entropies import plugin_bits

# Noise beats a code that fits it by this many bits with a chance of at most 2**-5.
MARGIN_BITS = 5

_FIRST_LIMITS = (3, 24)


@frozen
class HoldoutCode(Result):
    """The KT code of the training symbols, and the cost of the rest under that frozen fit."""

    order: int
    bits: float
    train_bits: float
    heldout_bits: float
    n_train: int
    n_heldout: int


@frozen
class OrderSelection(Result):
    """The chosen `order`, and its `bits`, which include naming it.

    `bits_by_order` are the plain mixture codes from order 0 up. `rank_correlation` is Spearman's,
    between those and `heldout_bits_by_order`.
    """

    order: int
    bits: float
    bits_by_order: tuple[float, ...]
    uniform_bits: float
    margin_bits: float
    heldout_bits_by_order: tuple[float, ...] | None = None
    rank_correlation: float | None = None
    _alphabet: tuple[Hashable, ...] = ()
    _alpha: float = KT


def markov_code(
    x: Any, order: int = 1, *, alpha: float = KT, alphabet: Iterable[Hashable] | None = None
) -> Code:
    """The mixture code for a Markov chain of a given order: KT, or any Dirichlet(`alpha`)."""
    data = as_symbols(x, alphabet=alphabet)
    order, alpha = check_order(order), check_alpha(alpha)
    table, _ = count_contexts(data, order)
    bits = float(row_bits(table, dirichlet(len(data.alphabet), alpha)).sum())
    fitted = min(fitted_bits(table), bits)
    name = f"Markov order {order}"
    return Code(name, bits, bits - fitted, fitted, "kt", order, False, data.alphabet, alpha)


def holdout_code(
    x: Any, order: int = 1, split: float = 0.5, *, alphabet: Iterable[Hashable] | None = None
) -> HoldoutCode:
    """Fit a chain to the first `split` of the transitions, and pay for the rest under that fit.

    Several sequences are cut end to end, so the later ones are held out whole.
    """
    data = as_symbols(x, alphabet=alphabet)
    order, split = check_order(order), real_number("split", split, 0, 1, ends=False)
    n_train = 1 + math.floor((len(data) - 1) * split + 1e-9)
    table, _ = count_contexts(data, order, marked=_from(n_train, len(data)))
    prior = dirichlet(len(data.alphabet))
    train, heldout = float(row_bits(table, prior, unmarked=True).sum()), marked_bits(table, prior)
    return HoldoutCode(order, train + heldout, train, heldout, n_train, len(data) - n_train)


def select_order(
    x: Any,
    max_order: int | None = None,
    heldout: Any = None,
    *,
    alpha: float = KT,
    alphabet: Iterable[Hashable] | None = None,
) -> OrderSelection:
    """Choose the Markov order with the shortest code.

    An order above 0 must beat both order 0 and the uniform code by `margin_bits`: log₂ of the
    number of orders tried, plus 5. Without `max_order`, the search deepens until the winner is
    inside it. `heldout` is more data, to be coded under each order's fit.
    """
    data, alpha = as_symbols(x, alphabet=alphabet), check_alpha(alpha)
    limit = first_limit(data) if max_order is None else check_order(max_order, "max_order")
    both, marked = data, None
    if heldout is not None:
        both = _joined(data, as_symbols(heldout, alphabet=alphabet))
        marked = _from(len(data), len(both))
    prior, heldout_prior = (dirichlet(len(each.alphabet), alpha) for each in (data, both))
    while True:
        trained, tested = [], []
        for table in descend(count_contexts(both, limit, marked=marked)[0]):
            trained.append(float(row_bits(table, prior, unmarked=marked is not None).sum()))
            if marked is not None:
                tested.append(marked_bits(table, heldout_prior))
        selection = choose_order(data, trained[::-1], tested[::-1], alpha)
        if selection.order < limit or limit == 0:
            return selection
        if max_order is not None or limit == MAX_ORDER:
            warn(f"order {limit} wins, but it is the highest tried; the memory may be longer")
            return selection
        limit = min(2 * limit, MAX_ORDER)


def choose_order(
    data: Symbols, bits: Sequence[float], heldout: Sequence[float] = (), alpha: float = KT
) -> OrderSelection:
    """Apply the rule of `select_order` to code lengths by order."""
    uniform = len(data) * math.log2(len(data.alphabet))
    margin = math.log2(len(bits)) + MARGIN_BITS
    earned = [order for order, cost in enumerate(bits) if cost <= min(bits[0], uniform) - margin]
    order = min(earned, key=lambda order: bits[order] + naming_bits(order), default=0)
    return OrderSelection(
        order,
        bits[order] + naming_bits(order),
        tuple(bits),
        uniform,
        margin,
        tuple(heldout) or None,
        _rank_correlation(bits, heldout) if heldout else None,
        data.alphabet,
        alpha,
    )


def first_limit(data: Symbols) -> int:
    """Where a search starts: a little past the length at which contexts stop repeating by chance.

    It depends on the symbols' frequencies alone, so a shuffle has the same limit.
    """
    bits = plugin_bits(data.frequencies())
    # The nudge keeps rounding from deciding the limit when the ratio is whole.
    limit = math.log2(len(data)) / bits + 2 + 1e-9 if bits else 0
    return int(min(max(limit, _FIRST_LIMITS[0]), _FIRST_LIMITS[1]))


def _from(start: int, length: int) -> Array:
    mask = np.zeros(length, bool)
    mask[start:] = True
    return mask


def _joined(first: Symbols, second: Symbols) -> Symbols:
    """Two sets of runs as one sequence, over the labels of both."""
    index = {
        label: code for code, label in enumerate(dict.fromkeys(first.alphabet + second.alphabet))
    }
    renumbered = np.array([index[label] for label in second.alphabet], code_type(len(index)))
    codes = np.concatenate([first.codes, renumbered[second.codes]])
    runs = np.append(first.runs, second.runs[1:] + len(first))
    return Symbols(codes, tuple(index), runs[[0, -1]], runs, runs[-1:])


def _rank_correlation(first: Sequence[float], second: Sequence[float]) -> float | None:
    # Twice the mid-rank, so that ties share one.
    ranks = [
        np.sign(np.subtract.outer(each, each).round(6)).sum(axis=1) for each in (first, second)
    ]
    scale = math.sqrt((ranks[0] @ ranks[0]) * (ranks[1] @ ranks[1]))
    return float(ranks[0] @ ranks[1] / scale) if scale else None
