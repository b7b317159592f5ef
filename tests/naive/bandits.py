"""Slow, obvious bandit agents."""

import numpy as np
from scipy import integrate, optimize, special, stats


def entropy(p):
    return special.entr(p) + special.entr(1 - p)


def information_gain(alpha, beta):
    """By quadrature over the quantiles, which has no poles."""
    expected = integrate.quad(lambda u: entropy(stats.beta.ppf(u, alpha, beta)), 0, 1)[0]
    return entropy(alpha / (alpha + beta)) - expected


def closed_gain(alpha, beta):
    n = alpha + beta
    p, psi = alpha / n, special.digamma
    return entropy(p) - psi(n + 1) + p * psi(alpha + 1) + (1 - p) * psi(beta + 1)


def grid_moments(alpha, beta):
    """The mean and the information gain on the textbook grid."""
    rates = np.linspace(0.001, 0.999, 200)
    weights = special.softmax((alpha - 1) * np.log(rates) + (beta - 1) * np.log(1 - rates))
    return weights @ rates, entropy(weights @ rates) - weights @ entropy(rates)


def kl(p, q):
    return special.rel_entr(p, q) + special.rel_entr(1 - p, 1 - q)


def kl_upper(average, budget):
    if kl(average, 1 - 1e-12) <= budget:
        return 1.0
    return optimize.brentq(lambda q: kl(average, q) - budget, max(average, 1e-300), 1 - 1e-12)


def counts(history, arms, *, forgetting=1.0, pulled_only=False, window=None, start=0.0):
    """Successes and failures an arm, after a list of (arm, reward)."""
    table = np.full((arms, 2), start)
    for arm, reward in history[-window:] if window else history:
        table[arm if pulled_only else slice(None)] *= forgetting
        table[arm] += reward, 1 - reward
    return table


def glr_alarm(rewards, false_alarm):
    """Whether any split of the rewards passes the GLR test."""
    n, mean = len(rewards), np.mean(rewards)
    ratios = [
        s * kl(np.mean(rewards[:s]), mean) + (n - s) * kl(np.mean(rewards[s:]), mean)
        for s in range(1, n)
    ]
    return max(ratios, default=0) > np.log(n**1.5 / false_alarm)


def _track(history, arms, watched, hazard):
    """Sum over every set of change times. Return the evidence, and the watched arms' moments."""
    evidence, moments = 0.0, np.zeros((arms, 2))
    for changes in np.ndindex((2,) * len(history)):
        weight, table = 1.0, np.full((arms, 2), 2.0)
        for changed, (arm, reward) in zip(changes, history, strict=True):
            weight *= hazard if changed else 1 - hazard
            if changed:
                table[:] = 2.0
            if arm in watched:
                p = table[arm, 0] / table[arm].sum()
                weight *= p**reward * (1 - p) ** (1 - reward)
                table[arm] += reward, 1 - reward
        n = table.sum(axis=1)
        mean = table[:, 0] / n
        moments += weight * np.c_[mean, mean * (table[:, 0] + 1) / (n + 1)]
        evidence += weight
    return evidence, moments / evidence


def change_point_moments(history, arms, hazards, prior):
    """Each arm's posterior mean and mean square under a Beta(2, 2) prior. `prior` has a row over
    the hazards for arms that change together, and one for arms that change apart."""
    total, moments = 0.0, np.zeros((arms, 2))
    for hazard, together, apart in zip(hazards, *prior, strict=True):
        evidence, joint = _track(history, arms, range(arms), hazard)
        alone = [_track(history, arms, [arm], hazard) for arm in range(arms)]
        apart *= np.prod([each for each, _ in alone])
        moments += together * evidence * joint
        moments += apart * np.array([alone[arm][1][arm] for arm in range(arms)])
        total += together * evidence + apart
    return moments / total
