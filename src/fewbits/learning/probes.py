"""The description length of labels under a linear probe."""

import functools
import math
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from typing import Any, overload

import numpy as np

from fewbits.core.errors import FewbitsError, one_of, warn
from fewbits.core.result import Result, frozen
from fewbits.core.types import Progress, Rng
from fewbits.data.arguments import check_order
from fewbits.learning.designs import Design, design
from fewbits.learning.features import as_matrix
from fewbits.learning.label_codes import LabelCode, label_code, trial
from fewbits.learning.logistic import LinearProbe
from fewbits.learning.samples import Sample, as_sample
from fewbits.learning.sparse_designs import sparse_design

FIRST_BLOCK = 4
# A fit holds several numbers for each row and class.
MOST_ROWS_BY_CLASSES = 500_000_000

# Copies matter if they are this share of the rows, and the others are so few a feature.
_COPIED_SHARE, _MEMORISED_ROWS = 0.05, 20
_COLUMNS_SEARCHED = 8


@frozen
class Probes(Result):
    """A `LabelCode` for each representation, by name. `best` names the shortest."""

    best: str
    probes: dict[str, LabelCode]

    def __getitem__(self, name: str) -> LabelCode:
        return self.probes[one_of("the name", name, self.probes)]

    def __iter__(self) -> Iterator[str]:
        return iter(self.probes)

    def __len__(self) -> int:
        return len(self.probes)


@overload
def probe(features: Mapping[str, Any], labels: Any, **options: Any) -> Probes: ...
@overload
def probe(features: Any, labels: Any, **options: Any) -> LabelCode: ...
def probe(  # type: ignore[misc]
    features: Any,
    labels: Any,
    *,
    groups: Any = None,
    orders: int = 5,
    control: bool = True,
    rng: Rng = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> LabelCode | Probes:
    """The bits that send `labels` to someone who has `features` and a linear probe.

    This is the online code of Voita and Titov (2020), averaged over `orders` shuffles of the rows.
    `features` is a rows × features array, SciPy sparse matrix or dataframe. A dict of them, by
    name, gives `Probes`, which compares them. `groups` keeps each subject's rows in one block, so
    that a label is only ever predicted from other subjects. `control` also codes shuffled labels.
    """
    setting = trial(orders, control, FIRST_BLOCK, rng)
    check_order(features, labels, groups)
    sample = as_sample(labels, groups)
    if len(sample.labels) * sample.classes > MOST_ROWS_BY_CLASSES:
        raise FewbitsError(f"rows × classes must be at most {MOST_ROWS_BY_CLASSES:,}; use a sample")
    several = isinstance(features, Mapping)
    named = {str(name): features[name] for name in features} if several else {"features": features}
    if not named:
        raise FewbitsError("there are no representations to probe")
    codes: dict[str, LabelCode] = {}

    def advance(done: int, total: int | None) -> None:
        if progress and total:
            progress(len(codes) * total + done, len(named) * total)

    for name, values in named.items():
        inputs = _inputs(name, values, sample)
        learner = functools.partial(LinearProbe, inputs)
        codes[name] = label_code(learner, sample, inputs.rows, setting, executor, advance)
    return Probes(min(codes, key=lambda n: codes[n].bits), codes) if several else codes["features"]


def _inputs(name: str, values: Any, sample: Sample) -> Design:
    """Also warns of copied rows. Only the user knows whether they are leaks or repeated inputs."""
    matrix = as_matrix(name, values, sample)
    dense = isinstance(matrix, np.ndarray)
    inputs = design(matrix) if dense else sparse_design(matrix)
    count, width = matrix.shape
    copies = count - inputs.distinct
    memorable = _MEMORISED_ROWS < inputs.distinct < _MEMORISED_ROWS * inputs.varying
    if sample.groups is None and memorable and copies > _COPIED_SHARE * count:
        # Rows of a few levels each repeat by chance. Measurements do not.
        columns = matrix.T[:: math.ceil(width / _COLUMNS_SEARCHED)]
        columns = columns if dense else columns.toarray()
        if max(len(np.unique(column)) for column in columns) > inputs.distinct / 2:
            warn(
                f"{copies:,} rows of {name} repeat another, and a probe can memorise their labels; "
                "if they are copies, drop them or keep them together with groups="
            )
    return inputs
