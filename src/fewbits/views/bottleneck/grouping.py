"""The page of `fewbits bottleneck`."""

from fewbits.bottleneck.grouping import Grouping
from fewbits.views.bottleneck.clusters import clusters_page
from fewbits.views.pages import Page, describe


@describe.register
def _page(found: Grouping) -> Page:
    page = clusters_page(found, found.curve, found.input, found.target, keep="--bins 0")
    title = f"Groups of {found.input}, by what they say about {found.target}"
    return Page(title, page.blocks, page.conclusion)
