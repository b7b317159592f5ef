"""The library's messages name options as Python does. Commands show them as flags."""

import re
from collections.abc import Iterable

# Users' text comes in quotes, and is passed over.
_OPTION = re.compile(r"""(?<![\w=])(?:'[^']*'|"[^"]*")|(?<![^ (])(\w+)=(?:'([^']*)'|([\w.]*\w))?""")
_RENAMED = {"rng": "seed"}
_offered: set[str] = set()


def offer(options: Iterable[str]) -> None:
    """Name the options of the command that is running."""
    _offered.clear()
    _offered.update(options)


def with_flags(message: str) -> str:
    """`message` with `keep_case=True` as `--keep-case`, `bins=N` as `--bins N`, and so on."""

    def flag(found: re.Match[str]) -> str:
        name, value = _RENAMED.get(found[1], found[1]), found[2] or found[3]
        if name not in _offered:
            return found[0]
        name = name.replace("_", "-")
        if value == "False":
            return f"--no-{name}"
        return f"--{name}" if value in (None, "True") else f"--{name} {value}"

    return _OPTION.sub(flag, message)
