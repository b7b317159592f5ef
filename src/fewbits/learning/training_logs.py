"""The tokens and losses in a training log's table."""

import re
from typing import NamedTuple

import numpy as np

from fewbits.core.errors import FewbitsError, real_number, warn
from fewbits.core.text import counted
from fewbits.core.types import Array
from fewbits.data.tables import Column, Table

# Column names, in lower case with underscores, that are understood without being named.
_LOSS = r"(train(ing)?_)?(lm_)?loss(_step)?(_bits|_nats)?"
TOKENS = r"(train_)?(total_|n_|num_|consumed_)?(input_)?tokens(_seen)?|batch_tokens"
_STEP = r"(train(er)?_)?(global_)?(steps?|iter(ation)?)"
_EPOCH = r"(train_)?epoch"
SPLIT = r"split|phase|mode|stage"
_HELD_OUT = r"val|valid|validation|validate|eval|evaluation|dev|test"
# A smaller count of tokens that is not whole must be in millions or billions.
_FEWEST_INTERPOLATED = 100_000


class Series(NamedTuple):
    """The running count of tokens at each logged loss, and the loss's column."""

    tokens: Array
    losses: Array
    loss_column: str
    reading: str


def find_column(table: Table, pattern: str) -> str | None:
    """The fullest column with such a name: a Trainer's last record has its own `train_loss`."""
    names = [n for n in table.columns if re.fullmatch(pattern, plain_name(n))]
    return min(names, key=lambda name: table[name].missing.sum(), default=None)


def plain_name(name: str) -> str:
    """Such as "train_loss_bits" for "Train loss (bits)"."""
    return "_".join(re.findall(r"[a-z0-9]+", name.lower()))


def _numbers(table: Table, name: str) -> Array:
    if table[name].kind != "number":
        raise FewbitsError(f"column {name!r} must hold numbers only")
    return table[name].values


def series(
    table: Table,
    loss: str | None,
    tokens: str | None,
    tokens_per_step: float | None,
    cumulative: bool | None,
) -> Series:
    """The first pass of a log."""
    if tokens and tokens_per_step is not None:
        raise FewbitsError("give tokens= or tokens_per_step=, not both")
    if not table.columns:
        raise FewbitsError("the log holds no numbers")
    loss = table.find(loss) if loss else find_column(table, _LOSS)
    if not loss:
        raise FewbitsError(f"name the loss's column with loss=, out of: {', '.join(table.columns)}")
    table = _without_evaluations(table)
    losses = _numbers(table, loss)
    counts, counting = (
        _running_tokens(table, tokens, cumulative)
        if tokens_per_step is None
        else _tokens_from_steps(table, tokens_per_step, ~np.isnan(losses))
    )
    used = ~np.isnan(losses) & _first_pass(table, ~np.isnan(losses))
    repeated = np.zeros_like(used)
    rows = np.flatnonzero(used)
    earlier, later = rows[:-1], rows[1:]
    repeated[later] = (counts[later] == counts[earlier]) & (losses[later] != losses[earlier])
    for wrong, problem in (
        (np.isinf(losses) | (losses < 0), "a loss that is negative or not finite"),
        (~(np.isfinite(counts) & (counts >= 0)), "a loss but no count of tokens"),
        (
            counts < np.fmax.accumulate(np.where(used, counts, np.nan)),
            "fewer tokens than an earlier row; sort it, and keep one copy of steps that ran twice",
        ),
        (
            repeated,
            "a second loss for the same count of tokens; keep one training loss for each, "
            "or say cumulative=False if the tokens are each row's own",
        ),
    ):
        if (wrong & used).any():
            raise FewbitsError(f"row {(wrong & used).argmax() + 1:,} of the log has {problem}")
    if not counts[used].any():
        raise FewbitsError("the log has no row with both a loss and tokens in its first pass")
    end, longest = counts[used][-1], np.diff(counts[used], prepend=0).max()
    if (np.isnan(losses) & (counts > end + longest)).any() and used.sum() == np.sum(losses >= 0):
        warn(f"the code stops at {end:,.0f} tokens: later rows have no loss. Did the run diverge?")
    return Series(counts[used], losses[used], loss, f"loss from {loss!r}; tokens {counting}")


