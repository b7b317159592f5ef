"""Proving a code length: write the stream, read it back, and count its bits."""

import dataclasses
from typing import Any

import numpy as np

from fewbits.coding.coder import Coder, decoder, encoder, finish
from fewbits.coding.predictors import code_under
from fewbits.core.errors import FewbitsError
from fewbits.core.result import Result, frozen
from fewbits.core.types import Progress
from fewbits.data.symbols import Symbols, as_symbols
from fewbits.sequences.codes import Code
from fewbits.sequences.markov import OrderSelection
from fewbits.sequences.mixture_coding import code_mixture
from fewbits.sequences.trees import ContextTree
from fewbits.sequences.two_part_coding import code_number, code_two_part

_SHARE_ALLOWED, _BITS_ALLOWED = 1e-4, 64


@frozen
class Proof(Result):
    """A stream that decoded to the data. It `agrees` if within 0.01% + 64 bits of the claim."""

    name: str
    claimed_bits: float
    written_bits: int
    agrees: bool


def prove(fit: Any, x: Any, *, progress: Progress | None = None) -> Proof:
    """Encode `x` with a fit's code, decode it, and compare the bits written with those claimed.

    `fit` comes from `two_part_code`, `markov_code`, `select_order` or `context_tree`, or is an
    analysis or one of its codes. The decoder knows the alphabet and where the breaks are.
    """
    code = _code_of(fit)
    data = as_symbols(x, alphabet=code._alphabet)
    writer = encoder(int(code.bits / 8) + 32 * len(data) + 64)
    _transmit(
        writer, code, code.order, dataclasses.replace(data, codes=data.codes.copy()), progress
    )
    stream = finish(writer)
    received = dataclasses.replace(data, codes=np.zeros_like(data.codes))
    _transmit(decoder(stream), code, 0 if code._names_order else code.order, received, progress)
    if not np.array_equal(received.codes, data.codes):
        raise AssertionError(
            f"{code.name} did not decode to its input, which is a fault in fewbits"
        )
    written = 8 * len(stream)
    agrees = abs(written - code.bits) <= _SHARE_ALLOWED * code.bits + _BITS_ALLOWED
    return Proof(code.name, code.bits, written, agrees)


def _code_of(fit: Any) -> Code:
    fit = fit.codes[0] if isinstance(fit, Result) and hasattr(fit, "codes") else fit
    if isinstance(fit, OrderSelection):
        name, settings = f"Markov order {fit.order}", (fit._alphabet, fit._alpha, True)
        return Code(name, fit.bits, 0, fit.bits, "kt", fit.order, False, *settings)
    if isinstance(fit, ContextTree):
        name = f"Context tree, depth {fit.depth}"
        return Code(name, fit.bits, 0, fit.bits, "tree", fit.depth, False, fit.data.alphabet)
    if not isinstance(fit, Code):
        raise FewbitsError(f"prove takes a two-part, Markov or tree code, not {type(fit).__name__}")
    return fit


def _transmit(
    coder: Coder, code: Code, order: int, data: Symbols, progress: Progress | None
) -> None:
    if code._names_order:
        order = code_number(coder, order)
    if code.family == "uniform":
        message = data.codes.astype(np.int64)
        code_under(coder, message, np.ones(len(data.alphabet)))
        data.codes[:] = message
    elif code.family == "two-part":
        code_two_part(coder, data, order, progress)
    else:
        tree, separate = code.family == "tree", code.per_sequence
        code_mixture(
            coder, data, order, tree=tree, separate=separate, alpha=code._alpha, progress=progress
        )
