"""What learned encoders report. These results need no PyTorch."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from fewbits.core.result import Result, frozen
from fewbits.core.types import Array


@frozen
class Evaluation(Result):
    """A learned encoder on rows that it was not trained on, in bits a row.

    `rate` bounds I(Z;X) from above, and `relevance` bounds I(Z;Y) from below; each has a standard
    error. `distortion` is −log₂ q(y|z), with numeric targets standardised. `score` is the model's
    own: accuracy or R².
    """

    beta: float
    rate: float
    rate_error: float
    relevance: float
    relevance_error: float
    distortion: float
    score: float
    rows: int


@frozen
class Sweep(Result):
    """The fields of an `Evaluation` for each of `betas`, on the same held-out rows."""

    betas: Array
    rate: Array
    rate_error: Array
    relevance: Array
    relevance_error: Array
    distortion: Array
    score: Array
    rows: int

    @classmethod
    def of(cls, points: Sequence[Evaluation]) -> "Sweep":
        names = [field.name for field in dataclasses.fields(Evaluation) if field.name != "rows"]
        columns = {name: np.array([getattr(point, name) for point in points]) for name in names}
        return cls(betas=columns.pop("beta"), rows=points[0].rows, **columns)


@frozen
class Trajectory(Result):
    """I(Z;X) and I(Z;Y) in bits, indexed by step and then layer, for Z = activation + N(0, noise²).

    X is one of the recorded rows, so I(Z;X) is at most log₂ `rows`. The last axis of each array of
    bounds is (lower, upper), and the estimates, from one draw of the noise, lie between them.
    `ceiling` is H(Y).
    """

    layers: tuple[str, ...]
    steps: Array
    complexity: Array
    complexity_bounds: Array
    relevance: Array
    relevance_bounds: Array
    ceiling: float
    noise: float
    rows: int
