"""Options that travel together. A command takes a group as one parameter: a dataclass of them."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any

from fewbits.cli import flags


def expand(command: Callable[..., None]) -> Callable[..., None]:
    """`command` as Typer must see it, with each group's options in the group's place."""
    groups: dict[str, Any] = {}
    flat: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command, eval_str=True).parameters.items():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            flat += inspect.signature(groups[name], eval_str=True).parameters.values()
        else:
            flat.append(parameter)

    @functools.wraps(command)
    def call(**given: Any) -> None:
        flags.offer(given)
        for name, group in groups.items():
            given[name] = group(*(given.pop(field.name) for field in dataclasses.fields(group)))
        command(**given)

    call.__annotations__ = {each.name: each.annotation for each in flat}
    call.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [each.replace(kind=each.KEYWORD_ONLY) for each in flat]
    )
    return call
