"""Curves for the gap between test and training error. Information is in bits.

Only `xu_raginsky_bound` is a theorem. Arguments may be arrays, which broadcast.
"""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from fewbits.bottleneck.checks import positive
from fewbits.core.errors import FewbitsError, one_of, real_number
from fewbits.core.result import Result, frozen
from fewbits.core.types import Array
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
    confidence = np.log(2 / real_number("delta", delta, 0, 1, ends=False))
    combine = np.add if one_of("form", form, ("product", "additive")) == "additive" else np.multiply
    bits, samples = _with_n(positive("information", information, or_zero=True), n)
    with np.errstate(over="ignore"):
        return np.sqrt(combine(np.exp2(bits), confidence) / (2 * samples))


def vc_style_gap(dimension: ArrayLike, n: ArrayLike) -> Any:
    """√(2d·ln(n/d + 1) / n): the shape of a VC bound, without its constants or confidence term."""
    dimensions, samples = _with_n(positive("dimension", dimension), n)
    ratio = samples / dimensions
    return np.sqrt(2 * np.log1p(ratio) / ratio)


def xu_raginsky_bound(information: ArrayLike, n: ArrayLike, *, sigma: float = 0.5) -> Any:
    """A proven bound on the expected gap: √(2σ²·I(S;W) / n), with I converted to nats.

    `information` is I(S;W), between the training set and the learned weights, in bits. It is not
    I(Z;X). The loss must be `sigma`-sub-Gaussian; ½ covers any loss from 0 to 1, such as the error
    rate (Xu and Raginsky 2017).
    """
    nats, samples = _with_n(positive("information", information, or_zero=True) * LN2, n)
    return real_number("sigma", sigma, 0, ends=False) * np.sqrt(2 * nats / samples)


def _with_n(values: Array, n: ArrayLike) -> tuple[Array, Array]:
    samples = positive("n", n)
    try:
        np.broadcast_shapes(values.shape, samples.shape)
    except ValueError:
        raise FewbitsError(f"n's shape {samples.shape} does not fit {values.shape}") from None
    return values, samples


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
    bits, n = real_number("information", information, 0), real_number("n", n, 0, ends=False)
    return GapCurves(
        information=bits,
        n=n,
        delta=delta,
        dimension=real_number("dimension", dimension, 0, ends=False),
        conjectured_product=float(conjectured_gap(bits, n, delta=delta)),
        conjectured_additive=float(conjectured_gap(bits, n, delta=delta, form="additive")),
        vc_style=float(vc_style_gap(dimension, n)),
        xu_raginsky=float(xu_raginsky_bound(bits, n)),
    )
