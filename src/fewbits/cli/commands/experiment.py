"""`fewbits experiment`."""

from typing import Annotated

from typer import Argument, Option

from fewbits.cli import options
from fewbits.cli.output import Output
from fewbits.cli.work import Workers, working
from fewbits.core.errors import FewbitsError


def command(
    name: Annotated[str | None, Argument(help="The experiment. Leave out to list them.")] = None,
    run_all: Annotated[bool, Option("--all", help="Run every experiment.")] = False,
    quick: Annotated[bool, Option("--quick", help="Use a few small runs.")] = False,
    seed: options.Seed = 0,
    *,
    output: Output,
    workers: Workers,
) -> None:
    """Test a stated claim over many seeds, and compute its verdict."""
    from fewbits.experiments import runner
    from fewbits.views.pages import Grid, Page

    if name and run_all:
        raise FewbitsError("give an experiment's name or --all, not both")
    result: object
    with working("Running", workers) as work:
        if name:
            result = runner.run_experiment(name, rng=seed, quick=quick, **work._asdict())
        elif run_all:
            result = runner.run_all(rng=seed, quick=quick, **work._asdict())
        else:
            claims = {each: runner.claim_of(each) for each in runner.names()}
            listing = Grid("", ("experiment", "claim"), list(claims.items()), text_columns=2)
            result = {"claims": claims} if output.as_json else Page("Experiments", [listing])
    output.emit(result)
