"""From a path to bytes, and from bytes to text."""

import gzip
import os
import re
import sys
import zlib
from pathlib import Path

from fewbits.core.errors import FewbitsError
from fewbits.core.files import PathLike, as_path

PARQUET_MAGIC = b"PAR1"
WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# In order of preference. Other encodings cannot be told apart on a few labels, so they are named.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252"]
_LONGEST_NAME = 260
_FILE_NAME = re.compile(r".+[./][\w-]+")
_DATA_SUFFIXES = {".txt", ".csv", ".tsv", ".xlsx", ".parquet", ".npy", ".fa", ".fasta", ".fastq"}


def read_bytes(path: PathLike) -> bytes:
    """A file's content, unzipped if it is gzip. "-" is standard input."""
    try:
        piped = as_path(path) == Path("-")
        data = sys.stdin.buffer.read() if piped else Path(path).read_bytes()
        return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise FewbitsError(f"{path} is a truncated or damaged gzip file: {error}") from error
    except OSError as error:
        raise FewbitsError(f"cannot read {path}: {error.strerror}") from error


def names_a_file(value: object) -> bool:
    """Whether what was passed as data is more likely the name of a file that holds them."""
    if not isinstance(value, str):
        return isinstance(value, os.PathLike)
    if len(value) > _LONGEST_NAME or not _FILE_NAME.fullmatch(value):
        return False
    # A sentence or a web address may end in a file's name.
    named = suffix_of(value) in _DATA_SUFFIXES and " " not in value and "://" not in value
    return named or os.path.isfile(value)  # noqa: PTH113


def suffix_of(path: PathLike) -> str:
    """The file's extension in lower case, looking past ".gz"."""
    return Path(str(path).lower().removesuffix(".gz")).suffix


def decode_text(data: bytes, encoding: str | None = None) -> tuple[str, str]:
    """The text in `data`, and its encoding."""
    if encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff"), encoding
        except (LookupError, UnicodeError) as error:
            raise FewbitsError(f"cannot read the text as {encoding}: {error}") from error
    from charset_normalizer import from_bytes

    # Symbol sequences look like no language, so no reading is rejected for being untidy.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1e9, preemptive_behaviour=False)
    if not matches:
        raise FewbitsError("the text is not UTF-8, UTF-16 or Windows-1252; name it with encoding=")
    match = min(matches, key=lambda each: _ENCODINGS.index(each.encoding))
    return str(match), match.encoding.replace("_", "-").upper()
