"""`fewbits bandit`."""

from __future__ import annotations

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from fewbits.cli import options
from fewbits.cli.groups import expand
from fewbits.cli.output import Output
from fewbits.cli.work import Workers, working
from fewbits.core.errors import FewbitsError
from fewbits.core.files import check_target
from fewbits.core.text import counted, printable

if TYPE_CHECKING:
    from fewbits.agents.bandit import Bandit

command = Typer(
    help="Choose among options whose rewards may change.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

State = Annotated[Path, Argument(metavar="STATE", help="The bandit's state file.")]
Arms = Annotated[list[str], Argument(metavar="ARM...", help="The arms' names.")]

_MOST_CHOICES = 1_000_000


def _opened(state: Path) -> AbstractContextManager[Bandit]:
    from fewbits.agents.bandit import Bandit

    return Bandit.open(state)


def _reply(text: str, facts: dict[str, object], as_json: bool, reading: str = "") -> None:
    """Print plain lines, which scripts can use as they are, or else JSON."""
    if as_json:
        Output(as_json=True).emit(facts, reading)
    else:
        print(f"Read {printable(reading)}.\n{text}" if reading else text)


def _list_arms(state: Path, bandit: Bandit, as_json: bool) -> None:
    text = f"{printable(state)} has {counted(len(bandit.arms), 'arm')}: "
    _reply(text + ", ".join(map(str, bandit.arms)), {"arms": bandit.arms}, as_json)


@command.command()
@expand
def new(
    state: State,
    arms: Arms,
    window: Annotated[
        int | None,
        Option(help="Choices until a ticket expires. [default: 10000; 1000 with a default reward]"),
    ] = None,
    default_reward: Annotated[
        float | None, Option(help="The reward of a choice that expires without feedback.")
    ] = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    force: options.Force = False,
) -> None:
    """Start a bandit in a new state file."""
    from fewbits.agents.bandit import Bandit

    check_target(state, force=force)
    if len(arms) == 1:
        raise FewbitsError("give at least two arms, with spaces between them")
    bandit = Bandit(arms, window=window, default_reward=default_reward, rng=seed)
    bandit.save(state, force=force)
    _list_arms(state, bandit, as_json)


@command.command()
@expand
def choose(
    state: State,
    ticket: Annotated[bool, Option("--ticket", help="Print a ticket too, after a tab.")] = False,
    count: Annotated[
        int, Option("--count", "-n", min=1, max=_MOST_CHOICES, help="How many choices to make.")
    ] = 1,
    as_json: options.Json = False,
) -> None:
    """Print the next arm to try."""
    with _opened(state) as bandit:
        if count > bandit.window and (ticket or bandit.default_reward is not None):
            raise FewbitsError(
                f"a choice expires after {bandit.window:,} more, so the first of {count:,} could "
                "get no feedback; make fewer, or start a bandit with a longer --window"
            )
        made = [bandit.decide() if ticket else (bandit.choose(),) for _ in range(count)]
    choices = [dict(zip(("arm", "ticket"), choice, strict=False)) for choice in made]
    text = "\n".join("\t".join(map(str, choice)) for choice in made)
    _reply(text, choices[0] | {"choices": choices}, as_json)


@command.command(context_settings={"ignore_unknown_options": True})
@expand
def observe(
    state: State,
    arm: Annotated[str | None, Argument(help="The arm that was tried.")] = None,
    reward: Annotated[float | None, Argument(help="Its reward, from 0 to 1.")] = None,
    ticket: Annotated[int | None, Option(help="The choice's ticket.")] = None,
    table: Annotated[
        Path | None,
        Option("--from", metavar="FILE", help="A table with columns arm, reward and maybe ticket."),
    ] = None,
    *,
    spelling: options.Spelling,
    as_json: options.Json = False,
) -> None:
    """Report one reward, or a table of them."""
    from fewbits.agents.feedback import arm_finder

    if (reward is None) if table is None else (arm is not None or ticket is not None):
        raise FewbitsError("give either an arm and its reward, or --from FILE")
    reading, given = "", 1
    if table is None:
        with _opened(state) as bandit:
            named = arm_finder(bandit.retired + bandit.arms)(arm)
            used = int(bandit.observe(named, reward or 0, ticket))
    else:
        from fewbits.data.bytes_in import read_bytes
        from fewbits.data.table_files import parse_table

        # A pipe may be slow, so it is read before the lock is taken.
        data = read_bytes(table)
        with _opened(state) as bandit:
            rows = parse_table(
                data,
                table,
                header=True,
                keep_case=True,
                allow_empty=True,
                labels=list(map(str, bandit.arms)),
                **vars(spelling),
            )
            used = bandit.observe_many(rows)
        reading, given = rows.reading, len(rows)
    text = f"Counted {counted(used, 'reward')}."
    text += f" Ignored {given - used:,} as repeated, too late or not asked for." * (used < given)
    _reply(text, {"counted": used, "ignored": given - used}, as_json, reading)


@command.command()
@expand
def add(state: State, arms: Arms, as_json: options.Json = False) -> None:
    """Add arms."""
    with _opened(state) as bandit:
        for arm in arms:
            bandit.add(arm)
    _list_arms(state, bandit, as_json)


@command.command()
@expand
def retire(state: State, arms: Arms, as_json: options.Json = False) -> None:
    """Remove arms."""
    from fewbits.agents.feedback import arm_finder

    with _opened(state) as bandit:
        for arm in map(arm_finder(bandit.arms), arms):
            bandit.retire(arm)
    _list_arms(state, bandit, as_json)


@command.command()
@expand
def status(
    state: State,
    recent: Annotated[
        int | None,
        Option(help="How many choices count as recent. [default: a tenth, at least 100]"),
    ] = None,
    *,
    output: Output,
) -> None:
    """Explain the next choice."""
    from fewbits.agents.bandit import Bandit

    output.emit(Bandit.load(state).status(recent=recent), f"the state in {state}")


@command.command()
@expand
def simulate(
    environment: Annotated[
        str, Argument(help="An environment's name, or a table of probabilities, a column an arm.")
    ] = "switching",
    agents: Annotated[
        list[str] | None,
        Option("--agent", "-a", help="An agent, such as textbook:weight=0. May be repeated."),
    ] = None,
    grid: Annotated[
        list[str] | None,
        Option(metavar="NAME=A,B,…", help="Values of a setting to sweep. May be repeated."),
    ] = None,
    seeds: Annotated[int, Option(min=1, help="How many runs, from --seed on.")] = 200,
    steps: Annotated[int | None, Option(help="Choices a run. [default: the environment's]")] = None,
    delay: Annotated[int, Option(help="How many choices late feedback comes.")] = 0,
    traces: Annotated[
        bool, Option("--traces", help="Keep every choice, with its free energy and terms.")
    ] = False,
    seed: options.Seed = 0,
    *,
    reading: options.Numbers,
    output: Output,
    workers: Workers,
) -> None:
    """Compare agents on the same simulated rewards."""
    from fewbits.agents import simulation
    from fewbits.agents.agent import parse_setting

    source: object = environment
    if environment == "-" or (Path(environment).exists() and not Path(environment).is_dir()):
        from fewbits.data.table_files import read_table

        source = read_table(environment, **vars(reading))
    sweeps = [sweep.partition("=") for sweep in grid or ()]
    with working("Simulating", workers) as work:
        result = simulation.simulate(
            agents or simulation.USUAL_AGENTS,
            source,
            seeds=range(seed, seed + seeds),
            steps=steps,
            grid={name: list(map(parse_setting, text.split(","))) for name, _, text in sweeps},
            delay=delay,
            traces=traces,
            **work._asdict(),
        )
    output.emit(result, getattr(source, "reading", ""))
