import collections
import copy
import json
import math
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fewbits
from fewbits import Bandit, FewbitsError, FewbitsWarning
from fewbits.agents.live import Runner

GOLDEN = Path(__file__).parent / "bandit_v1.json"
RATES = {"a": 0.7, "b": 0.4, "c": 0.2}


def play(bandit, rates, steps, seed=0):
    rng, chosen = np.random.default_rng(seed), []
    for _ in range(steps):
        chosen.append(bandit.choose())
        bandit.observe(chosen[-1], rng.random() < rates[chosen[-1]])
    return chosen


def trained(steps=300, **options):
    bandit = Bandit(RATES, rng=0, **options)
    play(bandit, RATES, steps)
    return bandit


def estimates(bandit):
    return {arm.arm: arm.estimate for arm in bandit.status().arms}


def state_of(bandit):
    return json.loads(bandit.__getstate__())


def test_choices_without_feedback_spread_by_what_is_known():
    fresh = Bandit(RATES, rng=1)
    assert sorted(collections.Counter(fresh.choose() for _ in range(100)).values()) == [33, 33, 34]
    informed = trained(2000)
    assert [informed.choose() for _ in range(100)].count("a") > 90


def test_the_first_choice_favours_no_arm():
    firsts = collections.Counter(Bandit(RATES, rng=seed).choose() for seed in range(600))
    assert min(firsts.values()) > 160


def test_feedback_does_not_move_the_clock_and_its_order_is_immaterial():
    rows = [("a", 1)] * 20 + [("a", 0)] * 30 + [("b", 1)] * 5
    forward, backward = trained(), trained()
    for bandit, order in ((forward, rows), (backward, rows[::-1])):
        for row in order:
            bandit.observe(*row)
    assert forward.status().choices == 300
    assert estimates(forward) == pytest.approx(estimates(backward), rel=1e-5)


def test_a_large_sorted_batch_shows_no_false_change():
    bandit = trained(2000)
    assert bandit.observe_many([("a", 1)] * 7000 + [("a", 0)] * 3000) == 10_000
    assert estimates(bandit)["a"] == pytest.approx(0.7, abs=0.01)
    assert bandit.status().arms[0].change_probability < 0.05


def test_a_ticket_is_credited_as_of_its_choice():
    """Successes from before a collapse must not revive the arm."""
    bandit = Bandit(["only"], rng=0)
    play(bandit, {"only": 0.9}, 200)
    old = [bandit.decide() for _ in range(40)]
    play(bandit, {"only": 0.9}, 100)
    play(bandit, {"only": 0.1}, 60)
    before, unticketed = estimates(bandit)["only"], copy.deepcopy(bandit)
    for arm, ticket in old:
        bandit.observe(arm, 1, ticket)
        unticketed.observe(arm, 1)
    assert estimates(bandit)["only"] == pytest.approx(before, abs=0.01)
    assert estimates(unticketed)["only"] > before + 0.2


@pytest.mark.parametrize("lost", [0, 0.9])
def test_it_follows_a_switch_through_shuffled_or_lost_feedback(lost):
    rng, bandit, late, chosen = np.random.default_rng(1), Bandit(RATES, rng=1), {}, []
    for step in range(12_000):
        arm, ticket = bandit.decide()
        chosen.append(arm)
        reward = rng.random() < (RATES[arm] if step < 6000 else 0.9 - RATES[arm])
        if rng.random() >= lost:
            late.setdefault(step + rng.integers(100), []).append((arm, reward, ticket))
        for row in late.pop(step, []):
            assert bandit.observe(*row)
    assert chosen[3000:6000].count("a") > 2000 < chosen[9000:].count("c")


def test_repeated_and_expired_tickets_change_nothing():
    bandit = Bandit(RATES, window=5, rng=0)
    first, second, third = (bandit.decide() for _ in range(3))
    assert bandit.observe(first.arm, 1, first.ticket)
    for _ in range(4):
        bandit.choose()
    assert bandit.observe(third.arm, 1, third.ticket)
    before = state_of(bandit)
    assert not bandit.observe(third.arm, 0, third.ticket)
    with pytest.warns(FewbitsWarning, match="older than the window"):
        assert not bandit.observe(second.arm, 1, second.ticket)
    assert state_of(bandit) == before


