"""Tables: named, typed columns of one length."""

import dataclasses
import difflib
import itertools
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, Literal

import numpy as np

from fewbits.core.errors import FewbitsError
from fewbits.core.types import Array

Kind = Literal["number", "date", "boolean", "label"]

_NAMES_LISTED = 30


@dataclasses.dataclass(frozen=True, eq=False)
class Column:
    """One variable.

    Numbers and dates are ordered: `values` is float64 (for dates, seconds since 1970), with NaN
    where missing. Labels and booleans are not: `values` is int32 and indexes `levels`, with −1
    where missing. `doubt` says why the values' order is known but their spacing is not, if so.
    """

    kind: Kind
    values: Array
    levels: tuple[Hashable, ...] = ()
    doubt: str = ""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def ordered(self) -> bool:
        """Whether the values are magnitudes."""
        return self.kind in ("number", "date")

    @property
    def missing(self) -> Array:
        """True where a row has no value."""
        return np.isnan(self.values) if self.ordered else self.values < 0

    def as_labels(self) -> "Column":
        """The same column with each distinct value as a label."""
        if not self.ordered:
            return self
        from fewbits.data.labels import number

        numbered = number(self.values)
        distinct, ranks = np.unique(np.array(numbered.labels, float), return_inverse=True)
        codes = np.append(ranks, -1).astype(np.int32)[numbered.with_gaps()]
        if self.kind == "date":
            moments = np.round(distinct * 1e6).astype("datetime64[us]")
            levels = np.datetime_as_string(moments, unit="auto").tolist()
        else:
            levels = [int(value) if value.is_integer() else value for value in distinct.tolist()]
        return Column("label", codes, tuple(levels))

    def to_list(self) -> list[Any]:
        """The values as Python objects, with None where missing."""
        labels = self.as_labels()
        levels = (*labels.levels, None)
        return [levels[code] for code in labels.values.tolist()]


class LazyColumns(Mapping[str, Column]):
    """Types a column when it is first used, so that a fault in another costs nothing."""

    def __init__(self, raw: Mapping[str, Any], typing: Callable[[Any], Column]) -> None:
        self.raw, self._typing = raw, typing
        self._typed: dict[str, Column] = {}

    def __getitem__(self, name: str) -> Column:
        if name not in self._typed:
            try:
                self._typed[name] = self._typing(self.raw[name])
            except FewbitsError as error:
                raise FewbitsError(f"in column {name!r}, {error}") from None
        return self._typed[name]

    def __contains__(self, name: object) -> bool:
        return name in self.raw

    def __iter__(self) -> Iterator[str]:
        return iter(self.raw)

    def __len__(self) -> int:
        return len(self.raw)


@dataclasses.dataclass(frozen=True, eq=False)
class Table:
    """Columns by name, and a phrase that says how they were read."""

    columns: Mapping[str, Column]
    reading: str = ""
    _cells: Callable[[str], list[str]] | None = None

    def __len__(self) -> int:
        columns = self.columns.raw if isinstance(self.columns, LazyColumns) else self.columns
        return len(next(iter(columns.values()), ()))

    def __getitem__(self, name: str | int) -> Column:
        return self.columns[self.find(name)]

    def __repr__(self) -> str:
        shown = itertools.islice(self.columns.items(), _NAMES_LISTED)
        kinds = ", ".join(f"{name}: {column.kind}" for name, column in shown)
        more = f", and {left:,} more" if (left := len(self.columns) - _NAMES_LISTED) > 0 else ""
        return f"Table({len(self):,} rows; {kinds}{more})"

    def to_dict(self) -> dict[str, list[Any]]:
        """Each column's values, with None where missing. Any dataframe can be made from it."""
        return {name: column.to_list() for name, column in self.columns.items()}

    def text(self, name: str | int) -> list[str]:
        """A column as it was typed, for names such as "1.10" or "NA"."""
        if self._cells:
            return [cell.strip() for cell in self._cells(self.find(name))]
        return ["" if value is None else str(value) for value in self[name].to_list()]

    def find(self, name: str | int) -> str:
        """The column that `name` means: itself, itself in any letter case, or a number from 1."""
        if (wanted := str(name)) in self.columns:
            return wanted
        names = list(self.columns)
        alike = [each for each in names if each.casefold() == wanted.strip().casefold()]
        if len(alike) == 1:
            return alike[0]
        if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            return names[int(wanted) - 1]
        if len(names) > _NAMES_LISTED:
            closest = difflib.get_close_matches(wanted, names, _NAMES_LISTED, cutoff=0)
            names = [*closest, f"and {len(names) - _NAMES_LISTED:,} more"]
        hint = " (header=True takes the first row for names)" * ("no header" in self.reading)
        listed = ", ".join(names)
        raise FewbitsError(f"there is no column {wanted!r}; the columns are {listed}{hint}")
