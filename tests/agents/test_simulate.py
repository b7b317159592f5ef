import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest

import fewbits
from fewbits import FewbitsError, simulate
from fewbits.agents.agent import AGENTS
from fewbits.agents.environments import ENVIRONMENTS
from fewbits.views.pages import Chart, page_of
from fewbits.views.plots import render

FIVE = (0, 1, 7, 42, 99)


class Stubborn:
    """Always pulls one arm, and remembers what it was paid."""

    def __init__(self, arms=None, rng=None, arm=0, paid=None):
        self.arm, self.paid = arm, [] if paid is None else paid

    def choose(self):
        return self.arm

    def observe(self, arm, reward):
        self.paid.append(reward)


def test_the_five_seed_table_is_reproduced():
    curious, greedy = simulate(["textbook", "textbook:weight=0"], seeds=FIVE).results
    assert curious.recoveries == pytest.approx([0.860, 0.015, 0.880, 0.785, 0.860])
    assert curious.regrets == pytest.approx([21.0, 83.4, 18.6, 34.5, 18.0])
    assert greedy.recoveries == pytest.approx([0.005, 0.510, 0.550, 0.630, 0.470])
    assert greedy.regrets == pytest.approx([120.0, 55.2, 55.5, 44.4, 57.3])


def test_closed_form_agents_reach_their_reference_regrets():
    found = simulate(["beta", "beta:weight=0", "thompson"], seeds=5000).results
    assert [r.regret for r in found] == pytest.approx([21.7, 58.5, 82.8], abs=1.0)


def test_the_default_halves_the_textbook_regret():
    assert simulate("default", seeds=2000)["default"].regret_interval[1] < 13.8


@pytest.mark.parametrize("name", AGENTS)
def test_every_agent_learns_and_repeats_itself(name):
    first, again = (simulate(name, "stationary", seeds=30)[name] for _ in range(2))
    assert first.regret < 60
    assert (first.regrets == again.regrets).all()


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_the_default_beats_chance_in_every_environment(name):
    rates = ENVIRONMENTS[name].draw(range(3))
    chance = (rates.max(axis=2) - rates.mean(axis=2)).sum(axis=1).mean()
    assert simulate("default", name, seeds=3)["default"].regret < 0.6 * chance


def test_random_environments_change_as_stated():
    together, apart, walk = (
        np.diff(ENVIRONMENTS[name].draw(range(20)), axis=1)
        for name in ("all-redrawn", "each-redrawn", "random-walk")
    )
    assert ((together != 0).all(axis=2) == (together != 0).any(axis=2)).all()
    assert (together != 0).mean() == pytest.approx(0.002, rel=0.15)
    assert (apart != 0).mean() == pytest.approx(0.001, rel=0.15)
    assert not (apart != 0).all(axis=2).any()
    assert walk.std() == pytest.approx(0.01, rel=0.02)


def test_scores_of_a_stubborn_player():
    table = {"x": [0.9, 0.9, 0.1], "y": [0.2, 0.3, 0.6]}
    result = simulate({"x": Stubborn(), "y": Stubborn(arm=1)}, table, steps=10, seeds=2)
    assert (result.switch, result.arms) == (7, 2)
    assert result["x"].regret_curve == pytest.approx([0] * 7 + [0.5, 1.0, 1.5])
    assert (result["x"].recovery, result["y"].recovery) == (0, 1)
    assert result["y"].difference == pytest.approx(4 * 0.7 + 3 * 0.6 - 1.5)
    assert result["y"].best_arm_share.tolist() == [0] * 7 + [1] * 3


def test_a_python_player_sees_the_stated_rewards_late():
    paid = []
    simulate(lambda arms, rng: Stubborn(arm=1, paid=paid), seeds=[5], delay=10)
    assert paid == (np.random.default_rng(5).random((400, 3))[:390, 1] < 0.5).tolist()