@pytest.mark.parametrize("tickets", [True, False])
def test_a_shop_that_logs_only_purchases_gets_true_rates(tickets):
    rates, rng, late = {"a": 0.05, "b": 0.01}, np.random.default_rng(0), {}
    bandit, chosen = Bandit(rates, default_reward=0, window=200, rng=0), []
    for step in range(20_000):
        arm, *ticket = bandit.decide() if tickets else [bandit.choose()]
        chosen.append(arm)
        if rng.random() < rates[arm]:
            late.setdefault(step + rng.integers(50), []).append((arm, 1, *ticket))
        for row in late.pop(step, []):
            assert bandit.observe(*row)
            assert not tickets or not bandit.observe(*row)
        if step == 150:
            assert estimates(bandit) == pytest.approx({"a": 0.5, "b": 0.5})
    for arm in bandit.status().arms:
        assert arm.interval[0] < rates[arm.arm] < arm.interval[1]
    assert estimates(bandit)["a"] == pytest.approx(0.05, abs=0.006)
    assert chosen.count("a") > 18_000


def test_with_a_default_reward_feedback_needs_a_choice():
    bandit = Bandit(["a"], default_reward=0)
    bandit.decide()
    with pytest.warns(FewbitsWarning, match="no choice of 'a' awaits"):
        assert not bandit.observe("a", 1)


def test_fractional_rewards_give_their_mean():
    bandit, rng = Bandit([1, 2], rng=0), np.random.default_rng(0)
    for _ in range(1000):
        arm = bandit.choose()
        bandit.observe(arm, rng.uniform(0, 0.4 * arm))
    assert bandit.status().next == 2
    assert estimates(bandit)[2] == pytest.approx(0.4, abs=0.03)


@pytest.mark.parametrize(
    "row",
    [
        *[(arm, 1) for arm in ("z", None, ["a"])],
        *[("a", bad) for bad in (math.nan, np.float32("nan"), math.inf, -0.1, 1.1, "1", None)],
        *[("a", 1, ticket) for ticket in (0, -1, 999, 1.5, "x")],
    ],
)
def test_bad_feedback_is_refused_and_changes_nothing(row):
    bandit = trained(20)
    before = state_of(bandit)
    with pytest.raises(FewbitsError):
        bandit.observe(*row)
    with pytest.raises(FewbitsError, match="row 2"):
        bandit.observe_many([("a", 1), row])
    assert state_of(bandit) == before


def test_a_ticket_belongs_to_its_arm():
    bandit = Bandit(["a", "b"])
    arm, ticket = bandit.decide()
    with pytest.raises(FewbitsError, match=f"is for arm '{arm}'"):
        bandit.observe("b" if arm == "a" else "a", 1, np.int64(ticket))


@pytest.mark.parametrize("arms", [[], "abc", 3, ["a", "a"], [1, "1"], [""], ["a\n"], [0.5], [True]])
def test_bad_arms_are_refused(arms):
    with pytest.raises(FewbitsError):
        Bandit(arms)


def test_arms_come_and_go():
    bandit = trained()
    arm, ticket = bandit.decide()
    others = {name: rate for name, rate in estimates(bandit).items() if name != arm}
    bandit.retire(arm)
    assert estimates(bandit) == pytest.approx(others, abs=0.02)
    with pytest.warns(FewbitsWarning, match="retired"):
        assert not bandit.observe(arm, 1, ticket)
    bandit.add("d")
    chosen = play(pickle.loads(pickle.dumps(bandit)), RATES | {"d": 0.9}, 300)
    assert arm not in chosen
    assert chosen.count("d") > 250
    with pytest.raises(FewbitsError, match="already"):
        bandit.add("d")
    with pytest.raises(FewbitsError, match="last arm"):
        Bandit(["a"]).retire("a")


@pytest.mark.parametrize("options", [{}, {"default_reward": 0, "window": 7}])
def test_status_foretells_each_choice_and_changes_nothing(options):
    bandit, twin, rng = (
        Bandit(RATES, rng=3, **options),
        Bandit(RATES, rng=3, **options),
        np.random.default_rng(0),
    )
    for _ in range(60):
        status = bandit.status()
        sums = {arm.arm: arm.epistemic + arm.pragmatic for arm in status.arms}
        assert sums[status.next] == max(sums.values())
        assert bandit.choose() == twin.choose() == status.next
        reward = rng.random() < RATES[status.next]
        bandit.observe(status.next, reward)
        twin.observe(status.next, reward)
    assert state_of(bandit) == state_of(twin)


