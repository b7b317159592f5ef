"""The main job: every code for a sequence, ranked, and what they say about its memory."""

import functools
from collections.abc import Hashable, Iterable
from concurrent.futures import Executor
from typing import Any, NamedTuple

from fewbits.core.errors import warn
from fewbits.core.randomness import generator
from fewbits.core.result import Result, frozen
from fewbits.core.text import counted
from fewbits.core.types import Array, Progress, Rng
from fewbits.data.symbols import Symbols, as_symbols
from fewbits.sequences.best_tree import BestTree, Context, best_tree
from fewbits.sequences.codes import Code, Family, naming_bits
from fewbits.sequences.counts import check_order, descend
from fewbits.sequences.depth import weigh_deep_enough
from fewbits.sequences.dirichlet import fitted_bits
from fewbits.sequences.gain import CompressionGain, shuffle_control
from fewbits.sequences.machines import EpsilonMachine
from fewbits.sequences.markov import MARGIN_BITS, OrderSelection, choose_order
from fewbits.sequences.mixture_coding import tree_surprise
from fewbits.sequences.proofs import Proof, prove
from fewbits.sequences.rate import EntropyRate, rate_of
from fewbits.sequences.reconstruction import seek_machine
from fewbits.sequences.surrogates import null_values, shuffled
from fewbits.sequences.trees import ContextTree, fit_tree
from fewbits.sequences.two_part import two_part
from fewbits.sequences.weighting import Weighting, weigh

_FEW_SYMBOLS = 30
_STAGES = 5
_SHUFFLES = 9
_ORDERS_LISTED = 4


@frozen
class Analysis(Result):
    """What `analyze` found.

    `codes` are shortest first. `order`, `orders` and `entropy_rate` come from one model a sequence
    if `per_sequence`, which is when pooling them codes longer or invents memory. `contexts` are
    the most telling leaves of the pooled tree. `machine` is None for over 64 labels, or unlike
    sequences.
    """

    conclusion: str
    symbols: int
    labels: int
    sequences: int
    order: int
    per_sequence: bool
    codes: tuple[Code, ...]
    orders: OrderSelection
    contexts: tuple[Context, ...]
    entropy_rate: EntropyRate
    control: CompressionGain
    machine: EpsilonMachine | None
    proofs: tuple[Proof, ...]
    _pooled: Weighting
    _leaves: int

    @property
    def data(self) -> Symbols:
        """What was analysed."""
        return self._pooled.contexts.data

    @functools.cached_property
    def tree(self) -> ContextTree:
        """The context tree of all the sequences, at the depth that the search reached."""
        return fit_tree(self.data, self._pooled.depth, self._pooled)

    def surprise(self) -> Array:
        """The bits that the shortest tree code spends on each symbol."""
        code = next(code for code in self.codes if code.family == "tree")
        return tree_surprise(self.data, code.order, separate=code.per_sequence)


class _Models(NamedTuple):
    """The codes of one way of modelling the sequences: pooled, or each on its own."""

    weighting: Weighting
    orders: OrderSelection
    tree: BestTree
    codes: list[Code]

    @property
    def bits(self) -> float:
        return min(code.bits for code in self.codes)

    @property
    def has_memory(self) -> bool:
        return self.orders.order > 0 or self.tree_has_memory

    @property
    def tree_has_memory(self) -> bool:
        memoryless = min(self.orders.bits_by_order[0], self.orders.uniform_bits)
        return self.tree.depth > 0 and self.weighting.bits < memoryless - 2 * MARGIN_BITS


