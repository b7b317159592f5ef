"""The pages of one archive and of several."""

from collections.abc import Sequence

from fewbits.compression.reader import ArchiveInfo, NeededModel
from fewbits.core.text import counted
from fewbits.views.pages import Grid, Page, describe


@describe.register
def _page(info: ArchiveInfo) -> Page:
    rows = [
        ("model", ", ".join(info.models)),
        *(row for needed in info.needs_models for row in _identity(needed)),
        ("original size", f"{info.original_size:,} bytes"),
        ("compressed size", f"{info.compressed_size:,} bytes"),
        ("bits a byte", _rate(info)),
        ("blocks", ", ".join(f"{count:,} {codec}" for codec, count in info.blocks.items())),
        ("needs given data", "yes" if info.needs_given else "no"),
        ("format version", str(info.format_version)),
        ("archives joined", f"{info.archives:,}" if info.archives > 1 else ""),
    ]
    conclusion = (
        "It decodes, and the content matches its checksums."
        if info.tested
        else "Its checksums hold. It was not decoded."
    )
    shown = [row for row in rows if row[1]]
    return Page("Archive", [Grid("", ("field", "value"), shown, text_columns=2)], conclusion)


def listing(found: Sequence[tuple[str, ArchiveInfo]], failed: int) -> Page:
    """A row for each named archive, or the whole page of a lone one."""
    if len(found) == 1 and not failed:
        return _page(found[0][1])
    rows = [
        (
            name,
            ", ".join(info.models) + " with given data" * info.needs_given,
            f"{info.original_size:,}",
            f"{info.compressed_size:,}",
            _rate(info),
        )
        for name, info in found
    ]
    needs = [
        f"Decoding needs {needed.name}: "
        + ", ".join(f"{field} {value}" for field, value in _identity(needed) if value)
        + "."
        for needed in dict.fromkeys(each for _, info in found for each in info.needs_models)
    ]
    header = ("file", "model", "bytes", "compressed", "bits a byte")
    passed = "decoded in full" if found[0][1].tested else "passed the checksums, undecoded"
    conclusion = f"{counted(len(found), 'file')} {passed}." + f" {failed:,} failed." * bool(failed)
    return Page("Archives", [Grid("", header, rows, text_columns=2), *needs], conclusion)


def _identity(needed: NeededModel) -> list[tuple[str, str]]:
    return [("revision", needed.revision), ("fingerprint", needed.fingerprint)]


def _rate(info: ArchiveInfo) -> str:
    return f"{8 * info.compressed_size / info.original_size:.3f}" if info.original_size else ""
