"""Claimed bits beside written ones."""

from collections.abc import Iterable

from fewbits.sequences.proofs import Proof
from fewbits.views.pages import Grid, Page, describe


@describe.register
def _page(proof: Proof) -> Page:
    return Page("Proof", [proof_table([proof])])


def proof_table(proofs: Iterable[Proof]) -> Grid:
    """A row for each proof."""
    rows = [
        (p.name, f"{p.claimed_bits:,.1f}", f"{p.written_bits:,}", "yes" if p.agrees else "NO")
        for p in proofs
    ]
    return Grid("Written and decoded back", ("code", "claimed", "written", "agree"), rows)
