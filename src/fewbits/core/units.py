"""Bits and nats."""

import math
from typing import Literal

from fewbits.core.errors import one_of

Unit = Literal["bits", "nats"]

LN2 = math.log(2)


def from_bits(bits: float, unit: Unit) -> float:
    """Express `bits` in `unit`."""
    return float(bits if one_of("unit", unit, ("bits", "nats")) == "bits" else bits * LN2)


def from_nats(nats: float, unit: Unit) -> float:
    """Express `nats` in `unit`."""
    return from_bits(nats / LN2, unit)