@pytest.mark.parametrize("delay", [0, 25])
def test_the_live_bandit_is_the_simulated_one(delay):
    compiled, live = simulate(
        ["default", fewbits.Bandit], seeds=4, delay=delay, traces=True
    ).results
    assert (compiled.traces.actions == live.traces.actions).all()
    assert simulate(fewbits.Bandit(["a", "b", "c"], rng=0), seeds=3).results[0].regret < 40


def test_a_grid_pairs_like_with_like():
    grid = {"forgetting": [0.9, 1], "weight": [0, 1]}
    result = simulate(["discounted-greedy", "beta", "glr-klucb"], seeds=50, grid=grid)
    assert len(result.results) == 2 + 4 + 1
    entry, reference = (
        result["beta:forgetting=1,weight=1"],
        result["discounted-greedy:forgetting=1"],
    )
    assert entry.against == reference.name
    assert entry.difference_interval == fewbits.compare(entry.regrets, reference.regrets).interval
    assert entry.regret == simulate(entry.name, seeds=50).results[0].regret
    assert entry.regret_curve_error[-1] == pytest.approx(entry.regrets.std(ddof=1) / 50**0.5)


def test_results_do_not_depend_on_the_executor():
    def sweep(executor):
        agents, grid = ["default", "discounted-thompson"], {"forgetting": [0.9, 0.99]}
        return simulate(agents, "each-redrawn", steps=500, grid=grid, executor=executor).to_dict()

    expected = sweep(None)
    with ThreadPoolExecutor(3) as threads:
        assert sweep(threads) == expected
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as processes:
        assert sweep(processes) == expected


def test_a_long_run_in_slices_equals_one_in_a_piece(monkeypatch):
    def regrets():
        return [r.regret for r in simulate(["default", "thompson"], seeds=1, delay=3).results]

    whole = regrets()
    monkeypatch.setattr("fewbits.agents.engine._SLICE", 21)
    assert regrets() == whole


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"agents": "clever"}, "must be one of default"),
        ({"agents": "textbook:speed=1"}, "no setting 'speed'"),
        ({"agents": "textbook:forgetting=2"}, "from 0 to 1"),
        ({"agents": "textbook:preference=1"}, "strictly between"),
        ({"agents": "textbook:weight"}, "forgetting=0.99"),
        ({"agents": "beta:pulled_only=3"}, "true or false"),
        ({"agents": "sliding-ucb:window=0.5"}, "whole number"),
        ({"agents": []}, "at least one agent"),
        ({"agents": 3}, "an agent is a name"),
        ({"agents": Stubborn(arm=3)}, "chose 3"),
        ({"agents": fewbits.Bandit(["a", "b"])}, "has 2 arms"),
        ({"environment": "moon"}, "switching"),
        ({"environment": [[0.5, 1.5], [0, 0]]}, "row 1, column 2 holds 1.5"),
        ({"environment": [[0.5, 0.1], [np.nan, 0]]}, "row 2, column 1 holds nan"),
        ({"environment": [[0.5, 0.1], [0.2]]}, "one length"),
        ({"environment": {"a": ["x", "y"]}}, "column 'a'"),
        ({"environment": [0.5, 0.2]}, "how many steps"),
        ({"steps": 10**12}, "steps must be"),
        ({"seeds": 0}, "seeds must be"),
        ({"seeds": [1, 1]}, "twice"),
        ({"seeds": 10**6, "traces": True}, "traces hold"),
        ({"grid": {"colour": [1]}}, "no agent has"),
        ({"grid": {"weight": ["heavy"]}}, "weight must be"),
        ({"delay": -1}, "delay must be"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(FewbitsError, match=message):
        simulate(**arguments)


def test_every_chart_draws():
    agents = {"$x$": "beta", "ucb": "ucb", "mine": Stubborn}
    result = simulate(agents, seeds=3, traces=True, grid={"weight": [0, 1]})
    charts = [block for block in page_of(result).blocks if isinstance(block, Chart)]
    assert len(charts) == 6
    assert all(b"$x$" in render(chart) for chart in charts)
    assert json.dumps(result.to_dict(), allow_nan=False)
