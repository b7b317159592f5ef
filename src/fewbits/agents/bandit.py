"""The live agent."""

import contextlib
import hashlib
import random
import threading
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from fewbits.agents.change_points import FIRST_ARM, ChangePointBelief
from fewbits.agents.feedback import as_rows
from fewbits.agents.ledger import Arm, OpenChoice
from fewbits.agents.live import RUNNER
from fewbits.agents.locks import locked
from fewbits.agents.parts import KEYS
from fewbits.agents.record import Record, arm_names, decode, encode, new_record
from fewbits.agents.status import Status, explain
from fewbits.core.errors import FewbitsError, real_number, warn, whole_number
from fewbits.core.files import PathLike, as_path, atomic_write, check_target
from fewbits.core.randomness import generator
from fewbits.core.types import Array, Rng

_WINDOW = 10_000
# Rewards are held for the whole window when there is a default, so a long one slows learning.
_WINDOW_WITH_DEFAULT = 1_000
_PLAIN_NUMBERS = (float, int, bool)


class Decision(NamedTuple):
    """A chosen arm, and the ticket to hand back with its reward."""

    arm: Arm
    ticket: int


class Bandit:
    """Chooses among named arms whose rewards, from 0 to 1, may change over time.

    A ticket expires `window` choices after its own: 10,000, or 1,000 if there is a
    `default_reward`. That is the reward of a choice that expires without feedback; with it, all
    feedback counts only at expiry, so that early successes do not outrun their failures. `rng`
    breaks ties. One bandit may be shared between threads.
    """

    def __init__(
        self,
        arms: Iterable[Arm],
        *,
        window: int | None = None,
        default_reward: float | None = None,
        rng: Rng = None,
    ) -> None:
        if window is None:
            window = _WINDOW if default_reward is None else _WINDOW_WITH_DEFAULT
        key = int(generator(rng).random() * KEYS)
        self._adopt(new_record(arms, key, window, default_reward))

    def _adopt(self, record: Record) -> None:
        self._record = record
        self._name_arms(record.arms)
        self._lock = threading.Lock()
        # A digest of each file as this bandit last read or wrote it.
        self._seen: dict[Path, bytes] = {}

    def _name_arms(self, arms: tuple[Arm, ...]) -> None:
        self._record.arms = arms
        self._places = {arm: place for place, arm in enumerate(arms)}

    def __getstate__(self) -> bytes:
        with self._lock:
            return encode(self._record)

    def __setstate__(self, data: bytes) -> None:
        self._adopt(decode(data, "the pickle"))

    def __repr__(self) -> str:
        return f"<Bandit of {list(self.arms)} after {self._record.choices:,} choices>"

    @property
    def arms(self) -> tuple[Arm, ...]:
        """The arms' names."""
        return self._record.arms

    @property
    def retired(self) -> tuple[Arm, ...]:
        """The arms that were retired lately, whose feedback is ignored rather than refused."""
        return tuple(self._record.retired)

    @property
    def window(self) -> int:
        """How many later choices make a choice expire."""
        return self._record.window

    @property
    def default_reward(self) -> float | None:
        """The reward of a choice that expires without feedback."""
        return self._record.default_reward

    def choose(self) -> Arm:
        """Choose an arm."""
        with self._lock:
            return self._choose(ticketed=False)

    def decide(self) -> Decision:
        """Choose an arm, and issue a ticket for feedback that may come late or twice."""
        with self._lock:
            return Decision(self._choose(ticketed=True), self._record.choices)

    def _choose(self, ticketed: bool) -> Arm:
        record = self._record
        due = record.choices + 1 - record.window
        if due in record.ledger.open:
            self._settle(record.ledger.expire(due), due, record.belief)
        arm = record.arms[RUNNER.choose(record.belief, record.key)]
        record.choices += 1
        if ticketed or record.default_reward is not None:
            record.ledger.enter(record.choices, OpenChoice(arm, ticketed))
        return arm

    def _settle(self, choice: OpenChoice, when: int, belief: Array) -> None:
        reward = self._record.default_reward if choice.reward is None else choice.reward
        if reward is not None:
            RUNNER.observe(belief, self._places[choice.arm], reward, when)

    def observe(self, arm: Arm, reward: float, ticket: int | None = None) -> bool:
        """Report a reward, as of its ticket's choice or else as of now. Return whether it counted.

        A repeated ticket is ignored. So, with a warning, is an expired ticket or a retired arm.
        """
        with self._lock:
            return self._observe(*self._checked(arm, reward, ticket))

    def observe_many(self, feedback: Any) -> int:
        """Report rows of (arm, reward) or (arm, reward, ticket), and return how many counted.

        A dataframe or a dict of columns needs the names arm, reward and, if it has them, ticket.
        If any row is refused, none counts.
        """
        rows = as_rows(feedback, self.retired + self.arms)
        with self._lock:
            checked = []
            for place, row in enumerate(rows, 1):
                try:
                    checked.append(self._checked(*row))
                except FewbitsError as error:
                    raise FewbitsError(f"in row {place:,}, {error}") from None
            # Tickets give the true order. Without them any order is right, but a long run of equal
            # rewards would drive some weights below what a float can hold.
            ticketed = sorted((row for row in checked if row[2]), key=lambda row: row[2] or 0)
            unticketed = [row for row in checked if not row[2]]
            random.Random(0).shuffle(unticketed)
            return sum(self._observe(*row) for row in ticketed + unticketed)

    def _checked(self, arm: Any, reward: Any, ticket: Any = None) -> tuple[Arm, float, int | None]:
        record = self._record
        try:
            known = arm in self._places or arm in record.retired
        except TypeError:
            known = False
        if not known:
            raise self._unknown(arm)
        if type(reward) not in _PLAIN_NUMBERS or not 0 <= reward <= 1:
            reward = real_number("a reward", reward, 0, 1)
        if ticket is not None:
            choice = record.ledger.open.get(ticket) if type(ticket) is int else None
            if choice is None:
                ticket = whole_number("a ticket", ticket, 1)
                choice = record.ledger.open.get(ticket)
            if ticket > record.choices or (choice and not choice.ticketed):
                raise FewbitsError(f"this bandit has not issued ticket {ticket}")
            if choice and choice.arm != arm:
                raise FewbitsError(f"ticket {ticket} is for arm {choice.arm!r}, not {arm!r}")
        return arm, float(reward), ticket

    def _unknown(self, arm: object) -> FewbitsError:
        return FewbitsError(f"there is no arm {arm!r}; the arms are {str(list(self.arms))[:300]}")

    def _observe(self, arm: Arm, reward: float, ticket: int | None) -> bool:
        record = self._record
        if arm not in self._places:
            warn(f"feedback for the retired arm {arm!r} was not counted")
            return False
        if ticket is None and record.default_reward is None:
            RUNNER.observe(record.belief, self._places[arm], reward, record.choices)
            return True
        choice = record.ledger.claim(arm) if ticket is None else record.ledger.open.get(ticket)
        if choice is None or choice.reward is not None:
            if ticket is None:
                warn(f"feedback without a ticket was not counted: no choice of {arm!r} awaits it")
            elif ticket <= record.choices - record.window:
                warn(f"a ticket older than the window of {record.window:,} choices was not counted")
            return False
        if ticket and record.default_reward is None:
            del record.ledger.open[ticket]
            RUNNER.observe(record.belief, self._places[arm], reward, ticket)
        else:
            choice.reward = reward
        return True

    def add(self, arm: Arm) -> None:
        """Add an arm, of which nothing is known."""
        with self._lock:
            record = self._record
            self._name_arms(arm_names([*record.arms, arm]))
            fresh = ChangePointBelief().start(1)[FIRST_ARM:]
            record.belief = np.concatenate([record.belief, fresh])
            record.retired.pop(record.arms[-1], None)

    def retire(self, arm: Arm) -> None:
        """Remove an arm. For a window at least, its late feedback is ignored, not refused."""
        with self._lock:
            record = self._record
            if not isinstance(arm, Hashable) or arm not in record.arms:
                raise self._unknown(arm)
            if len(record.arms) == 1:
                raise FewbitsError("the last arm cannot be retired; add another first")
            place = self._places[arm]
            oldest = record.choices - record.window
            record.retired = {name: when for name, when in record.retired.items() if when > oldest}
            record.retired[record.arms[place]] = record.choices
            record.ledger.forget(arm)
            record.belief = np.delete(record.belief, FIRST_ARM + place, axis=0)
            self._name_arms(record.arms[:place] + record.arms[place + 1 :])

    def status(self, *, recent: int | None = None) -> Status:
        """Explain the next choice, without making it.

        A change is recent if it came in the last `recent` choices: by default a tenth of all so
        far, and at least 100.
        """
        with self._lock:
            record, belief = self._record, self._record.belief.copy()
            recent = max(record.choices // 10, 100) if recent is None else recent
            due = record.choices + 1 - record.window
            if due in record.ledger.open:
                self._settle(record.ledger.open[due], due, belief)
            return explain(record, belief, whole_number("recent", recent, 1))

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the state as JSON, whole or not at all.

        Unless `force` is set, a file is replaced only if it is as this bandit last saw it.
        """
        target = as_path(path).resolve()

        def check() -> None:
            check_target(path, force=True)
            if force or not target.is_file():
                return
            if target not in self._seen:
                raise FewbitsError(f"{path} exists; load it, or replace it with force=True")
            if _digest(target.read_bytes()) != self._seen[target]:
                raise FewbitsError(
                    f"{path} changed since it was loaded, and saving would lose that change; "
                    "use `with Bandit.open(path)`, which holds a lock"
                )

        with locked(path, check):
            check()
            data = self.__getstate__()
            with atomic_write(path, force=True) as file:
                file.write(data)
            self._seen[target] = _digest(data)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a saved state. The bandit goes on to make the very same choices."""
        data = as_path(path).read_bytes()
        bandit = cls.__new__(cls)
        bandit._adopt(decode(data, path))
        bandit._seen[Path(path).resolve()] = _digest(data)
        return bandit

    @classmethod
    @contextlib.contextmanager
    def open(cls, path: PathLike) -> Iterator[Self]:
        """Lock and load a state, and save it at the end of the block unless the block raises."""
        with locked(path, lambda: cls.load(path)):
            bandit = cls.load(path)
            yield bandit
            bandit.save(path)


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()
