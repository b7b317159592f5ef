"""Types that the layers share."""

from collections.abc import Callable
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

# What `rng=` takes: anything that `np.random.default_rng` does.
Rng: TypeAlias = "int | np.random.SeedSequence | np.random.Generator | None"

# What `progress=` takes. It is called with the work done and the total, where that is known.
Progress: TypeAlias = Callable[[int, int | None], None]

# A compressor is one call, as `zlib.compress` is.
Compressor: TypeAlias = Callable[[bytes], bytes]

# Widens a narrow, unsigned or literal integer in a kernel, where `int` would keep its type.
int64 = cast(Callable[[Any], int], np.int64)
