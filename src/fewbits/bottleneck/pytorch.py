"""PyTorch, or an error that names the extra which brings it."""

from typing import TYPE_CHECKING

from fewbits.core.errors import require

if TYPE_CHECKING:
    import torch
else:
    torch = require("torch", "torch")

__all__ = ["torch"]
