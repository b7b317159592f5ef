"""A code and its length."""

import math
from collections.abc import Hashable
from typing import Literal

from fewbits.core.result import Result, frozen

Family = Literal["uniform", "kt", "two-part", "tree"]


@frozen
class Code(Result):
    """A code for the data, and its length in `bits`: `model_bits` plus `data_bits`.

    A mixture sends no model. Its `data_bits` are the cost under the best-fitting parameters, and
    its `model_bits` are the rest: what it paid to learn them. `order` is a tree's depth.
    """

    name: str
    bits: float
    model_bits: float
    data_bits: float
    family: Family
    order: int
    per_sequence: bool = False
    _alphabet: tuple[Hashable, ...] = ()
    _alpha: float = 0.5
    # Whether the order was chosen from the data, and so is part of the message.
    _names_order: bool = False


def naming_bits(number: int) -> float:
    """The cost of naming a whole number with no upper limit. The probabilities sum to 1."""
    return math.log2((number + 1) * (number + 2))
