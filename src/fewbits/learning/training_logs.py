"""Training logs as tokens and losses."""

import json
import math
import numbers
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fewbits.core.errors import FewbitsError, warn
from fewbits.core.files import PathLike
from fewbits.core.text import counted
from fewbits.core.types import Array
from fewbits.data.bytes_in import decode_text, read_bytes
from fewbits.data.columns import as_column, as_table
from fewbits.data.table_files import read_table
from fewbits.data.tables import Column, Table

# Column names, in lower case with underscores, that are understood without being named.
_LOSS = r"(train(ing)?_)?(lm_)?loss(_step)?(_bits|_nats)?"
_TOKENS = r"(train_)?(total_|n_|num_|consumed_)?(input_)?tokens(_seen)?|batch_tokens"
_STEP = r"(train(er)?_)?(global_)?(steps?|iter(ation)?)"
_EPOCH = r"(train_)?epoch"
_SPLIT = r"split|phase|mode|stage"
_HELD_OUT = r"val|valid|validation|validate|eval|evaluation|dev|test"
# A smaller count of tokens that is not whole must be in millions or billions.
_FEWEST_INTERPOLATED = 100_000


class Series(NamedTuple):
    """The running count of tokens at each logged loss, and the loss's column."""

    tokens: Array
    losses: Array
    loss_column: str
    reading: str


def read_log(path: PathLike, **table_options: Any) -> Table:
    """A table file, JSON Lines, a JSON list of records, or a Trainer's state."""
    if not {".json", ".jsonl", ".ndjson"} & {suffix.lower() for suffix in Path(path).suffixes}:
        return read_table(path, **table_options)
    text, _ = decode_text(read_bytes(path), table_options.get("encoding"))
    documents, decoder, content = [], json.JSONDecoder(), re.compile(r"\S")
    position = 0
    while start := content.search(text, position):
        try:
            document, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise FewbitsError(f"{path} is not JSON, or is cut short: {error}") from None
        documents.append(document)
    return Table(
        as_log(documents[0] if len(documents) == 1 else documents).columns, f"{path} as JSON"
    )


def as_log(log: Any) -> Table:
    """A path, a table, a list of records or a Trainer's state, as a table."""
    if isinstance(log, str | os.PathLike):
        return read_log(log)
    if isinstance(log, Mapping) and "log_history" in log:
        table = _records(log["log_history"])
        seen, steps = log.get("num_input_tokens_seen"), log.get("global_step")
        if seen and steps and "step" in table.columns and not _find(table, _TOKENS):
            tokens = Column("number", table["step"].values * seen / steps)
            return Table({**table.columns, "num_input_tokens_seen": tokens})
        return table
    if isinstance(log, Mapping) and all(np.ndim(value) == 0 for value in log.values()):
        log = [log]
    return _records(log) if isinstance(log, Sequence) else as_table(log)


def _records(records: Any) -> Table:
    if not isinstance(records, Sequence) or not all(isinstance(r, Mapping) for r in records):
        raise FewbitsError('a log must be records such as {"tokens": 4096, "loss": 3.2}')
    columns: dict[str, Array] = {}
    texts: dict[str, dict[int, str]] = {}
    for row, record in enumerate(records):
        for name, value in _fields(record):
            try:
                number = float(value)
            except (TypeError, ValueError):
                if isinstance(value, str) and re.fullmatch(_SPLIT, name.lower()):
                    texts.setdefault(name, {})[row] = value
                continue
            if name not in columns:
                columns[name] = np.full(len(records), np.nan)
            # Here NaN is a run that diverged; in a table it is an empty cell.
            columns[name][row] = math.inf if math.isnan(number) else number
    rows = range(len(records))
    splits = {name: as_column(list(map(text.get, rows))) for name, text in texts.items()}
    return Table({name: Column("number", values) for name, values in columns.items()} | splits)


def _fields(record: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value by its name, which is such as "train/loss" if it is nested."""
    for name, value in record.items():
        if isinstance(value, Mapping):
            yield from _fields(value, f"{prefix}{name}/")
        else:
            yield f"{prefix}{name}", value


def _find(table: Table, pattern: str) -> str | None:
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
    if not table.columns:
        raise FewbitsError("the log holds no numbers")
    loss = table.find(loss) if loss else _find(table, _LOSS)
    if not loss:
        raise FewbitsError(f"name the loss's column, out of: {', '.join(table.columns)}")
    table = _without_evaluations(table)
    losses = _numbers(table, loss)
    counts, counting = _running_tokens(table, tokens, tokens_per_step, cumulative)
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
            "or say --per-row if the tokens are each row's own",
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
        if not column.ordered and re.fullmatch(_SPLIT, plain_name(name)):
            marks = [bool(re.fullmatch(_HELD_OUT, plain_name(str(x)))) for x in column.levels]
            held |= np.array([*marks, False])[column.values]
    blanked = {
        name: Column("number", np.where(held, np.nan, column.values))
        for name, column in table.columns.items()
        if column.kind == "number"
    }
    return Table({**table.columns, **blanked})


def _running_tokens(
    table: Table, name: str | None, per_step: float | None, cumulative: bool | None
) -> tuple[Array, str]:
    step = _find(table, _STEP)
    if per_step is not None:
        if not (isinstance(per_step, numbers.Real) and 0 < per_step < np.inf):
            raise FewbitsError(f"tokens per step must be a positive number, not {per_step!r}")
        if not step:
            raise FewbitsError(
                f"tokens per step need a column named step, but found {', '.join(table.columns)}"
            )
        return _numbers(table, step) * per_step, f"as {step!r} × {per_step:,.0f}"
    name = table.find(name) if name else _find(table, _TOKENS)
    if not name:
        raise FewbitsError(
            "found no count of tokens: name its column, or give the tokens per step "
            "(--tokens, --tokens-per-step)"
        )
    counts = _numbers(table, name)
    if np.nansum(np.modf(counts)[0]) and np.nanmax(counts) < _FEWEST_INTERPOLATED:
        raise FewbitsError(
            f"{name!r} holds fractions of a token; if it is in millions, multiply it out"
        )
    if cumulative is None:
        present = ~np.isnan(counts)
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
            "its start, say which (--cumulative, --per-row), or give --tokens-per-step"
        )
    return False


def _first_pass(table: Table, logged: Array) -> Array:
    """Which rows lie in the first epoch, as far as the log says."""
    name = _find(table, _EPOCH)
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
