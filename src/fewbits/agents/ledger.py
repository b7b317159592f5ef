"""The choices that still await feedback."""

import collections
import dataclasses
from typing import TypeAlias

Arm: TypeAlias = str | int


@dataclasses.dataclass(slots=True)
class OpenChoice:
    """A choice inside the window. `reward` is feedback that is held until the choice expires."""

    arm: Arm
    ticketed: bool
    reward: float | None = None


class Ledger:
    """Open choices by number. Numbers only grow, so the oldest comes first."""

    def __init__(self) -> None:
        self.open: dict[int, OpenChoice] = {}
        # For each arm, the unanswered choices that have no ticket, oldest first.
        self._unticketed = collections.defaultdict[Arm, collections.deque[int]](collections.deque)

    def enter(self, number: int, choice: OpenChoice) -> None:
        """Record a choice."""
        self.open[number] = choice
        if not choice.ticketed and choice.reward is None:
            self._unticketed[choice.arm].append(number)

    def claim(self, arm: Arm) -> OpenChoice | None:
        """The choice that feedback without a ticket answers: the arm's latest that has none."""
        waiting = self._unticketed[arm]
        return self.open[waiting.pop()] if waiting else None

    def expire(self, number: int) -> OpenChoice:
        """Remove the oldest choice, which has this number."""
        choice = self.open.pop(number)
        if not choice.ticketed and choice.reward is None:
            self._unticketed[choice.arm].popleft()
        return choice

    def forget(self, arm: Arm) -> None:
        """Drop an arm's choices."""
        self.open = {number: choice for number, choice in self.open.items() if choice.arm != arm}
        self._unticketed.pop(arm, None)
