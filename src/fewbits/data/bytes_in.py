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
_CONTAINERS = {
    rb"BZh\d1AY": "a bzip2 file",
    b"\xfd7zXZ": "an xz file",
    rb"\(\xb5/\xfd": "a Zstandard file",
    # A workbook is a zip file too.
    b"PK\x03\x04(?!.*(xl/workbook|opendocument))": "a zip file",
    rb"MATLAB \d": "a MATLAB file",
    b"\x89HDF": "an HDF5 file",
    b"ARROW1\0": "a Feather file",
}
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


def refuse_container(data: bytes, path: PathLike, or_else: str = "") -> None:
    """Name a kind of file that would otherwise be misread as text."""
    for signature, container in _CONTAINERS.items():
        if re.match(signature, data, re.DOTALL):
            raise FewbitsError(f"{path} is {container}; unpack or export it{or_else}")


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
    if (text := str(match)).count("\0", 0, 100) > min(len(text), 100) / 3:
        raise FewbitsError("the text is full of NULs; if it is UTF-16, set encoding='utf-16-le'")
    return text, match.encoding.replace("_", "-").upper()
