"""A code's length."""

from fewbits.sequences.codes import Code
from fewbits.views.pages import Page, describe


@describe.register
def _page(code: Code) -> Page:
    parts = f"{code.model_bits:,.1f} for the model and {code.data_bits:,.1f} for the data"
    return Page(code.name, [], f"{code.bits:,.1f} bits: {parts}.")