def analyze(
    x: Any,
    *,
    depth: int | None = None,
    prove: bool = False,
    alphabet: Iterable[Hashable] | None = None,
    rng: Rng = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Analysis:
    """Find the shortest description of one sequence or many, and measure their memory.

    `depth` limits the orders and trees that are tried; by default the search deepens until the
    winner is inside it. With `prove`, the best code of each kind is written and read back.
    """
    data, random = as_symbols(x, alphabet=alphabet), generator(rng)
    advance = progress or (lambda done, total: None)
    pooled = chosen = _models(data, depth, separate=False)
    uniform = pooled.orders.uniform_bits
    codes = [
        *pooled.codes,
        two_part(data, pooled.orders.order, names_order=True),
        Code("Uniform", uniform, 0.0, uniform, "uniform", 0, _alphabet=data.alphabet),
    ]
    advance(1, _STAGES)
    if len(data.lengths) > 1:
        separate = _models(data, depth, separate=True)
        codes += separate.codes
        chosen = separate if separate.bits < min(pooled.bits, uniform) - MARGIN_BITS else pooled
    control = shuffle_control(data, random, executor)
    suspect = len(data.lengths) > 1 and chosen.has_memory and not control.decisive
    if suspect and _survives_shuffling(chosen.weighting, random, executor):
        chosen = _models(data, 0, separate=True)
        codes += [code for code in chosen.codes if code.family == "kt" and separate.orders.order]
    if 0 < chosen.weighting.depth == max(chosen.orders.order, chosen.tree.depth):
        warn(f"the winner is at the depth limit, {chosen.weighting.depth}; memory may be longer")
    codes.sort(key=lambda code: code.bits)
    advance(2, _STAGES)
    machine = seek_machine(data, codes[0].bits) if chosen is pooled else None
    advance(3, _STAGES)
    rate = rate_of(chosen.weighting, lambda: machine)
    advance(4, _STAGES)
    return Analysis(
        _conclusion(data, chosen, pooled, codes[0], control),
        len(data),
        len(data.alphabet),
        len(data.lengths),
        chosen.orders.order,
        chosen is not pooled,
        tuple(codes),
        chosen.orders,
        pooled.tree.contexts if chosen is pooled and pooled.tree_has_memory else (),
        rate,
        control,
        machine,
        _proofs(codes, data, progress) if prove else (),
        pooled.weighting,
        pooled.tree.leaves,
    )


def _models(data: Symbols, depth: int | None, *, separate: bool) -> _Models:
    if depth is None:
        weighting = weigh_deep_enough(data, separate=separate)
    else:
        weighting = weigh(data, check_order(depth, "depth"), separate=separate)
    orders, tree = choose_order(data, weighting.bits_by_order), best_tree(weighting)

    def code(name: str, family: Family, order: int, bits: float, fitted: float) -> Code:
        name += ", one a sequence" if separate else ""
        total, fitted = bits + naming_bits(order), min(fitted, bits)
        settings = {"_alphabet": data.alphabet, "_names_order": True}
        return Code(name, total, total - fitted, fitted, family, order, separate, **settings)  # type: ignore[arg-type]

    # Past the winner, long orders only drift towards the uniform code.
    rivals = sorted(
        range(min(orders.order + 1, weighting.depth) + 1), key=orders.bits_by_order.__getitem__
    )
    shown = {orders.order} if separate else {0, orders.order, *rivals[:_ORDERS_LISTED]}
    codes = [
        code(
            f"Markov order {level.order}",
            "kt",
            level.order,
            orders.bits_by_order[level.order],
            fitted_bits(level),
        )
        for level in descend(weighting.table)
        if level.order in shown
    ]
    codes.append(code("Context tree", "tree", weighting.depth, weighting.bits, tree.fitted_bits))
    return _Models(weighting, orders, tree, codes)


def _survives_shuffling(weighting: Weighting, rng: Rng, executor: Executor | None) -> bool:
    """Whether shuffles within each sequence code as short, so that the memory is only apparent.

    Short sequences can differ without earning a model each, and pooling them still invents memory.
    """
    measure = functools.partial(_shortest, weighting.depth, weighting.separate)
    null = null_values(measure, weighting.contexts.data, shuffled, _SHUFFLES, rng, executor)
    return bool(weighting.shortest_bits > null.mean() - 4 * null.std() - MARGIN_BITS)


def _shortest(depth: int, separate: bool, batch: list[Symbols]) -> list[float]:
    return [weigh(data, depth, separate=separate).shortest_bits for data in batch]


def _proofs(codes: list[Code], data: Symbols, progress: Progress | None) -> tuple[Proof, ...]:
    best: dict[Family, Code] = {}
    for code in codes:
        if code.family != "uniform" or not best:
            best.setdefault(code.family, code)
    return tuple(prove(code, data, progress=progress) for code in best.values())


def _conclusion(
    data: Symbols, chosen: _Models, pooled: _Models, best: Code, control: CompressionGain
) -> str:
    if len(data.alphabet) == 1:
        return "The data hold one label only, so there is nothing to predict."
    order, depth = chosen.orders.order, chosen.tree.depth
    if chosen is not pooled:
        memory = f"order {order} memory" if order else "no memory"
        memory = "memory after a few contexts" if not order and chosen.tree_has_memory else memory
        misled = f" (pooling them would suggest order {pooled.orders.order})" * (
            pooled.orders.order > order
        )
        return f"The sequences differ from one another, and each on its own shows {memory}{misled}."
    if not chosen.has_memory:
        if control.decisive:
            return (
                "There is memory, since the data code shorter than their shuffles, but none of "
                "the models tried pays for itself."
            )
        if len(data) < _FEW_SYMBOLS:
            return (
                f"No memory shows, though {counted(len(data), 'symbol')} could reveal very little."
            )
        return "No memory shows: past symbols do not help to predict the next by more than chance."
    rate, memoryless = best.bits / len(data), chosen.orders.bits_by_order[0] / len(data)
    saving = f"{rate:.4g} bits a symbol against {memoryless:.4g} with no memory"
    if not order or (best.family == "tree" and best.bits < chosen.orders.bits - 2 * MARGIN_BITS):
        fixed = f" (order {order} is the best fixed length)" if order else ""
        return f"Memory varies with the context, up to {counted(depth, 'symbol')}{fixed}: {saving}."
    return f"The data have earned a memory of {counted(order, 'symbol')}: {saving}."
