import math

import numpy as np
import pytest

import fewbits
from fewbits.agents import change_points
from fewbits.agents.engine import appraise_live, observe_live
from fewbits.agents.gain import information_gain
from fewbits.agents.parts import KEYS, Estimate, Moment
from fewbits.agents.rewards import LARGEST_SEED, draw_rewards
from fewbits.core.jit import kernel
from naive import bandits as naive

REWARD, NO_REWARD = math.log(0.6), math.log(0.4)


@kernel
def gain(alpha, beta):
    return information_gain(alpha, beta)


@pytest.mark.parametrize("counts", [(1.0, 1.0), (0.05, 0.3), (0.9, 40.0), (2.5, 1.0), (30.0, 70.0)])
def test_gain_matches_quadrature_and_digammas(counts):
    assert gain(*counts) == pytest.approx(naive.information_gain(*counts), abs=1e-7)
    assert gain(*counts) == pytest.approx(naive.closed_gain(*counts), abs=5e-9)


def test_gain_keeps_its_digits_at_huge_counts():
    assert gain(3e11, 7e11) * 2e12 == pytest.approx(1, rel=1e-9)


def test_rewards_are_numpys():
    seeds = [0, 1, 42, 2**32, LARGEST_SEED]
    rates = np.random.default_rng(0).random((len(seeds), 50, 3))
    for seed, table, rewards, key in zip(
        seeds, rates, *draw_rewards(rates, np.array(seeds)), strict=True
    ):
        rng = np.random.default_rng(seed)
        assert (rewards == (rng.random((50, 3)) < table)).all()
        assert key == int(rng.random() * KEYS)


def replay(agent, seed=3):
    """Each step's history, action and three traces, over a switch at step 40."""
    traces = fewbits.simulate(agent, steps=80, seeds=[seed], traces=True).results[0].traces
    rates = np.repeat([[0.8, 0.5, 0.2], [0.2, 0.5, 0.8]], 40, axis=0)
    rewards = np.random.default_rng(seed).random((80, 3)) < rates
    history = [(arm, int(rewards[t, arm])) for t, arm in enumerate(traces.actions[0])]
    for t in range(3, 80):
        values = traces.free_energy[0, t], traces.epistemic[0, t], traces.pragmatic[0, t]
        yield history[:t], *history[t], *values


@pytest.mark.parametrize("pulled_only", [False, True])
@pytest.mark.parametrize("name", ["beta", "textbook"])
def test_free_energy_agents_match_the_oracle(name, pulled_only):
    agent = f"{name}:forgetting=0.9,weight=2,pulled_only={pulled_only}"
    for history, arm, reward, free_energy, epistemic, pragmatic in replay(agent):
        memory = {"forgetting": 0.9, "pulled_only": pulled_only}
        if name == "beta":
            alpha, beta = (naive.counts(history, 3, **memory) + 1).T
            means, gains = alpha / (alpha + beta), naive.closed_gain(alpha, beta)
        else:
            table = naive.counts(history, 3, start=1.0, **memory)
            means, gains = np.array([naive.grid_moments(*row) for row in table]).T
        values = 2 * gains + means * REWARD + (1 - means) * NO_REWARD
        assert values[arm] == pytest.approx(values.max(), abs=1e-8)
        assert (epistemic, pragmatic) == pytest.approx(
            (2 * gains[arm], values[arm] - 2 * gains[arm]), abs=1e-8
        )
        assert free_energy == pytest.approx(-np.log(means[arm] if reward else 1 - means[arm]))


def test_sliding_ucb_matches_the_oracle():
    for history, arm, _, _, bonus, average in replay("sliding-ucb:window=25"):
        table = naive.counts(history, 3, window=25)
        pulls = table.sum(axis=1)
        if pulls.min() == 0:
            assert (pulls[arm], bonus) == (0, math.inf)
            continue
        bounds = table[:, 0] / pulls + np.sqrt(0.5 * np.log(pulls.sum()) / pulls)
        assert bonus + average == pytest.approx(bounds.max()) == bounds[arm]


@pytest.mark.parametrize("average", [0, 0.001, 0.1, 0.5, 0.9, 0.999, 1])
@pytest.mark.parametrize("pulls", [1, 7, 100, 10**6])
def test_klucb_inverts_the_divergence(average, pulls):
    estimate = Estimate(0, 0, 0, 0, average * pulls, pulls)
    bonus, _ = fewbits.KLUCB().terms(estimate, 0, Moment(5, 3, 0, 1000.0, 1.0))
    expected = naive.kl_upper(average, math.log(1000) / pulls) - average
    assert bonus == pytest.approx(expected, rel=1e-4, abs=1e-11)


def test_glr_restarts_soon_after_the_full_test_would_and_never_before():
    rng = np.random.default_rng(0)
    rewards = (rng.random(120) < np.repeat([0.85, 0.15], 60)).astype(float)
    belief = fewbits.RestartBelief(0.05)
    state = belief.start(2, 121)
    belief.learn(state, 1, 1.0, 0)
    for pulls, reward in enumerate(rewards, 1):
        belief.learn(state, 0, reward, pulls)
        if belief.survey(state)[0] == 0:
            break
    first = next(n for n in range(1, 121) if naive.glr_alarm(rewards[:n], 0.05))
    assert 60 < first <= pulls <= first + 5


def test_thompson_picks_an_arm_as_often_as_it_is_likely_best():
    # After one success on an arm, Beta(2, 1) beats a uniform draw 2 times in 3.
    result = fewbits.simulate("thompson", [1.0, 1.0], steps=2, seeds=4000, traces=True)
    first, second = result.results[0].traces.actions.T
    assert first.mean() == pytest.approx(0.5, abs=0.03)
    assert (first == second).mean() == pytest.approx(2 / 3, abs=0.03)


@pytest.mark.parametrize("late", [False, True])
@pytest.mark.parametrize("rewards", [(1, 1, 0, 1, 0, 0, 1), (0.3, 1, 0.9, 0, 0.5, 0.1, 0.7)])
def test_change_points_match_a_sum_over_every_history(rewards, late):
    """Seven changes fit in the slots, so nothing is merged. Late feedback in order is exact."""
    history = list(zip((0, 0, 1, 0, 1, 1, 0), map(float, rewards), strict=True))
    state = fewbits.ChangePointBelief().start(2)
    clock = np.s_[change_points.WORLD, change_points.NOTES, change_points.CLOCK]
    hazards = np.array(change_points.HAZARDS)
    prior = state[change_points.WORLD, :2, : len(hazards)].copy()
    for when, (arm, reward) in enumerate(history, 1):
        state[clock] = len(history) if late else when
        state[change_points.TOGETHER :, change_points.STAY, : len(hazards)] *= 1 - hazards
        observe_live(state, arm, reward, when)
        if late:
            # The arm that was not answered has been ageing since its own frontier.
            frontiers = state[1:, change_points.NOTES, change_points.FRONTIER, None]
            state[1:, change_points.STAY, : len(hazards)] = (1 - hazards) ** (7 - frontiers)
    values = np.empty((2, 3))
    appraise_live(state, values)
    means, squares = naive.change_point_moments(history, 2, hazards, prior).T
    assert values[:, 0] == pytest.approx(means, rel=1e-9)
    strengths = (means - squares) / (squares - means**2)
    gains = naive.closed_gain(means * strengths, (1 - means) * strengths)
    assert values[0, 1] / values[1, 1] == pytest.approx(gains[0] / gains[1], rel=1e-6)
