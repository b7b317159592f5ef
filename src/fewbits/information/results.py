"""What `rank` returns."""

import csv
import io
from collections.abc import Mapping
from typing import NamedTuple

from fewbits.core.files import PathLike, atomic_write
from fewbits.core.result import Result, frozen
from fewbits.core.text import printable

# The chance that a table of pure noise has anything significant in it.
LEVEL = 0.05

_FORMULA_STARTS = tuple("=+-@＝＋－＠")


class Missingness(NamedTuple):
    """What it tells about the target that a column is missing. The p-value needs permutations."""

    bits: float
    p_value: float | None


@frozen
class Ranking(Result):
    """The columns of a table by what they tell about a target. Each mapping is by column name.

    - `columns`: best first, by `scores`.
    - `selected`: a small set with no redundant member, in the order chosen.
    - `information`: bits, on the rows where the column is present.
    - `present`: the share of rows where it is. `scores` is `information` times `present`.
    - `shares`: the score over `target_entropy`. A continuous target has neither.
    - `p_values`: corrected for the number of columns.
    - `missingness`: the columns whose being missing is informative.
    - `kinds`: "number", "date", "boolean" or "label", for the target too.
    - `rows`: how many were used, after collapsing `copies`. `subjects` counts their groups.
    """

    target: str
    columns: tuple[str, ...]
    selected: tuple[str, ...]
    information: Mapping[str, float]
    present: Mapping[str, float]
    scores: Mapping[str, float]
    shares: Mapping[str, float]
    p_values: Mapping[str, float]
    missingness: Mapping[str, Missingness]
    kinds: Mapping[str, str]
    target_entropy: float | None
    rows: int
    copies: int
    subjects: int | None
    permutations: int

    @property
    def significant(self) -> tuple[str, ...]:
        """The columns with a p-value of at most 0.05, best first."""
        return tuple(name for name in self.columns if self.p_values.get(name, 1) <= LEVEL)

    def to_csv(self, path: PathLike, *, force: bool = True) -> None:
        """Write a row a column. A name that a spreadsheet would run gets a leading apostrophe.

        With `force=False`, an existing file is refused instead of replaced.
        """
        fields: dict[str, Mapping[str, object]] = {
            "column": {name: _inert(name) for name in self.columns},
            "type": self.kinds,
            "bits": self.information,
            "present": self.present,
            "score": self.scores,
            "share": self.shares,
            "p_value": self.p_values,
            "selected": {name: int(name in self.selected) for name in self.columns},
            "missingness_bits": {name: each.bits for name, each in self.missingness.items()},
        }
        text = io.StringIO()
        csv.writer(text).writerow(fields)
        rows = ([field.get(name) for field in fields.values()] for name in self.columns)
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
        with atomic_write(path, force=force) as file:
            file.write(text.getvalue().encode())


def _inert(name: str) -> str:
    name = printable(name)
    return f"'{name}" if name.lstrip().startswith(_FORMULA_STARTS) else name
