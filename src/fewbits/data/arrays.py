"""NumPy's files."""

import io
import zipfile
import zlib

import numpy as np

from fewbits.core.errors import FewbitsError
from fewbits.core.files import PathLike
from fewbits.core.types import Array
from fewbits.data.bytes_in import read_bytes

NPY_MAGIC = b"\x93NUMPY"


def read_arrays(path: PathLike) -> dict[str, Array]:
    """The arrays in an .npz file by name, or an .npy file's one array under "array"."""
    return parse_arrays(read_bytes(path), path)


def parse_arrays(data: bytes, path: PathLike) -> dict[str, Array]:
    """As `read_arrays`, on the file's content. Pickled objects are refused."""
    if not data.startswith((NPY_MAGIC, b"PK")):
        raise FewbitsError(f"{path} is not an .npy or .npz file")
    try:
        loaded = np.load(io.BytesIO(data), allow_pickle=False)
        return {"array": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise FewbitsError(f"cannot read {path} as NumPy arrays: {error}") from error
