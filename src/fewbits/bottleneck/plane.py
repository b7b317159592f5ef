"""Points in the information plane, one for each β."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np

from fewbits.core.errors import FewbitsError, whole_number
from fewbits.core.result import Result, frozen
from fewbits.core.types import Array
from fewbits.core.units import Unit

DEFAULT_POINTS = 50
# The share of I(X;Y) that the smallest β of a default grid keeps, at least.
DEFAULT_REACH = 0.995
# The default grid where X says nothing about Y.
FLAT_GRID = np.geomspace(0.01, 1, DEFAULT_POINTS)


@frozen
class Curve(Result):
    """The best `complexity` I(Z;X) and `relevance` I(Z;Y) at each β, below the `ceiling` I(X;Y).

    `method` is "gaussian", "soft" or "deterministic". `names` are a discrete curve's inputs.
    """

    betas: Array
    complexity: Array
    relevance: Array
    ceiling: float
    method: str
    unit: Unit
    names: tuple[Hashable, ...] = ()
    _encoders: Sequence[Callable[[], Array]] = ()
    # The same frontier at many more points, where that is cheap. Plots draw it behind the points.
    _dense: "Curve | None" = None

    def encoder(self, index: int) -> Array:
        """The table q(z|x) of the point at `betas[index]`, with a row for each of `names`."""
        if not self._encoders:
            raise FewbitsError("a Gaussian encoder is a projection: see gaussian_bottleneck")
        count = len(self.betas)
        return self._encoders[whole_number("index", index, -count, count - 1)]()
