"""The entropy rate."""

from fewbits.sequences.rate import EntropyRate
from fewbits.views.pages import Page, describe


@describe.register
def _page(rate: EntropyRate) -> Page:
    return Page("Entropy rate", [], f"{spell_rate(rate)}.")


def spell_rate(rate: EntropyRate) -> str:
    """The rate and its interval in a phrase."""
    low, high = rate.interval
    return f"{rate.value:.4f} {rate.unit} a symbol (95%: {low:.4f} to {high:.4f})"
