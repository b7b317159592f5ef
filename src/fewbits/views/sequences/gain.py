"""The page of `compression_gain`."""

from fewbits.sequences.gain import CompressionGain
from fewbits.views.pages import Page, describe
from fewbits.views.sequences.nulls import null_chart


@describe.register
def _page(found: CompressionGain) -> Page:
    chart = null_chart(found.bits, found.shuffled_bits, "compressed length (bits)")
    return Page(
        "Compression gain", [chart], f"A gain of {found.gain:.1%}, p = {found.p_value:.2g}."
    )
