"""Curves for the gap between test and training error. Information is in bits.

Only `xu_raginsky_bound` is a theorem. Arguments may be arrays, which broadcast.
"""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from fewbits.bottleneck.checks import one_number, positive
from fewbits.core.errors import one_of
from fewbits.core.result import Result, frozen
from fewbits.core.units import LN2


def conjectured_gap(
    information: ArrayLike,
    n: ArrayLike,
    *,
    delta: float = 0.05,
    form: Literal["product", "additive"] = "product",
) -> Any:
    """A conjecture, not a bound: the gap if a code of I(Z;X) bits acted as 2^I hypotheses.

    The "product" form is √(2^I·ln(2/δ) / 2n), and the "additive" one √((2^I + ln(2/δ)) / 2n).
    """
    confidence = np.log(2 / one_number("delta", delta, below=1))
    combine = np.add if one_of("form", form, ("product", "additive")) == "additive" else np.multiply
    with np.errstate(over="ignore"):
        codewords = np.exp2(positive("information", information, or_zero=True))
        return np.sqrt(combine(codewords, confidence) / (2 * positive("n", n)))


def vc_style_gap(dimension: ArrayLike, n: ArrayLike) -> Any:
    """√(2d·ln(n/d + 1) / n): the shape of a VC bound, without its constants or confidence term."""
    ratio = positive("n", n) / positive("dimension", dimension)
    return np.sqrt(2 * np.log1p(ratio) / ratio)


def xu_raginsky_bound(information: ArrayLike, n: ArrayLike, *, sigma: float = 0.5) -> Any:
    """A proven bound on the expected gap: √(2σ²·I(S;W) / n), with I converted to nats.

    `information` is I(S;W), between the training set and the learned weights, in bits. It is not
    I(Z;X). The loss must be `sigma`-sub-Gaussian; ½ covers any loss from 0 to 1, such as the error
    rate (Xu and Raginsky 2017).
    """
    nats = positive("information", information, or_zero=True) * LN2
    return one_number("sigma", sigma) * np.sqrt(2 * nats / positive("n", n))


@frozen
class GapCurves(Result):
    """Each curve's gap at one `information` and `n`. Its plots vary one of them at a time.

    The conjectures read `information` as I(Z;X), and Xu and Raginsky's bound as I(S;W).
    """

    information: float
    n: float
    delta: float
    dimension: float
    conjectured_product: float
    conjectured_additive: float
    vc_style: float
    xu_raginsky: float


def generalisation_curves(
    information: float, n: float, *, delta: float = 0.05, dimension: float = 100
) -> GapCurves:
    """Both conjectures, the VC-style curve and the proven bound, to plot against I and n."""
    bits, n = one_number("information", information, or_zero=True), one_number("n", n)
    return GapCurves(
        information=bits,
        n=n,
        delta=delta,
        dimension=one_number("dimension", dimension),
        conjectured_product=float(conjectured_gap(bits, n, delta=delta)),
        conjectured_additive=float(conjectured_gap(bits, n, delta=delta, form="additive")),
        vc_style=float(vc_style_gap(dimension, n)),
        xu_raginsky=float(xu_raginsky_bound(bits, n)),
    )
