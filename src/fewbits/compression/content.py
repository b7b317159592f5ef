"""What users may pass as data."""

from typing import TypeAlias

from fewbits.core.errors import FewbitsError
from fewbits.data.bytes_in import names_a_file

Data: TypeAlias = bytes | bytearray | memoryview | str


def as_bytes(data: Data, name: str = "data") -> bytes:
    """A string as UTF-8, or the bytes of any buffer."""
    if names_a_file(data):
        raise FewbitsError(
            f"{name} is a file's name, {str(data)!r}; pass the file's bytes, from "
            "Path(name).read_bytes(), or name.encode() if you mean the name itself"
        )
    if isinstance(data, str):
        try:
            return data.encode(errors="surrogateescape")
        except UnicodeEncodeError as error:
            raise FewbitsError(f"{name} is not valid text; pass bytes instead: {error}") from None
    try:
        view = memoryview(data)
    except (TypeError, ValueError):
        view = None
    # An array of objects holds only their addresses.
    if view is None or "O" in view.format:
        raise FewbitsError(f"{name} must be bytes or a string, not {type(data).__name__}")
    return data if isinstance(data, bytes) else view.tobytes()