def test_status_gives_the_beta_interval_and_sees_a_change():
    from scipy.stats import beta

    bandit = Bandit(["a", "b"])
    bandit.observe_many([("a", 1)] * 30 + [("a", 0)] * 20)
    assert bandit.status().arms[0].interval == pytest.approx(beta.interval(0.95, 32, 22))
    assert bandit.status().change_probability == 0
    bandit = trained(3000)
    assert bandit.status(recent=100).change_probability < 0.1
    play(bandit, RATES | {"a": 0.1}, 60)
    assert bandit.status(recent=100).arms[0].change_probability > 0.9
    play(bandit, RATES | {"a": 0.1}, 1000)
    assert bandit.status(recent=100).arms[0].change_probability < 0.3


def test_nothing_becomes_nan_in_ten_million_steps():
    """The extremes: certain rewards, arms left alone for ages, then a reversal."""
    from fewbits.agents.agent import AGENTS
    from fewbits.agents.engine import _play

    bandit, steps = Bandit(RATES, rng=0), 10**7
    record, agent = bandit._record, AGENTS["default"]
    rewards = np.zeros((1, steps, 3), bool)
    rewards[0, : steps // 2, 0] = rewards[0, -1000:, 2] = True
    actions = np.empty((1, steps), np.int32)
    parts = agent.belief, agent.policy, False, record.belief[None], np.zeros(1, np.int64)
    _play(*parts, rewards, 0, (0, steps), actions, np.empty((3, 1, 0)))
    record.choices = steps
    assert np.isfinite(record.belief).all()
    assert actions[0, -100:].tolist() == [2] * 100
    assert len(bandit.__getstate__()) < 8000
    assert copy.deepcopy(bandit).status().next == "c"


@pytest.mark.parametrize("options", [{}, {"default_reward": 0.1, "window": 30}])
def test_a_reloaded_bandit_makes_the_very_same_choices(tmp_path, options):
    bandit = trained(**options)
    open_choices = [bandit.decide() for _ in range(5)]
    bandit.save(tmp_path / "state.json")
    loaded = Bandit.load(tmp_path / "state.json")
    for each in (bandit, loaded):
        assert each.observe_many((arm, 0.5, ticket) for arm, ticket in open_choices) == 5
    assert play(bandit, dict.fromkeys(RATES, 0.5), 500) == play(
        loaded, dict.fromkeys(RATES, 0.5), 500
    )
    assert state_of(bandit) == state_of(loaded)


@pytest.mark.parametrize("options", [{"window": 40}, {"default_reward": 0.1, "window": 5}])
def test_plain_python_and_kernels_agree_to_the_bit_and_every_state_reopens(monkeypatch, options):
    def history(plain_blocks):
        monkeypatch.setattr("fewbits.agents.bandit.RUNNER", Runner(plain_blocks))
        rng, bandit, late = np.random.default_rng(0), Bandit(RATES, rng=0, **options), []
        for step in range(400):
            late.insert(rng.integers(len(late) + 1), bandit.decide())
            while len(late) > rng.integers(8):
                arm, ticket = late.pop()
                bandit.observe(arm, rng.choice([0, 0, step > 200, rng.random()]), ticket)
            if step % 50 == 49:
                bandit.retire(rng.choice(bandit.arms))
                bandit.add(f"new {step}")
            if step % 10 == 0:
                bandit = copy.deepcopy(bandit) if plain_blocks else bandit
                yield bandit.__getstate__()

    with pytest.warns(FewbitsWarning):
        assert list(history(math.inf)) == list(history(0))


def test_a_few_choices_do_not_load_numba():
    script = (
        "import sys, fewbits; bandit = fewbits.Bandit(['a', 'b']);"
        "bandit.observe(bandit.choose(), 1); bandit.status(); assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("table", [dict, pd.DataFrame, lambda c: pd.DataFrame(c).convert_dtypes()])
def test_feedback_may_be_a_table(table):
    by_rows, by_table = Bandit([2**60, 2**60 + 1], rng=0), Bandit([2**60, 2**60 + 1], rng=0)
    arms = [(by_rows.decide(), by_table.decide())[0].arm for _ in range(3)]
    columns = {"Reward": [1, 0.5, 0], "who": "xyz", "arm": arms, "ticket": [1, None, 3]}
    assert by_table.observe_many(table(columns)) == 3
    by_rows.observe_many(zip(arms, columns["Reward"], columns["ticket"], strict=True))
    assert state_of(by_table) == state_of(by_rows)
    assert by_table.observe_many(table({"arm": [], "reward": []})) == 0
    with pytest.raises(FewbitsError, match="no column 'reward'"):
        by_table.observe_many(table({"arm": arms}))


def test_a_file_that_is_no_state_gets_no_lock(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(FewbitsError, match="not a bandit"), Bandit.open(tmp_path / "notes"):
        pass
    with pytest.raises(FewbitsError, match="exists"):
        Bandit(RATES).save(tmp_path / "notes")
    assert [path.name for path in tmp_path.iterdir()] == ["notes"]


def test_open_tickets_are_bounded_by_the_window():
    bandit = Bandit(RATES, window=50)
    for _ in range(1000):
        bandit.decide()
    assert len(state_of(bandit)["open"]) == 50


def test_version_1_keeps_opening():
    bandit = Bandit.load(GOLDEN)
    assert state_of(bandit) == json.loads(GOLDEN.read_text())
    status = bandit.status()
    assert (bandit.arms, bandit.retired) == (("red", "grün", 7), ("old",))
    assert (status.choices, status.waiting, status.held) == (400, 8, 4)
    assert list(estimates(bandit).values()) == pytest.approx([0.28831506, 0.42348249, 0.35351488])
    chosen = play(bandit, {"red": 0.2, "grün": 0.4, 7: 0.6}, 120)
    assert (
        "".join(str(arm)[0] for arm in chosen[::2])
        == "gg777gggggggggggggrgrggggggggggg7ggggg777777ggggggggggggrggg"
    )


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda state: state.update(version=2), "upgrade fewbits"),
        (lambda state: state.update(format="other"), "not a bandit's state"),
        (lambda state: state.pop("together"), "lacks 'together'"),
        (lambda state: state.update(choices=3), "frontier"),
        (lambda state: state.update(prior=[0, 0]), "prior"),
        (lambda state: state.update(arms=[]), "damaged"),
        (lambda state: state["arms"][0].update(pending=math.nan), "pending"),
        (lambda state: state["arms"][1]["starts"].pop(), "starts"),
        (lambda state: state["open"].append([1, 0, True, None]), "open choice"),
    ],
)
def test_a_damaged_state_is_refused(tmp_path, damage, message):
    state = json.loads(GOLDEN.read_text())
    damage(state)
    (tmp_path / "state.json").write_text(json.dumps(state))
    with pytest.raises(FewbitsError, match=message):
        Bandit.load(tmp_path / "state.json")


