"""All that a live bandit knows, and its form as JSON. docs/bandit-state.md specifies the format."""

import dataclasses
import json
import numbers
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from fewbits.agents import change_points as layout
from fewbits.agents.change_points import FIRST_ARM, NOTES, PACES, TOGETHER, WORLD
from fewbits.agents.ledger import Arm, Ledger, OpenChoice
from fewbits.agents.parts import KEYS, MOST_ARMS
from fewbits.core.errors import FewbitsError, real_number, whole_number
from fewbits.core.types import Array

FORMAT = "fewbits-bandit"
VERSION = 1

LONGEST_WINDOW = 1_000_000
_LONGEST_NAME = 200
_LARGEST_COUNT = 10**15

# Where each stored field lies in a block of the belief's state.
_WORLD_FIELDS = {
    "hazard_weights": np.s_[layout.POSTERIOR : layout.POSTERIOR + 2, :PACES],
    "prior": np.s_[NOTES, layout.PRIOR_ALPHA : layout.PRIOR_BETA + 1],
    "delay": np.s_[NOTES, layout.DELAY],
}
_TRACK_FIELDS = {
    "frontier": np.s_[NOTES, layout.FRONTIER],
    "starts": np.s_[layout.STARTS],
    "weights": np.s_[:PACES],
    "stay": np.s_[layout.STAY, :PACES],
}
_ARM_FIELDS = _TRACK_FIELDS | {
    "own_counts": np.s_[layout.OWN : layout.OWN + 2],
    "shared_counts": np.s_[layout.SHARED : layout.SHARED + 2],
    "recent_counts": np.s_[NOTES, layout.SUCCESSES : layout.FAILURES + 1],
    "pending": np.s_[NOTES, layout.PENDING],
}


@dataclasses.dataclass(slots=True)
class Record:
    """`retired` says after how many choices each lately retired arm left."""

    arms: tuple[Arm, ...]
    key: int
    window: int
    default_reward: float | None
    belief: Array
    choices: int = 0
    ledger: Ledger = dataclasses.field(default_factory=Ledger)
    retired: dict[Arm, int] = dataclasses.field(default_factory=dict)


def new_record(arms: Any, key: Any, window: Any, default_reward: Any) -> Record:
    """A bandit that knows nothing yet, with its settings checked."""
    names = arm_names(arms)
    return Record(
        names,
        whole_number("key", key, 0, KEYS - 1),
        whole_number("window", window, 1, LONGEST_WINDOW),
        None if default_reward is None else real_number("default_reward", default_reward, 0, 1),
        layout.ChangePointBelief().start(len(names)),
    )


def arm_names(arms: Any) -> tuple[Arm, ...]:
    """`arms` as plain strings and integers that a command line can tell apart."""
    if isinstance(arms, str | bytes | set | frozenset) or not isinstance(arms, Iterable):
        raise FewbitsError(f'arms must be a list of names, such as ["a", "b"], not {arms!r}')
    names: dict[str, Arm] = {}
    for arm in arms:
        # `str` would give an enum's member its class's name.
        text = str.__str__(arm) if isinstance(arm, str) else str(arm)
        if isinstance(arm, bool) or not isinstance(arm, str | numbers.Integral):
            raise FewbitsError(f"an arm's name is a string or a whole number, not {arm!r}")
        if not (0 < len(text) <= _LONGEST_NAME and text.isprintable()):
            raise FewbitsError(
                f"an arm's name has 1 to {_LONGEST_NAME} printable characters, unlike {text!r:.60}"
            )
        # A table's reader cannot tell apart names that look the same.
        look = unicodedata.normalize("NFC", text.strip())
        if look in names:
            raise FewbitsError(f"there is already an arm {names[look]!r}")
        names[look] = text if isinstance(arm, str) else int(arm)
        if len(names) > MOST_ARMS:
            break
    if not 1 <= len(names) <= MOST_ARMS:
        raise FewbitsError(f"a bandit has from 1 to {MOST_ARMS:,} arms")
    return tuple(names.values())


