"""An archive's page."""

from fewbits.compression.reader import ArchiveInfo
from fewbits.views.pages import Grid, Page, describe


@describe.register
def _page(info: ArchiveInfo) -> Page:
    rows = [
        ("model", ", ".join(info.models)),
        ("original size", f"{info.original_size:,} bytes"),
        ("compressed size", f"{info.compressed_size:,} bytes"),
        ("blocks", ", ".join(f"{count:,} {codec}" for codec, count in info.blocks.items())),
        ("needs --given", "yes" if info.needs_given else "no"),
        ("format version", str(info.format_version)),
    ]
    if info.original_size:
        rows.insert(3, ("bits a byte", f"{8 * info.compressed_size / info.original_size:.3f}"))
    if info.archives > 1:
        rows.append(("archives joined", f"{info.archives:,}"))
    conclusion = (
        "It decodes, and the content matches its checksums."
        if info.tested
        else "Its checksums hold. It was not decoded."
    )
    return Page("Archive", [Grid("", ("field", "value"), rows, text_columns=2)], conclusion)
