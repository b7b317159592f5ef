"""Measure structure in bits.

Each package lists its public names in its ``__init__.pyi``. They are all importable from here, and
a name's module loads on first use.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fewbits.agents import *  # noqa: F403
    from fewbits.bottleneck import *  # noqa: F403
    from fewbits.coding import *  # noqa: F403
    from fewbits.compression import *  # noqa: F403
    from fewbits.core import *  # noqa: F403
    from fewbits.data import *  # noqa: F403
    from fewbits.experiments import *  # noqa: F403
    from fewbits.information import *  # noqa: F403
    from fewbits.learning import *  # noqa: F403
    from fewbits.sequences import *  # noqa: F403
    from fewbits.views import *  # noqa: F403

_PACKAGES = (
    "core",
    "data",
    "coding",
    "sequences",
    "agents",
    "compression",
    "information",
    "bottleneck",
    "learning",
    "views",
    "experiments",
)


def _homes() -> dict[str, ModuleType]:
    packages = [import_module(f"fewbits.{name}") for name in _PACKAGES]
    return {name: package for package in packages for name in package.__all__}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("fewbits")
    if name == "__all__":
        # A star import must not shadow the built-in `open`, nor need an extra.
        return sorted(
            public
            for public, package in _homes().items()
            if public != "open" and public not in getattr(package, "NEEDS_EXTRA", ())
        )
    homes = _homes()
    if name in homes:
        globals()[name] = getattr(homes[name], name)
    if name not in globals():
        raise AttributeError(f"module 'fewbits' has no attribute {name!r}")
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(_homes())
