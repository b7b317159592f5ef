"""An agent is a belief and a policy. The usual pairs have names."""

import dataclasses
import json
from typing import Any

from fewbits.agents import live
from fewbits.agents.beliefs import BetaBelief, WindowBelief
from fewbits.agents.change_points import ChangePointBelief
from fewbits.agents.grid_belief import GridBelief
from fewbits.agents.parts import Belief, Policy
from fewbits.agents.policies import KLUCB, UCB, ExpectedFreeEnergy, Greedy, Thompson
from fewbits.agents.restart_belief import RestartBelief
from fewbits.core.errors import FewbitsError, one_of

# A part must be imported here, so that an edit to it reaches the kernel cache.
BELIEFS = (BetaBelief, WindowBelief, GridBelief, RestartBelief, ChangePointBelief)
POLICIES = (ExpectedFreeEnergy, Greedy, Thompson, UCB, KLUCB)


def _checked(part: Any, role: str, kinds: tuple[type, ...]) -> Any:
    """The part with its settings in their declared types, so that it compiles only once."""
    if type(part) not in kinds:
        allowed = ", ".join(f"{kind.__name__}()" for kind in kinds)
        raise FewbitsError(f"a {role} must be one of {allowed}, not {part!r}")
    part.check()
    types = type(part).__annotations__
    for name, value in part._asdict().items():
        if types[name] is bool and value not in (False, True):
            raise FewbitsError(f"{name} must be true or false, not {value!r}")
    return part._make(types[name](value) for name, value in part._asdict().items())


@dataclasses.dataclass(frozen=True, eq=False)
class Agent:
    """A belief and a policy, for `simulate`.

    With `in_order`, it first pulls each arm once and gives a tie to the first arm, as the textbook
    agent does. Otherwise ties are broken at random.
    """

    belief: Belief
    policy: Policy
    _: dataclasses.KW_ONLY
    in_order: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "belief", _checked(self.belief, "belief", BELIEFS))
        object.__setattr__(self, "policy", _checked(self.policy, "policy", POLICIES))

    @staticmethod
    def named(name: str) -> "Agent":
        """The agent called `name`, with any changed settings: "textbook:weight=0,forgetting=1"."""
        base, _, changes = str(name).partition(":")
        pairs = [change.partition("=") for change in changes.split(",") if change]
        settings = {key.strip(): parse_setting(value) for key, _, value in pairs}
        return AGENTS[one_of("the agent", base.strip().lower(), AGENTS)].replace(**settings)

    @property
    def settings(self) -> dict[str, Any]:
        """The settings of the belief and of the policy, by name."""
        parts: tuple[Any, ...] = (self.belief, self.policy)
        return {name: value for part in parts for name, value in part._asdict().items()}

    def replace(self, **settings: Any) -> "Agent":
        """The same agent with some settings changed."""
        for name in settings.keys() - self.settings.keys():
            known = ", ".join(self.settings) or "none"
            raise FewbitsError(f"this agent has no setting {name!r}; it has {known}")
        parts: tuple[Any, ...] = (self.belief, self.policy)
        belief, policy = (
            part._make(settings.get(name, value) for name, value in part._asdict().items())
            for part in parts
        )
        return Agent(belief, policy, in_order=self.in_order)


def parse_setting(text: str) -> Any:
    """A number, true or false, as typed."""
    try:
        return float(text) if "." in text else json.loads(text.lower())
    except ValueError:
        raise FewbitsError(
            f"expected a setting such as forgetting=0.99, but its value is {text!r}"
        ) from None


AGENTS = {
    "default": Agent(live.BELIEF, live.POLICY),
    "textbook": Agent(GridBelief(), ExpectedFreeEnergy(), in_order=True),
    "textbook-greedy": Agent(GridBelief(), Greedy(), in_order=True),
    "beta": Agent(BetaBelief(0.99), ExpectedFreeEnergy(), in_order=True),
    "greedy": Agent(BetaBelief(), Greedy(), in_order=True),
    "discounted-greedy": Agent(BetaBelief(0.99), Greedy(), in_order=True),
    "sliding-greedy": Agent(WindowBelief(), Greedy(), in_order=True),
    "thompson": Agent(BetaBelief(), Thompson()),
    "discounted-thompson": Agent(BetaBelief(0.99), Thompson()),
    "sliding-thompson": Agent(WindowBelief(), Thompson()),
    "ucb": Agent(BetaBelief(), UCB()),
    "discounted-ucb": Agent(BetaBelief(0.99), UCB()),
    "sliding-ucb": Agent(WindowBelief(), UCB()),
    "glr-klucb": Agent(RestartBelief(), KLUCB(forced=0.01)),
}
