"""The one sequence reader."""

import dataclasses
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from fewbits.core.errors import FewbitsError, one_of
from fewbits.core.files import PathLike
from fewbits.core.text import counted
from fewbits.core.types import Array
from fewbits.data import discretise
from fewbits.data.arrays import NPY_MAGIC, parse_arrays
from fewbits.data.bytes_in import (
    PARQUET_MAGIC,
    decode_text,
    read_bytes,
    refuse_container,
    suffix_of,
)
from fewbits.data.labels import Numbered, number
from fewbits.data.records import as_records, parse_records
from fewbits.data.spelling import Dialect
from fewbits.data.symbols import Symbols, assemble, concatenate, discrete
from fewbits.data.table_sequences import sequences_in
from fewbits.data.text_formats import Found, guess_format, parse_text

FORMATS = ("fasta", "fastq", "characters", "words", "lines", "sequences", "bytes", "npy", "table")

_SUFFIXES = {
    **dict.fromkeys((".fa", ".fasta", ".fna", ".faa", ".fq", ".fastq"), "fasta"),
    **dict.fromkeys((".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet"), "table"),
    **dict.fromkeys((".npy", ".npz"), "npy"),
}
_BINNINGS: dict[str, tuple[Callable[[Any, int], Symbols], str]] = {
    "quantile": (discretise.quantile_bins, "in {} quantile bins"),
    "width": (discretise.equal_width_bins, "in {} bins of equal width"),
    "ordinal": (discretise.ordinal_patterns, "as ordinal patterns of {}"),
}


def read_symbols(
    path: PathLike,
    *,
    format: str | None = None,
    column: str | int | None = None,
    by: str | None = None,
    sort_by: str | None = None,
    wide: bool = False,
    bins: int | None = None,
    binning: str = "quantile",
    events: float | None = None,
    categorical: bool = False,
    header: bool | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    keep_case: bool = False,
) -> Symbols:
    """Read sequences from a file, plain or gzipped, or from "-" for standard input.

    `format` is "fasta", "fastq", "characters", "words", "lines", "sequences" (one a line), "bytes",
    "npy" or "table". By default it is found from the file, and `.reading` says how it was read.

    A table gives its `column`, as one sequence for each value of `by`, in the order of `sort_by`;
    or with `wide`, one sequence a row. Numbers are cut into `bins` by `binning` ("quantile",
    "width" or "ordinal"), or taken as event times and counted in bins of width `events`, or with
    `categorical` taken as labels, such as the codes 1.1 and 1.10. The other options are those of
    `read_table`.
    """
    data = read_bytes(path)
    if not data:
        raise FewbitsError(f"{path} is empty")
    if column is not None or by is not None or sort_by is not None or wide:
        if format not in (None, "table"):
            raise FewbitsError(f"column=, by=, sort_by= and wide= need a table, not {format}")
        format = "table"
    if one_of("binning", binning, _BINNINGS) != "quantile" and bins is None:
        raise FewbitsError("binning= needs bins=")
    format = one_of("the format", format, FORMATS) if format else _format_of(data, path, encoding)
    if sheet is not None and format != "table":
        raise FewbitsError(f"sheet= is for a workbook, and {path} is not one")
    if categorical and (bins is not None or events is not None):
        raise FewbitsError("categorical=True makes labels of numbers, so they cannot be binned")
    source, skipped = f"{path} as", 0
    if format not in ("bytes", "npy", "table"):
        text = decode_text(data, encoding)[0].replace("\r\n", "\n").replace("\r", "\n")
        if not text.strip():
            raise FewbitsError(f"{path} is empty")
        if not format:
            records = as_records(text)
            format, text, skipped = ("fasta", records, 0) if records else guess_format(text, header)
    if format == "bytes":
        found = Found(number(np.frombuffer(data, np.uint8)), [len(data)], "bytes")
    elif format == "npy":
        found = _array(data, path, categorical)
    elif format == "table":
        # Only tables pay for importing Arrow.
        from fewbits.data.table_files import parse_table

        table = parse_table(
            data,
            path,
            header=header,
            sheet=sheet,
            encoding=encoding,
            decimal=decimal,
            keep_case=keep_case,
            ragged=wide,
        )
        found = sequences_in(
            table, column=column, by=by, sort_by=sort_by, wide=wide, categorical=categorical
        )
        source, skipped = f"{table.reading};", 0
    elif format in ("fasta", "fastq"):
        found = parse_records(text)
    else:
        found = parse_text(
            text, format, header, Dialect(decimal, keep_case), categorical=categorical
        )
    symbols, binned = _symbols(found, bins, binning, events)
    reading = f"{source} {found.how}{binned}"
    reading += f" ({counted(skipped, 'line')} of titles or notes skipped)" * (skipped > 0)
    if len(symbols) == 0:
        raise FewbitsError(f"there are no symbols, only gaps, in {reading}")
    return dataclasses.replace(symbols, names=found.names, reading=reading)


