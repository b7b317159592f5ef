"""The page of `nsb_entropy`."""

from fewbits.sequences.nsb import NsbEntropy
from fewbits.views.pages import Page, describe


@describe.register
def _page(found: NsbEntropy) -> Page:
    spread = f"with a standard deviation of {found.std:.4f}"
    return Page("NSB entropy", [], f"{found.value:.4f} {found.unit}, {spread}.")