def _without_evaluations(table: Table) -> Table:
    """Blank the numbers in rows that a column such as `split` marks as held out."""
    held = np.zeros(len(table), bool)
    for name, column in table.columns.items():
        if not column.ordered and re.fullmatch(SPLIT, plain_name(name)):
            marks = [bool(re.fullmatch(_HELD_OUT, plain_name(str(x)))) for x in column.levels]
            held |= np.array([*marks, False])[column.values]
    blanked = {
        name: Column("number", np.where(held, np.nan, column.values))
        for name, column in table.columns.items()
        if column.kind == "number"
    }
    return Table({**table.columns, **blanked})


def _tokens_from_steps(table: Table, per_step: float, logged: Array) -> tuple[Array, str]:
    per_step = real_number("tokens_per_step", per_step, 0, ends=False)
    name = find_column(table, _STEP)
    if not name:
        raise FewbitsError(
            f"tokens_per_step= needs a column named step, but found {', '.join(table.columns)}"
        )
    steps = _numbers(table, name)
    # A training loss at step 0 shows that steps are numbered from 0.
    if (steps[logged] == 0).any():
        return (steps + 1) * per_step, f"as ({name!r} + 1) × {per_step:,.0f}"
    return steps * per_step, f"as {name!r} × {per_step:,.0f}"


def _running_tokens(table: Table, name: str | None, cumulative: bool | None) -> tuple[Array, str]:
    name = table.find(name) if name else find_column(table, TOKENS)
    if not name:
        raise FewbitsError(
            "found no count of tokens: name its column with tokens=, or give tokens_per_step="
        )
    counts = _numbers(table, name)
    if np.nansum(np.modf(counts)[0]) and np.nanmax(counts) < _FEWEST_INTERPOLATED:
        raise FewbitsError(
            f"{name!r} holds fractions of a token; if it is in millions, multiply it out"
        )
    if cumulative is None:
        present = ~np.isnan(counts)
        step = find_column(table, _STEP)
        steps = _numbers(table, step)[present] if step else None
        cumulative = _is_running_total(name, counts[present], steps)
    if cumulative:
        return counts, f"from {name!r}, a running total"
    return np.where(np.isnan(counts), np.nan, np.nancumsum(counts)), f"from {name!r}, row by row"


def _is_running_total(name: str, counts: Array, steps: Array | None) -> bool:
    words, rises = set(plain_name(name).split("_")), np.diff(counts)
    rising = (rises >= 0).all() and (rises.any() or len(counts) == 1)
    if words & {"seen", "consumed"} or (rising and "batch" not in words):
        return True
    # A running total mostly rises if it restarted, and mostly falls if the newest row is first.
    steady = len(rises) > 1 and max((rises > 0).mean(), (rises < 0).mean()) >= 0.75
    # In any order, its values differ, and they span a wide range.
    spread = len(np.unique(counts)) == len(counts) > 3 and np.ptp(counts) > min(counts) * 2
    if steady or spread or (steps is not None and (np.diff(steps) != 1).any()):
        raise FewbitsError(
            f"{name!r} could be a running total or each row's own tokens; sort the log from "
            "its start, say cumulative=True or cumulative=False, or give tokens_per_step="
        )
    return False


def _first_pass(table: Table, logged: Array) -> Array:
    """Which rows lie in the first epoch, as far as the log says."""
    name = find_column(table, _EPOCH)
    if not name or table[name].missing[logged].all():
        return logged
    epochs = _numbers(table, name)
    # Whole numbers name an epoch, from 0 or from 1. Fractions measure progress.
    whole = not np.nansum(np.modf(epochs)[0])
    later = logged & (epochs > (min(np.nanmin(epochs[logged]), 1) if whole else 1))
    if later.any():
        warn(
            f"left out {counted(int(later.sum()), 'row')} after the first epoch: "
            "the loss on data that was already learnt is not a code"
        )
    return np.asarray(~later)