def _format_of(data: bytes, path: PathLike, encoding: str | None) -> str:
    """The format that the file's name or first bytes give, or "" for some kind of text."""
    if data.startswith((NPY_MAGIC, PARQUET_MAGIC)):
        return "npy" if data.startswith(NPY_MAGIC) else "table"
    if data.startswith(b"PK") and b"xl/workbook" in data:
        return "table"
    if suffix_of(path) not in (".npy", ".npz"):
        refuse_container(data, path, ", or use format='bytes'")
    wide_text = encoding or data.startswith((b"\xff\xfe", b"\xfe\xff"))
    binary = b"\0" in data[:4096] and not wide_text
    # One word is no table, whatever the file is called.
    if suffix_of(path) in (".csv", ".tsv") and re.fullmatch(rb"\s*+[A-Za-z0-9]++\s*", data):
        return ""
    return _SUFFIXES.get(suffix_of(path), "bytes" if binary else "")


def _array(data: bytes, path: PathLike, categorical: bool) -> Found:
    arrays = parse_arrays(data, path)
    values, lengths = concatenate(
        list(arrays.values()) if len(arrays) != 1 else arrays.popitem()[1]
    )
    numeric = isinstance(values, np.ndarray) and values.dtype.kind in "iuf" and not categorical
    return Found(np.asarray(values) if numeric else number(values), lengths, "a NumPy array")


def _symbols(
    found: Found, bins: int | None, binning: str, events: float | None
) -> tuple[Symbols, str]:
    values, lengths = found.values, np.asarray(found.lengths, np.int64)
    if bins is not None and events is not None:
        raise FewbitsError("bins= is for measurements and events= for times: choose one")
    if isinstance(values, Numbered):
        if bins is not None or events is not None:
            raise FewbitsError(f"only numbers can be binned, and this was read as {found.how}")
        return assemble(values, lengths), ""
    if events is None and _rises(values, lengths):
        raise FewbitsError(
            "the numbers run in order, as event times do, and would look predictable however they "
            "were binned; count them with events=WIDTH, and by= for several trains"
        )
    if bins is None and events is None:
        return assemble(discrete(number(values)), lengths), ""
    series = np.split(values, np.cumsum(lengths)[:-1])
    if events is not None:
        if found.doubt:
            raise FewbitsError(found.doubt)
        ends = ", between each train's first and last event" * (len(series) > 1)
        return discretise.bin_events(series, events), f", counted in bins of width {events:g}{ends}"
    cut, phrase = _BINNINGS[binning]
    return cut(series, bins or 0), f", {phrase.format(bins)}"


def _rises(values: Array, lengths: Array) -> bool:
    """Whether the numbers nearly always rise, or fall, to values not met before."""
    present = values == values
    sequence = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)[present]
    values = values[present]
    within = sequence[1:] == sequence[:-1]
    up, down = (
        steps[within].sum() for steps in (values[1:] > values[:-1], values[1:] < values[:-1])
    )
    # A short sequence may well fall by chance, and a cycle of labels rises most of the time.
    if up == within.sum() >= 2:
        return True
    ordered = within.sum() >= 20 and max(up, down) >= 0.85 * within.sum()
    return bool(ordered and len(np.unique(values)) > len(values) / 2)
