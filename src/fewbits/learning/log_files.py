"""Training logs, in each form that trainers write, as tables."""

import itertools
import json
import math
import os
import re
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from fewbits.core.errors import FewbitsError
from fewbits.core.files import PathLike
from fewbits.data.bytes_in import decode_text, read_bytes, suffix_of
from fewbits.data.columns import as_column, as_table
from fewbits.data.table_files import parse_table
from fewbits.data.tables import Column, Table
from fewbits.learning.training_logs import SPLIT, TOKENS, find_column

# A record or a list of records, in any encoding: ignored bytes are space, NUL and byte-order marks.
_JSON = re.compile(rb"[\s\0\x80-\xff]*(\{|\[[\s\0]*[{\]])")
_CONTENT = re.compile(r"\S")


def read_log(path: PathLike, **table_options: Any) -> Table:
    """A table file, JSON Lines, a JSON list of records, or a Trainer's state."""
    data = read_bytes(path)
    if not (_JSON.match(data) or suffix_of(path) in (".json", ".jsonl", ".ndjson")):
        return parse_table(data, path, **table_options)
    documents = _documents(decode_text(data, table_options.get("encoding"))[0], path)
    del data
    head = list(itertools.islice(documents, 2))
    lone = len(head) == 1 and not isinstance(head[0], str)
    table = as_log(head[0]) if lone else _records(itertools.chain(head, documents))
    return Table(table.columns, f"{path} as JSON")


def _documents(text: str, path: PathLike) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(), 0
    while start := _CONTENT.search(text, position):
        try:
            document, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            raise FewbitsError(f"{path} is not JSON, or is cut short: {error}") from None
        yield document


def as_log(log: Any) -> Table:
    """A path, a table, a list of records or a Trainer's state, as a table."""
    if isinstance(log, str | os.PathLike):
        return read_log(log)
    if isinstance(log, Mapping) and "log_history" in log:
        table = _records(log["log_history"])
        seen, steps = (_number(log.get(name)) for name in ("num_input_tokens_seen", "global_step"))
        if seen > 0 and steps > 0 and "step" in table.columns and not find_column(table, TOKENS):
            tokens = Column("number", table["step"].values * seen / steps)
            return Table({**table.columns, "num_input_tokens_seen": tokens})
        return table
    if isinstance(log, Mapping) and all(map(_is_one_value, log.values())):
        log = [log]
    return _records(log) if isinstance(log, Sequence | Generator) else as_table(log)


def _is_one_value(value: Any) -> bool:
    return isinstance(value, str | Mapping) or not hasattr(value, "__len__")


def _records(records: Any) -> Table:
    # Each field's rows and values.
    fields = defaultdict[str, tuple[list[int], list[Any]]](lambda: ([], []))
    count = 0
    for count, record in enumerate(records if isinstance(records, Iterable) else [records], 1):
        if not isinstance(record, dict | Mapping):
            raise FewbitsError('a log must be records such as {"tokens": 4096, "loss": 3.2}')
        _gather(record, "", count - 1, fields)
    columns = {name: _column(name, *field, count) for name, field in fields.items()}
    return Table({name: column for name, column in columns.items() if column is not None})


def _gather(record: Mapping[Any, Any], prefix: str, row: int, fields: dict[str, Any]) -> None:
    """File each value under its name, which is such as "train/loss" if it is nested."""
    for name, value in record.items():
        if not isinstance(value, float | int) and isinstance(value, Mapping):
            _gather(value, f"{prefix}{name}/", row, fields)
        elif value is not None:
            rows, values = fields[f"{prefix}{name}"]
            rows.append(row)
            values.append(value)


def _column(name: str, rows: list[int], values: list[Any], count: int) -> Column | None:
    """A field's numbers, or the words of one that names the split."""
    if re.fullmatch(SPLIT, name.lower()) and any(isinstance(value, str) for value in values):
        words = dict(zip(rows, map(str, values), strict=True))
        return as_column(list(map(words.get, range(count))))
    numbers = np.full(count, np.nan)
    numbers[rows] = list(map(_number, values))
    return None if np.isnan(numbers).all() else Column("number", numbers)


def _number(value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan
    # Here NaN is a run that diverged; in a table it is an empty cell.
    return math.inf if math.isnan(number) else number