def encode(record: Record) -> bytes:
    """The record as JSON. Floats are written in full, so they read back to the bit."""

    def fields(block: int, places: Mapping[str, Any]) -> dict[str, Any]:
        return {name: record.belief[block][place].tolist() for name, place in places.items()}

    places = {arm: place for place, arm in enumerate(record.arms)}
    document = {
        "format": FORMAT,
        "version": VERSION,
        "key": record.key,
        "choices": record.choices,
        "window": record.window,
        "default_reward": record.default_reward,
        **fields(WORLD, _WORLD_FIELDS),
        "together": fields(TOGETHER, _TRACK_FIELDS),
        "arms": [{"name": arm} | fields(FIRST_ARM + places[arm], _ARM_FIELDS) for arm in places],
        "retired": list(record.retired.items()),
        "open": [(n, places[c.arm], c.ticketed, c.reward) for n, c in record.ledger.open.items()],
    }
    return json.dumps(document, allow_nan=False, separators=(",", ":")).encode() + b"\n"


def decode(data: bytes, source: object) -> Record:
    """The record in `data`, checked well enough that the kernels can trust it."""
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise FewbitsError(f"{source} is not a bandit's state, or is damaged: {error}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise FewbitsError(f"{source} is not a bandit's state; make one with `fewbits bandit new`")
    if document.get("version") != VERSION:
        raise FewbitsError(
            f"{source} has format version {document.get('version')!r}, and this fewbits reads "
            f"version {VERSION}; upgrade fewbits"
        )
    try:
        return _read(document)
    except KeyError as error:
        raise FewbitsError(f"{source} is damaged: it lacks {error}") from None
    except (TypeError, ValueError, OverflowError) as error:
        raise FewbitsError(f"{source} is damaged: {error}") from None


def _read(document: dict[str, Any]) -> Record:
    names = [arm["name"] for arm in document["arms"]]
    record = new_record(names, document["key"], document["window"], document["default_reward"])
    record.choices = whole_number("choices", document["choices"], 0, _LARGEST_COUNT)
    _read_belief(document, record.belief, record.choices)
    for name, when in document["retired"]:
        record.retired[arm_names([name])[0]] = whole_number("a retirement's time", when)
    last = max(record.choices - record.window, 0)
    for ticket, place, ticketed, reward in document["open"]:
        last = whole_number("an open choice", ticket, last + 1, record.choices)
        arm = record.arms[whole_number("an open choice's arm", place, 0, len(names) - 1)]
        held = None if reward is None else real_number("a held reward", reward, 0, 1)
        record.ledger.enter(last, OpenChoice(arm, bool(ticketed), held))
    return record


def _read_belief(document: dict[str, Any], belief: Array, choices: int) -> None:
    parts: list[tuple[Any, Mapping[str, Any]]] = [
        (document, _WORLD_FIELDS),
        (document["together"], _TRACK_FIELDS),
    ]
    parts += [(arm, _ARM_FIELDS) for arm in document["arms"]]
    for block, (stored, places) in zip(belief, parts, strict=True):
        for name, place in places.items():
            values = np.array(stored[name], float)
            in_range = (values >= 0) & (values <= _LARGEST_COUNT)
            if values.shape != block[place].shape or not in_range.all():
                raise ValueError(f"{name} has the wrong shape, or an impossible value")
            block[place] = values
    belief[WORLD, NOTES, layout.CLOCK] = choices
    tracks = belief[TOGETHER:]
    frontiers = tracks[:, NOTES, layout.FRONTIER]
    soundness = {
        "hazard_weights": np.isclose(belief[WORLD][_WORLD_FIELDS["hazard_weights"]].sum(), 1),
        "prior": belief[WORLD][_WORLD_FIELDS["prior"]] >= 1,
        "weights": np.isclose(tracks[:, :PACES].sum(axis=2), 1),
        "stay": tracks[:, layout.STAY] <= 1,
        "frontier": frontiers <= choices,
        "starts": tracks[:, layout.STARTS] <= frontiers[:, None] + 0.5,
    }
    for name, sound in soundness.items():
        if not sound.all():
            raise ValueError(f"{name} has an impossible value")
