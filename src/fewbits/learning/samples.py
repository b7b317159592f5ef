"""Users' labels, groups and features, checked and turned into arrays."""

from typing import Any, NamedTuple

import numpy as np

from fewbits.core.errors import FewbitsError, warn
from fewbits.core.text import counted
from fewbits.core.types import Array
from fewbits.data.columns import as_column

MOST_LEVELS = 256


class Sample(NamedTuple):
    """The rows that have a label: `kept` marks them among those given.

    `given` is the labels and groups as the user passed them.
    """

    kept: Array
    labels: Array
    classes: int
    groups: Array | None
    given: tuple[Any, Any]


def as_sample(labels: Any, groups: Any) -> Sample:
    """Number the classes from 0, and leave out rows with no label."""
    for what, name in (("labels", labels), ("groups", groups)):
        if isinstance(name, str):
            raise FewbitsError(f"pass the {what} themselves, such as table[{name!r}], not a name")
    column = as_column(labels)
    codes = column.as_labels().values
    kept = codes >= 0
    levels, codes = np.unique(codes[kept], return_inverse=True)
    if len(levels) < 2:
        raise FewbitsError(f"labels need at least two classes, but there are {len(levels)}")
    fractional = column.kind == "number" and bool((column.values[kept] % 1).any())
    if len(levels) > max(len(codes) // 2, 2) or (fractional and len(levels) > MOST_LEVELS):
        raise FewbitsError(
            f"the labels take {len(levels):,} values in {counted(len(codes), 'row')}, like "
            "measurements or names; bin them into classes"
        )
    if not kept.all():
        warn(f"left out {counted(int((~kept).sum()), 'row')} with no label")
    group_codes = None if groups is None else _groups(groups, kept)
    return Sample(kept, codes, len(levels), group_codes, (labels, groups))


def _groups(groups: Any, kept: Array) -> Array:
    codes = as_column(groups).as_labels().values
    check_rows("groups", len(codes), kept)
    codes = codes[kept]
    if (codes < 0).any():
        raise FewbitsError(f"the group is missing in {counted(int((codes < 0).sum()), 'row')}")
    if (codes == codes[0]).all():
        raise FewbitsError("all rows are in one group, which leaves nothing to learn from")
    return np.asarray(np.unique(codes, return_inverse=True)[1])


def check_rows(name: str, rows: int, kept: Array) -> None:
    """Raise unless there is one row a label."""
    if rows != len(kept):
        raise FewbitsError(f"there are {len(kept):,} labels, but {counted(rows, 'row')} of {name}")
