"""Bandits, live and simulated."""

import numpy as np
import pandas as pd
from river import bandit as river
from river import proba

import fewbits as fb
from harness import Case
from inputs import random

STEPS = 100


def names(n):
    return [f"arm {number}" for number in range(n)]


def played(arms):
    bandit = fb.Bandit(arms, rng=0)
    for step in range(STEPS):
        bandit.observe(bandit.choose(), step % 2)
    return bandit


def played_by_river(arms):
    policy = river.ThompsonSampling(reward_obj=proba.Beta(), seed=0)
    for step in range(STEPS):
        policy.update(policy.pull(arms), step % 2)


def waiting(n):
    """A bandit with `n` open tickets."""
    bandit = fb.Bandit(names(5), window=n, rng=0)
    for _ in range(n):
        bandit.decide()
    return bandit


def saved(bandit):
    bandit.save("state.json", force=True)
    return "state.json"


class Fresh:
    """A state file's name on a command line. Each use saves it anew, so the command can repeat."""

    def __init__(self, bandit):
        self.bandit = bandit

    def __str__(self):
        return saved(self.bandit)


def world(rates):
    return fb.Environment(rates, len(rates))


def reopen(path):
    with fb.Bandit.open(path) as bandit:
        bandit.decide()


def feedback(n):
    rng = random()
    return pd.DataFrame({"arm": rng.choice(names(5), n), "reward": rng.random(n).round(1)})


def saved_feedback(n):
    feedback(n).to_csv("log.csv", index=False)
    return [saved(waiting(1)), "--from", "log.csv"]


def saved_rates(n):
    pd.DataFrame(random().random((n, 4)).round(2)).add_prefix("arm ").to_csv("r.csv", index=False)
    return ["r.csv", "--seeds", 10]


def swap(bandit):
    bandit.add("new")
    bandit.retire("new")


def by_arms(n):
    return played(names(n))


def cases():
    # A process's first calls are plain Python, which the commands' rows time.
    waiting(1000)
    peer = {"tiny": 3, "peer_name": "river", "peer": played_by_river}
    yield Case("Bandit", f"{STEPS} steps, by arms", 100, names, played, **peer)
    yield Case("Bandit.decide", "never answered", 10**4, int, waiting)
    yield Case(
        "Bandit.observe_many",
        "dataframe",
        10**4,
        feedback,
        lambda frame: fb.Bandit(names(5)).observe_many(frame),
    )
    yield Case("Bandit.status", "by arms", 1000, by_arms, fb.Bandit.status, tiny=3)
    yield Case("Bandit.retire", "after `add`, by arms", 900, by_arms, swap, tiny=3)
    yield Case("Bandit.open", "by open tickets", 10**4, lambda n: saved(waiting(n)), reopen)
    yield Case(
        "simulate",
        "tied arms, 400 steps, 10 seeds, by arms",
        30,
        lambda n: np.full(n, 0.5),
        lambda rates: fb.simulate(environment=rates, steps=400, seeds=10),
        tiny=2,
    )
    yield Case(
        "simulate",
        "by grid points",
        100,
        lambda n: {"forgetting": np.linspace(0.9, 1, n)},
        lambda grid: fb.simulate("beta", grid=grid, seeds=20),
        tiny=2,
    )
    yield Case(
        "Environment", "lists, by rows", 10**4, lambda n: random().random((n, 3)).tolist(), world
    )

    def command(name, what, size, make, tiny=100):
        return Case(f"fewbits bandit {name}", what, size, make, tiny=tiny)

    yield command("new", "by arms", 1000, lambda n: ["s.json", "--force", *names(n)], 3)
    yield command("choose", "by open tickets", 10**4, lambda n: [saved(waiting(n)), "--ticket"])
    yield command("observe", "CSV", 10**4, saved_feedback)
    yield command("add", "by arms", 100, lambda n: [Fresh(by_arms(n)), "new"], 3)
    yield command("retire", "by arms", 100, lambda n: [Fresh(by_arms(n)), "arm 1"], 3)
    yield command("status", "by arms", 100, lambda n: [saved(by_arms(n))], 3)
    yield command("simulate", "CSV, by rows", 1000, saved_rates)
