"""The page of `fewbits bottleneck`."""

from fewbits.bottleneck.grouping import Grouping
from fewbits.views.bottleneck.clusters import clusters_page
from fewbits.views.pages import Page, describe


@describe.register
def _page(found: Grouping) -> Page:
    page = clusters_page(found, found.curve, found.target)
    notes = [f"Cut {name} into ranges; --bins 0 keeps each value." for name in found.binned]
    title = f"Groups of {found.input}, by what they say about {found.target}"
    return Page(title, [*notes, *page.blocks], page.conclusion)
