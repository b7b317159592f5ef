"""Lets any Python object with `choose` and `observe` take part in a simulation."""

import collections
import copy
from typing import Any

import numpy as np

from fewbits.core.errors import FewbitsError
from fewbits.core.parallel import checkpoint
from fewbits.core.types import Array

_STEPS_BETWEEN_CHECKPOINTS = 1000


def is_player(value: Any) -> bool:
    """Whether `value` can play as it is, rather than being a class or function that makes one."""
    return hasattr(value, "choose") and hasattr(value, "observe") and not isinstance(value, type)


def play_guest(guest: Any, rewards: Array, rng: np.random.Generator, delay: int) -> list[int]:
    """The actions of a fresh copy of `guest` over one run's steps × arms of rewards."""
    count = rewards.shape[1]
    player = copy.deepcopy(guest) if is_player(guest) else guest(list(range(count)), rng=rng)
    if not is_player(player):
        raise FewbitsError(
            f"a player needs choose() and observe(arm, reward); {player!r} lacks one"
        )
    names = getattr(player, "arms", None)
    names = names if isinstance(names, list | tuple) else range(count)
    if len(names) != count:
        raise FewbitsError(f"a player has {len(names)} arms, but the environment has {count}")
    places = {name: place for place, name in enumerate(names)}
    ticketed = hasattr(player, "decide")
    actions, waiting = [], collections.deque[tuple[Any, ...]]()
    for step in range(len(rewards)):
        if step % _STEPS_BETWEEN_CHECKPOINTS == 0:
            checkpoint()
        arm, *ticket = player.decide() if ticketed else (player.choose(),)
        if arm not in places:
            raise FewbitsError(f"a player chose {arm!r}, which is not among {list(names)}")
        actions.append(places[arm])
        waiting.append((arm, float(rewards[step, places[arm]]), *ticket))
        if step >= delay:
            player.observe(*waiting.popleft())
    return actions
