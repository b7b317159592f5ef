"""Representations, labels and groups, gathered from array and table files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fewbits.core.errors import FewbitsError
from fewbits.core.text import counted
from fewbits.data.arrays import read_arrays
from fewbits.data.bytes_in import suffix_of
from fewbits.data.columns import as_column
from fewbits.data.table_files import read_table
from fewbits.data.tables import Table

_LISTED = 10


class ProbeInput(NamedTuple):
    """What `probe` takes, and a phrase that says where it came from."""

    features: dict[str, Any]
    labels: Any
    groups: Any
    reading: str


class _File:
    """A file's arrays or columns. Those that are dropped are no longer features."""

    def __init__(self, path: Path, table_options: dict[str, Any]) -> None:
        self.path = path
        self.is_table = suffix_of(path) not in (".npy", ".npz")
        if self.is_table:
            self.parts = read_table(path, **table_options)
        else:
            arrays: Any = read_arrays(path)
            self.parts = Table(arrays, f"{path} as {counted(len(arrays), 'array')}")
        self.left = list(self.parts.columns)

    def drop(self, name: str) -> str:
        name = self.parts.find(name)
        self.left = [other for other in self.left if other != name]
        return name

    def representations(self, rows: int, prefix: bool) -> dict[str, Any]:
        parts: dict[str, Any] = {name: self.parts[name] for name in self.left}
        if self.is_table:
            return {str(self.path): Table(parts)} if parts else {}
        found: dict[str, Any] = {}
        for key, array in parts.items():
            name = (
                str(self.path) if suffix_of(self.path) == ".npy" else f"{self.path}:" * prefix + key
            )
            if array.ndim == 3 and array.shape[1] == rows != len(array):
                found |= {f"{name}[{index}]": layer for index, layer in enumerate(array)}
            else:
                found[name] = array
        return found


def _values(part: Any) -> list[Any]:
    return as_column(part).to_list()


def read_probe_input(
    paths: Sequence[Path], labels: str, groups: str | None, ignore: Sequence[str], **options: Any
) -> ProbeInput:
    """Each table is a representation, as is each array, or each layer of layers × rows × features.

    `labels` and `groups` are a name within `paths`, a file of one column or array, or FILE:NAME.
    """
    files = {path.resolve(): _File(path, options) for path in paths}
    sources = list(files.values())

    def opened(path: str) -> _File:
        key = Path(path).resolve()
        if key not in files:
            files[key] = _File(Path(path), options)
        return files[key]

    def dropped(name: str) -> list[_File]:
        """Drop `name` from every file, so that no copy of the labels stays among the features."""
        found, problems = [], []
        for file in sources:
            try:
                file.drop(name)
                found.append(file)
            except FewbitsError as error:
                problems.append(f"in {file.path}, {error}")
        if not found:
            raise FewbitsError(f"{name!r} is not a file, and {problems[0]}")
        return found

    def taken(file: _File, name: str) -> Any:
        for source in sources:
            if source.is_table and file.parts.find(name) in source.left:
                source.drop(file.parts.find(name))
        return file.parts[file.drop(name)]

    def variable(spec: str) -> Any:
        path, _, name = spec.rpartition(":")
        if Path(path).is_file():
            return taken(opened(path), name)
        if not Path(spec).is_file():
            first, *others = (file.parts[spec] for file in dropped(spec))
            if any(_values(other) != _values(first) for other in others):
                raise FewbitsError(
                    f"{spec!r} differs between the files; they need the same rows in the same order"
                )
            return first
        names = list(opened(spec).parts.columns)
        if len(names) != 1:
            raise FewbitsError(f"{spec} holds {', '.join(names):.200}; choose one as {spec}:NAME")
        return taken(opened(spec), names[0])

    label_values, group_values = variable(labels), variable(groups) if groups else None
    for name in ignore:
        dropped(name)
    features: dict[str, Any] = {}
    for file in sources:
        features |= file.representations(len(label_values), prefix=len(sources) > 1)
    reading = "; ".join(file.parts.reading for file in files.values())
    columns = [name for file in sources if file.is_table for name in file.left]
    if columns:
        more = f" and {len(columns) - _LISTED:,} more" * (len(columns) > _LISTED)
        reading += f"; the features are {', '.join(columns[:_LISTED])}{more}"
    return ProbeInput(features, label_values, group_values, reading)
