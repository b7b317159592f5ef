"""The page of `transfer_test`."""

from fewbits.sequences.transfer import TransferTest
from fewbits.views.pages import Page, describe
from fewbits.views.sequences.nulls import null_chart


@describe.register
def _page(found: TransferTest) -> Page:
    chart = null_chart(found.value, found.null, f"transfer entropy ({found.unit})")
    conclusion = (
        f"{found.effective:.4f} {found.unit} above the surrogates, p = {found.p_value:.2g}."
    )
    return Page("Transfer entropy", [chart], conclusion)
