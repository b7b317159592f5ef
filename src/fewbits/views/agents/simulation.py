"""The page of a simulation."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from fewbits.agents.simulation import Performance, Simulation, Traces
from fewbits.core.text import counted
from fewbits.core.types import Array
from fewbits.views.pages import Block, Chart, Grid, Page, chart_label, describe

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# As many as there are colours.
_MOST_LINES = 8
_NORMAL_95 = 1.96


def _with_margin(mean: float | None, interval: tuple[float, float] | None, form: str) -> str:
    if mean is None or interval is None:
        return ""
    margin = interval[1] - mean
    return f"{mean:{form}}" + ("" if math.isnan(margin) else f" ± {margin:{form.lstrip('+')}}")


def _table(results: Sequence[Performance], share: str, rival: str | None) -> Grid:
    header = ["agent", "regret", share]
    rows = [
        [
            result.name,
            _with_margin(result.regret, result.regret_interval, ",.1f"),
            _with_margin(result.recovery, result.recovery_interval, ".3f"),
            _with_margin(result.difference, result.difference_interval, "+,.1f"),
        ]
        for result in results
    ]
    if results[-1].against:
        header.append(f"regret − {rival}'s")
    return Grid("", header, [row[: len(header)] for row in rows])


def _lines(simulation: Simulation) -> Sequence[Performance]:
    """Every result, or each agent's best if they are too many to draw."""
    if len(simulation.results) <= _MOST_LINES:
        return simulation.results
    best = {result.agent: result for result in simulation.results}
    for result in simulation.results:
        if result.regret < best[result.agent].regret:
            best[result.agent] = result
    return list(best.values())[:_MOST_LINES]


def _finish(ax: Axes, xlabel: str, ylabel: str, switch: int = 0) -> None:
    if switch:
        ax.axvline(switch, color="0.6", linestyle=":", linewidth=1)
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")


def _draw_regret(simulation: Simulation, ax: Axes) -> None:
    steps = simulation.curve_steps
    for result in _lines(simulation):
        curve, reach = result.regret_curve, _NORMAL_95 * result.regret_curve_error
        (line,) = ax.plot(steps, curve, label=chart_label(result.name))
        ax.fill_between(steps, curve - reach, curve + reach, fc=line.get_color(), alpha=0.25)
    _finish(ax, "step", "mean regret, with its 95% band", simulation.switch)


def _draw_share(simulation: Simulation, ax: Axes) -> None:
    for result in _lines(simulation):
        ax.plot(simulation.curve_steps, result.best_arm_share, label=chart_label(result.name))
    ax.set_ylim(0, 1.02)
    _finish(ax, "step", "share of pulls", simulation.switch)


def _traced(simulation: Simulation) -> list[tuple[str, str, Traces]]:
    """The label, colour and traces of each drawn result that has beliefs to show."""
    return [
        (chart_label(result.name), f"C{place}", result.traces)
        for place, result in enumerate(_lines(simulation))
        if result.traces and not np.isnan(result.traces.free_energy[0, 0])
    ]


def _in_nats(simulation: Simulation) -> list[tuple[str, str, Traces]]:
    """Those that minimise free energy. Only their pragmatic term, a log-preference, is negative."""
    return [line for line in _traced(simulation) if line[2].pragmatic[0, 0] < 0]


def _binned(simulation: Simulation, trace: Array) -> Array:
    """A trace's mean over runs, at the curve's steps."""
    firsts = np.concatenate([[0], simulation.curve_steps[:-1]])
    means: Array = np.add.reduceat(trace.mean(axis=0), firsts) / (simulation.curve_steps - firsts)
    return means


def _draw_free_energy(simulation: Simulation, ax: Axes) -> None:
    steps, switch = simulation.curve_steps, simulation.switch
    near = (steps > switch - simulation.steps / 10) & (steps <= switch + simulation.steps / 4)
    near |= not switch
    for label, colour, traces in _traced(simulation):
        ax.plot(steps[near], _binned(simulation, traces.free_energy)[near], colour, label=label)
    _finish(ax, "step", "−ln P(outcome), nats", switch)


def _draw_term(simulation: Simulation, term: str, ax: Axes) -> None:
    for label, colour, traces in _in_nats(simulation):
        values = _binned(simulation, getattr(traces, term))
        ax.plot(simulation.curve_steps, values, colour, label=label)
    _finish(ax, "step", "nats", simulation.switch)


def draw_sweep(results: Sequence[Performance], setting: str, ax: Axes) -> None:
    """Regret against one setting, with a line for each agent and choice of its other settings."""
    lines: dict[str, list[Performance]] = {}
    for result in results:
        others = [f"{name}={value}" for name, value in result.settings.items() if name != setting]
        lines.setdefault(", ".join([result.agent, *others]), []).append(result)
    best_first = sorted(lines, key=lambda label: min(result.regret for result in lines[label]))
    drawn = [label for label in lines if label in best_first[:_MOST_LINES]]
    for place, label in enumerate(drawn):
        colour, line = f"C{place}", lines[label]
        if setting not in line[0].settings:
            ax.axhline(line[0].regret, color=colour, linestyle="--", label=chart_label(label))
            continue
        points = sorted((r.settings[setting], r.regret, *r.regret_interval) for r in line)
        values, regrets, lows, highs = np.array(points, float).T
        ax.plot(values, regrets, ".-", color=colour, label=chart_label(label))
        ax.fill_between(values, lows, highs, fc=colour, alpha=0.25)
    _finish(ax, setting, "mean regret, with its 95% band")


@describe.register
def _row(result: Performance) -> Page:
    means = f"Means of {counted(len(result.regrets), 'run')}, ± their 95% margins."
    return Page("One agent's runs", [means, _table([result], "recovery", result.against)])


@describe.register
def _page(simulation: Simulation) -> Page:
    facts = [counted(simulation.arms, "arm"), counted(simulation.steps, "step")]
    facts += [f"a switch at step {simulation.switch:,}"] * bool(simulation.switch)
    facts += [f"feedback {counted(simulation.delay, 'step')} late"] * bool(simulation.delay)
    means = f"Means of {simulation.runs:,} runs on shared rewards, ± their 95% margins"
    share = "recovery" if simulation.switch else "best-arm share"
    blocks: list[Block] = [
        f"{', '.join(facts)}. {means if simulation.runs > 1 else 'One run'}.",
        _table(simulation.results, share, simulation.results[0].agent),
    ]

    def chart(title: str, draw: Callable[..., None], *arguments: object) -> None:
        blocks.append(Chart(title, functools.partial(draw, *arguments)))

    for setting in dict.fromkeys(name for r in simulation.results for name in r.settings):
        chart(f"Regret by {setting}", draw_sweep, simulation.results, setting)
    chart("Regret", _draw_regret, simulation)
    chart("Best-arm share", _draw_share, simulation)
    if _traced(simulation):
        chart(
            "Free energy" + " around the switch" * bool(simulation.switch),
            _draw_free_energy,
            simulation,
        )
    if _in_nats(simulation):
        for term in ("epistemic", "pragmatic"):
            chart(f"The chosen arm's {term} term", _draw_term, simulation, term)
    best = min(simulation.results, key=lambda result: result.regret)
    conclusion = f"Lowest mean regret: {best.name}." if len(simulation.results) > 1 else ""
    return Page(f"Bandits: {simulation.environment}", blocks, conclusion)
