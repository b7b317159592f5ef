"""A learner's code for labels, over several orders and beside its control."""

import functools
from collections.abc import Callable
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from fewbits.core.errors import whole_number
from fewbits.core.parallel import ordered_map
from fewbits.core.randomness import draw_seed
from fewbits.core.result import Result, frozen
from fewbits.core.types import Array, Progress, Rng
from fewbits.learning.blockwise import Learner, label_bits, running_frequencies, schedule
from fewbits.learning.samples import Sample

MOST_ORDERS = 1000


@frozen
class LabelCode(Result):
    """The description length of labels, given features.

    `bits` is the mean of `bits_by_order`, and `spread` their standard deviation. `baseline_bits`
    codes the labels by their frequencies alone, and `compression` is `baseline_bits / bits`.
    `control_compression` is that ratio for shuffled labels. The learning curve is
    `bits_per_label`, the mean cost between successive `block_ends`.
    """

    bits: float
    baseline_bits: float
    compression: float
    spread: float | None
    control_compression: float | None
    rows: int
    classes: int
    bits_by_order: Array
    control_by_order: Array
    block_ends: Array
    bits_per_label: Array
    control_bits_per_label: Array | None


class Trial(NamedTuple):
    """How many orders to try, whether with a control, and the seed of the first."""

    orders: int
    control: bool
    first_block: int
    seed: int


def trial(orders: int, control: bool, first_block: int, rng: Rng) -> Trial:
    """Check the options."""
    orders = whole_number("orders", orders, 1, MOST_ORDERS)
    return Trial(orders, bool(control), whole_number("first_block", first_block, 1), draw_seed(rng))


class _Pass(NamedTuple):
    """One pass's bits between the curve's marks, and its labels' baseline."""

    bits: Array
    baseline: float


def label_code(
    make_learner: Callable[[Array, int], Learner],
    sample: Sample,
    rows: Array,
    setting: Trial,
    executor: Executor | None,
    progress: Progress | None,
) -> LabelCode:
    """Code the labels in shuffles of `rows`. `make_learner` takes an order and the class count."""
    # Groups move each order's cuts, so the curve is read at the cuts of ungrouped rows.
    marks = schedule(rows, None, setting.first_block, 0).ends
    # A task carries only the data that it needs.
    bare = sample._replace(given=(None, None))
    task = functools.partial(_one_pass, make_learner, bare, rows, setting.first_block, marks)
    seeds = range(setting.seed, setting.seed + setting.orders)
    tasks = [(seed, shuffle) for shuffle in (False, True)[: 1 + setting.control] for seed in seeds]
    passes = list(ordered_map(task, tasks, executor=executor, progress=progress))
    real, controls = passes[: setting.orders], passes[setting.orders :]

    def curve(passes: list[_Pass]) -> Array:
        return np.asarray(np.mean([p.bits for p in passes], axis=0) / np.diff(marks, prepend=0))

    totals = np.array([each.bits.sum() for each in real])
    control_by_order = np.array([each.baseline / each.bits.sum() for each in controls])
    return LabelCode(
        bits=float(totals.mean()),
        baseline_bits=real[0].baseline,
        compression=real[0].baseline / float(totals.mean()),
        spread=float(totals.std(ddof=1)) if len(totals) > 1 else None,
        control_compression=float(control_by_order.mean()) if controls else None,
        rows=len(rows),
        classes=sample.classes,
        bits_by_order=totals,
        control_by_order=control_by_order,
        block_ends=marks,
        bits_per_label=curve(real),
        control_bits_per_label=curve(controls) if controls else None,
    )


def _one_pass(
    make_learner: Callable[[Array, int], Learner],
    sample: Sample,
    rows: Array,
    first_block: int,
    marks: Array,
    task: tuple[int, bool],
) -> _Pass:
    seed, shuffle = task
    plan = schedule(rows, sample.groups, first_block, seed)
    labels = sample.labels[plan.order]
    if shuffle:
        labels = _shuffled(labels, plan.opens, np.random.default_rng([seed, 2]))
    bits = label_bits(make_learner(plan.order, sample.classes), labels, sample.classes, plan)
    baseline = -np.log2(running_frequencies(labels, sample.classes)).sum()
    return _Pass(np.add.reduceat(bits, [0, *marks[:-1]]), float(baseline))


def _shuffled(labels: Array, opens: Array, random: np.random.Generator) -> Array:
    """Where each group has one label, groups swap labels whole. Otherwise rows do."""
    group = opens.cumsum() - 1
    if np.array_equal(labels[opens][group], labels):
        return random.permutation(labels[opens])[group]  # type: ignore[no-any-return]
    return random.permutation(labels)