def test_save_never_loses_another_writers_work(tmp_path):
    path = tmp_path / "state.json"
    Bandit(RATES).save(path)
    first, second = Bandit.load(path), Bandit.load(path)
    for _ in range(2):
        first.choose()
        first.save(path)
    with pytest.raises(FewbitsError, match="changed since it was loaded"):
        second.save(path)
    with pytest.raises(FewbitsError, match="exists"):
        Bandit(RATES).save(path)
    assert Bandit.load(path).status().choices == 2
    second.save(path, force=True)
    assert Bandit.load(path).status().choices == 0


def test_open_saves_only_a_block_that_ends_well(tmp_path):
    path = tmp_path / "state.json"
    Bandit(RATES).save(path)
    with Bandit.open(path) as bandit:
        bandit.choose()
        bandit.save(path)
        bandit.choose()
    with pytest.raises(KeyError), Bandit.open(path) as bandit:
        RATES[bandit.choose() + "?"]
    assert Bandit.load(path).status().choices == 2


def test_threads_share_a_bandit():
    bandit = Bandit(RATES)
    with ThreadPoolExecutor(4) as threads:
        decisions = list(threads.map(lambda _: bandit.decide(), range(2000)))
    assert sorted(ticket for _, ticket in decisions) == list(range(1, 2001))


# The workers are forks of one process, which spares each its imports.
WORKERS = """
import os, signal, sys, time
from fewbits import Bandit
path = sys.argv[1]
Bandit.load(path).observe("a", 1)

def worker(arm, rounds):
    if pid := os.fork():
        return pid
    for _ in range(rounds):
        with Bandit.open(path) as bandit:
            bandit.observe(arm, 1)
    os._exit(0)

steady = [worker("a", 3) for _ in range(20)]
assert not any(os.waitpid(pid, 0)[1] for pid in steady)
for round in range(10):
    doomed = worker("b", 10**6)
    time.sleep(0.02 + round / 300)
    os.kill(doomed, signal.SIGKILL)
    os.waitpid(doomed, 0)
    Bandit.load(path)
with Bandit.open(path) as bandit:
    bandit.observe("a", 1)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_twenty_processes_lose_nothing_and_kills_corrupt_nothing(tmp_path):
    path = tmp_path / "state.json"
    fewbits.Bandit(RATES).save(path)
    subprocess.run([sys.executable, "-c", WORKERS, path], check=True)
    assert json.loads(path.read_text())["arms"][0]["own_counts"][0][0] == 61
