"""Compilation, with a disk cache that never serves stale code."""

import contextlib
import functools
import hashlib
import pickle
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event, serialize
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from fewbits.core.files import atomic_write

Function = TypeVar("Function", bound=Callable[..., Any])

_IMPORT = re.compile(rb"^from (\w+(?:\.\w+)*) import (\([^)]*\)|.*)", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls: cached on disk, and run without the GIL."""
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    # With no writable cache folder, each process compiles for itself.
    with contextlib.suppress(RuntimeError):
        dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def step(function: Function) -> Function:
    """Mark a function that kernels call. It is inlined, and stays plain Python outside them.

    A step neither allocates nor returns arrays. That lets it skip reference counting, which would
    otherwise cost more than its work.
    """
    options = {"forceinline": True, "_nrt": False, "error_model": "numpy"}
    return cast(Function, register_jitable(**options)(function))


@contextlib.contextmanager
def on_compile(callback: Callable[[], None]) -> Iterator[None]:
    """Call back whenever a kernel is not in the cache."""

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            callback()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


@functools.cache
def _source(module: str) -> tuple[bytes, list[str]]:
    """A module's source, and the loaded modules of its own package that it imports from."""
    source = Path(str(sys.modules[module].__file__)).read_bytes()
    imported = []
    for origin, names in _IMPORT.findall(source):
        if origin.decode().partition(".")[0] == module.partition(".")[0]:
            inner = [origin + b"." + name for name in re.findall(rb"\w+", names)]
            imported += [name.decode() for name in (origin, *inner)]
    return source, [name for name in imported if name in sys.modules]


@functools.cache
def _fingerprint(module: str) -> bytes:
    """A hash of every source that a kernel in `module` can call into."""
    digest = hashlib.sha256(numba.__version__.encode())
    reached = [module]
    for name in reached:
        source, imported = _source(name)
        digest.update(source)
        reached += [other for other in dict.fromkeys(imported) if other not in reached]
    return digest.digest()


class _CacheFiles:
    """One file a compiled signature. With no shared index, processes cannot mix them up."""

    def __init__(self, stem: Path, fingerprint: bytes) -> None:
        self._stem = stem
        self._fingerprint = fingerprint

    def _path(self, key: Any) -> Path:
        signature, machine, _ = key
        name = hashlib.sha256(f"{signature}{machine}".encode()).hexdigest()[:16]
        return Path(f"{self._stem}.{name}.nbc")

    def load(self, key: Any) -> Any:
        with contextlib.suppress(OSError), self._path(key).open("rb") as file:
            if file.read(len(self._fingerprint)) == self._fingerprint:
                return pickle.load(file)
        return None

    def save(self, key: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError), atomic_write(self._path(key), force=True) as file:
            file.write(self._fingerprint + serialize.dumps(compiled))


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's own cache watches only the kernel's file, and misses edits to what it calls."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stem = Path(self._cache_path, self._impl.filename_base)
        self._cache_file = _CacheFiles(stem, _fingerprint(function.__module__))

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first load its whole compiler, which takes longer than most commands' work.
        # Compiled code needs only the memory runtime.
        rtsys.initialize(context)
        return self._load_overload(signature, context)
