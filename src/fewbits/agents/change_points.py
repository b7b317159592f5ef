"""A belief that looks for change points, and learns how often they come.

It is Bayesian online change-point detection (Adams and MacKay, 2007), averaged over a range of
hazards and over two kinds of world: one whose arms change together, and one where they change
apart. Each kind has its *tracks*: one for all arms together, and one for each arm alone. A track
holds `SLOTS` guesses at when the latest change came, oldest first, each with the counts since then
and a weight for every hazard.

A track is exact up to its *frontier*, the latest choice that it has feedback on. A change since
then is not in any slot: it has the chance 1 − `STAY`, and leaves an arm at the prior. So feedback
that is late but in order needs no approximation.

The state is an array of blocks × rows × lanes. A row is one vector, over slots or over hazards.
"""

from typing import Any, NamedTuple

import numpy as np

from fewbits.agents.gain import information_gain
from fewbits.agents.parts import Estimate
from fewbits.agents.plain import at_least, at_most, load, spread, step, store, total
from fewbits.core.types import Array

# Saved states depend on SLOTS and HAZARDS.
SLOTS = 8
HAZARDS = (3e-6, 1e-4, 1e-3, 1e-2)
PACES = len(HAZARDS)

# The blocks.
WORLD, TOGETHER, FIRST_ARM = range(3)
# The rows of a track, after its weights. Counts take two rows, successes then failures. An arm's
# block holds its OWN counts, and its SHARED ones, which belong to the slots of TOGETHER.
STARTS, STAY, OWN, SHARED, NOTES = PACES, PACES + 1, PACES + 2, PACES + 4, PACES + 6
ROWS = NOTES + 1
# The lanes of a track's notes. `survey` fills in the last two.
FRONTIER, PENDING, SUCCESSES, FAILURES, _MEAN, _SQUARE = range(6)
# The rows of WORLD: the posterior over hazards, together then apart, and scratch space.
POSTERIOR, _COSTS, _SHARES = 0, 2, 3
# The lanes of its notes.
CLOCK, DELAY, PRIOR_ALPHA, PRIOR_BETA = range(4)

# The prior over hazards: together, then apart.
_HAZARD_PRIOR = np.outer([0.4, 0.6], [0.005, 0.125, 0.49, 0.38])
# The chance at each step that the world takes on a new pace.
_NEW_PACE = 1e-7
# A new rate's prior is Beta(2, 2), unless the arms' typical odds are long.
_PRIOR_STRENGTH = 2.0
# In those odds, an arm has half a vote at this many pulls, and recalls this many rare outcomes.
_HALF_VOTE = 10.0
_RARE_OUTCOMES = 25.0
_STEPS_BETWEEN_FITS = 8
_LEAST_HEADROOM = 0.3
# Unanswered choices fade over this many answers, plus this many for each step of typical delay.
_PATIENCE, _PATIENCE_PER_DELAY = 50.0, 10.0
_DELAY_LEARNING_RATE = 0.05

_HAZARD_LANES = np.array(HAZARDS)
# Row i marks the slots before slot i, slot i itself, and the slots after it but for the last.
_BEFORE, _AT = np.tri(SLOTS, k=-1), np.eye(SLOTS)
_AFTER = (1 - _BEFORE - _AT) * _BEFORE[-1]
# Keeps weights clear of zero, and of slow subnormal numbers.
_TINY = 1e-100


@step
def _get(state: Array, block: int, row: int, shift: int = 0) -> Any:
    return load(state, (block * ROWS + row) * SLOTS + shift, SLOTS)


@step
def _set(state: Array, block: int, row: int, lanes: Any) -> None:
    store(state, (block * ROWS + row) * SLOTS, lanes)


@step
def _by_pace(state: Array, block: int, row: int) -> Any:
    return load(state, (block * ROWS + row) * SLOTS, PACES)


@step
def _rest(share: Any) -> Any:
    return share * -1.0 + 1.0


@step
def _no_change(state: Array) -> Any:
    """The chance of no change in a step. Where an outcome is rare, time runs that much slower."""
    rarity = max(state[WORLD, NOTES, PRIOR_ALPHA], state[WORLD, NOTES, PRIOR_BETA])
    return _rest(load(_HAZARD_LANES, 0, PACES) * (_PRIOR_STRENGTH / rarity))


@step
def _power(base: Any, exponent: int) -> Any:
    product = base if exponent & 1 else spread(1.0, PACES)
    while exponent > 1:
        base, exponent = at_least(base * base, _TINY), exponent // 2
        if exponent & 1:
            product = at_least(product * base, _TINY)
    return product


@step
def _marginal(state: Array, track: int, shift: int = 0) -> Any:
    """The chance that each slot of a track holds now, over all hazards."""
    posterior = POSTERIOR + int(track != TOGETHER)
    weights = spread(_TINY, SLOTS)
    for pace in range(PACES):
        share = state[WORLD, posterior, pace] * state[track, STAY, pace]
        weights = weights + _get(state, track, pace, shift) * share
    return weights


@step
def _closest_pair(state: Array, track: int, when: int) -> tuple[int, float]:
    """The neighbouring slots that lose least by merging, and the newer one's share of the two.

    The loss grows with their weights, and with the ratio of their ages.
    """
    older, newer = _marginal(state, track), _marginal(state, track, 1)
    first, second = _get(state, track, STARTS), _get(state, track, STARTS, 1)
    gap = (second - first) / (_rest(first + second) + 2.0 * when)
    share = newer / (older + newer)
    _set(state, WORLD, _COSTS, older * gap * gap * share)
    _set(state, WORLD, _SHARES, share)
    pair, least = 0, state[WORLD, _COSTS, 0]
    for slot in range(1, SLOTS - 1):
        if state[WORLD, _COSTS, slot] < least:
            pair, least = slot, state[WORLD, _COSTS, slot]
    return pair, state[WORLD, _SHARES, pair]


@step
def _blend(state: Array, block: int, row: int, keep: Any, take: Any) -> Any:
    """A row in which each lane keeps a part of itself, and takes a part of the next."""
    return _get(state, block, row) * keep + _get(state, block, row, 1) * take


@step
def _open_slot(state: Array, track: int, when: int) -> None:
    """Move the frontier to `when`, with a new slot for a change on the way there."""
    pair, share = _closest_pair(state, track, when)
    before, at = load(_BEFORE, pair * SLOTS, SLOTS), load(_AT, pair * SLOTS, SLOTS)
    after, newest = load(_AFTER, pair * SLOTS, SLOTS), load(_AT, (SLOTS - 1) * SLOTS, SLOTS)
    frontier = int(state[track, NOTES, FRONTIER])

    # The pair's starts and counts are averaged, later slots move down, and the last is left empty.
    keep, take = before + at * (1.0 - share), after + at * share
    start = (frontier + 1 + when) / 2
    _set(state, track, STARTS, _blend(state, track, STARTS, keep, take) + newest * start)
    row, first, end = (
        (SHARED, FIRST_ARM, len(state)) if track == TOGETHER else (OWN, track, track + 1)
    )
    for block in range(first, end):
        _set(state, block, row, _blend(state, block, row, keep, take))
        _set(state, block, row + 1, _blend(state, block, row + 1, keep, take))

    # The pair's weights are added.
    keep, take = before + at, after + at
    no_change = _no_change(state)
    _set(state, track, STAY, _power(no_change, when - frontier))
    for pace in range(PACES):
        stay = state[track, STAY, pace]
        weights = _blend(state, track, pace, keep, take) * stay + newest * (1.0 - stay)
        _set(state, track, pace, weights)
    _set(state, track, STAY, _power(no_change, int(state[WORLD, NOTES, CLOCK]) - when))
    state[track, NOTES, FRONTIER] = when


@step
def _posterior_counts(state: Array, block: int, row: int) -> tuple[Any, Any]:
    alpha = _get(state, block, row) + state[WORLD, NOTES, PRIOR_ALPHA]
    return alpha, _get(state, block, row + 1) + state[WORLD, NOTES, PRIOR_BETA]


@step
def _chances(state: Array, block: int, row: int, reward: float) -> Any:
    """Each slot's likelihood of the reward r: pʳ(1−p)¹⁻ʳ."""
    alpha, beta = _posterior_counts(state, block, row)
    if reward == 0.0 or reward == 1.0:
        return (alpha * reward + beta * (1.0 - reward)) / (alpha + beta)
    _set(state, WORLD, _COSTS, alpha / beta)
    for slot in range(SLOTS):
        state[WORLD, _COSTS, slot] **= reward
    return _get(state, WORLD, _COSTS) * beta / (alpha + beta)


@step
def _weigh(state: Array, track: int, block: int, reward: float, when: int) -> float:
    """Apply Bayes' rule to a track, and return the evidence for its kind of world."""
    row, posterior = (SHARED, POSTERIOR) if track == TOGETHER else (OWN, POSTERIOR + 1)
    chances = _chances(state, block, row, reward)
    # A slot that starts after the choice learns nothing from it, and keeps its weight.
    in_order = when == state[track, NOTES, FRONTIER]
    covered = spread(1.0, SLOTS)
    if not in_order:
        covered = at_most(at_least(_rest(_get(state, track, STARTS) - when), 0.0), 1.0)
    _set(state, block, row, _get(state, block, row) + covered * reward)
    _set(state, block, row + 1, _get(state, block, row + 1) + covered * (1.0 - reward))
    evidence = 0.0
    for pace in range(PACES):
        weights = _get(state, track, pace)
        if in_order:
            joint = weights * chances + _TINY
            likelihood = total(joint)
            weights = joint * (1.0 / likelihood)
        else:
            inside = weights * covered + _TINY
            likelihood = total(inside * chances) / total(inside)
            weights = weights * _rest(covered) + inside * chances * (1.0 / likelihood)
        _set(state, track, pace, weights)
        state[WORLD, posterior, pace] = state[WORLD, posterior, pace] * likelihood + _TINY
        evidence += state[WORLD, posterior, pace]
    return evidence


@step
def _note_answer(state: Array, block: int, reward: float, when: int) -> None:
    """Keep the tallies that set the prior, and those of choices that still await feedback."""
    successes = state[block, NOTES, SUCCESSES] + reward
    failures = state[block, NOTES, FAILURES] + 1.0 - reward
    kept = _RARE_OUTCOMES / max(min(successes, failures), _RARE_OUTCOMES)
    state[block, NOTES, SUCCESSES], state[block, NOTES, FAILURES] = (
        successes * kept,
        failures * kept,
    )
    delay = state[WORLD, NOTES, CLOCK] - when
    state[WORLD, NOTES, DELAY] += _DELAY_LEARNING_RATE * (delay - state[WORLD, NOTES, DELAY])
    state[block, NOTES, PENDING] = max(state[block, NOTES, PENDING] - 1.0, 0.0)
    fading = 1.0 - 1.0 / (_PATIENCE + _PATIENCE_PER_DELAY * state[WORLD, NOTES, DELAY])
    for each in range(FIRST_ARM, len(state)):
        state[each, NOTES, PENDING] *= fading


@step
def _fit_prior(state: Array) -> tuple[float, float]:
    """Beta parameters for a new rate, from the odds of the typical arm."""
    wins = losses = pulls = 0.0
    for block in range(FIRST_ARM, len(state)):
        successes, failures = state[block, NOTES, SUCCESSES], state[block, NOTES, FAILURES]
        vote = 1.0 / (successes + failures + _HALF_VOTE)
        wins, losses = wins + successes * vote, losses + failures * vote
        pulls += successes + failures
    one_pull = (wins + losses + 1.0 / _HALF_VOTE) / (pulls + 1.0)
    odds = (wins + one_pull) / (losses + one_pull)
    # Low odds are doubled and high ones are nearly matched: pessimism would stop exploration.
    return (
        _PRIOR_STRENGTH * max(1.0, odds - 2.0),
        _PRIOR_STRENGTH * max(1.0, 0.5 / odds),
    )


@step
def _moments(state: Array, block: int, row: int) -> tuple[Any, Any]:
    """Each slot's mean rate and mean squared rate."""
    alpha, beta = _posterior_counts(state, block, row)
    strength = alpha + beta
    scaled = alpha / (strength * (strength + 1.0))
    return scaled * (strength + 1.0), scaled * (alpha + 1.0)


class ChangePointBelief(NamedTuple):
    """Looks for changes in the arms' rates, and learns how often they come. It has no settings.

    An arm's mixture over the time of the latest change is summed up by the Beta distribution with
    the same mean and variance. Choices that await feedback lower the arm's information gain as if
    they had been answered.
    """

    def check(self) -> None:
        pass

    def start(self, arms: int, steps: int = 0) -> Array:
        state = np.zeros((FIRST_ARM + arms, ROWS, SLOTS))
        state[TOGETHER:, :PACES, 0] = 1
        state[TOGETHER:, STAY, :PACES] = 1
        state[WORLD, POSTERIOR : POSTERIOR + 2, :PACES] = _HAZARD_PRIOR
        state[WORLD, NOTES, [PRIOR_ALPHA, PRIOR_BETA]] = _PRIOR_STRENGTH
        return state

    def survey(self, state: Array) -> tuple[float, float]:
        # The prior moves only here, so that the order of feedback between choices is immaterial.
        if int(state[WORLD, NOTES, CLOCK]) % _STEPS_BETWEEN_FITS == 0:
            state[WORLD, NOTES, PRIOR_ALPHA], state[WORLD, NOTES, PRIOR_BETA] = _fit_prior(state)
        alpha, beta = state[WORLD, NOTES, PRIOR_ALPHA], state[WORLD, NOTES, PRIOR_BETA]
        prior_mean = alpha / (alpha + beta)
        prior_square = prior_mean * (alpha + 1.0) / (alpha + beta + 1.0)
        shared, best = _marginal(state, TOGETHER), 0.0
        for block in range(FIRST_ARM, len(state)):
            # The weight that is in no slot lies on the prior.
            own_means, own_squares = _moments(state, block, OWN)
            means, squares = _moments(state, block, SHARED)
            own = _marginal(state, block)
            means = own * (own_means - prior_mean) + shared * (means - prior_mean)
            squares = own * (own_squares - prior_square) + shared * (squares - prior_square)
            state[block, NOTES, _MEAN] = prior_mean + total(means)
            state[block, NOTES, _SQUARE] = prior_square + total(squares)
            best = max(best, state[block, NOTES, _MEAN])
        posterior = _by_pace(state, WORLD, POSTERIOR) + _by_pace(state, WORLD, POSTERIOR + 1)
        hazard = total(posterior * load(_HAZARD_LANES, 0, PACES))
        return 1.0 / hazard, min(max((1.0 - best) / (1.0 - prior_mean), _LEAST_HEADROOM), 1.0)

    def estimate(self, state: Array, arm: int) -> Estimate:
        block = FIRST_ARM + arm
        mean, square = state[block, NOTES, _MEAN], state[block, NOTES, _SQUARE]
        strength = (mean - square) / max(square - mean * mean, 1e-15)
        pulls = strength + state[block, NOTES, PENDING]
        gain = information_gain(mean * pulls, (1.0 - mean) * pulls)
        return Estimate(mean, gain, mean * strength, (1.0 - mean) * strength, mean * pulls, pulls)

    def advance(self, state: Array, arm: int) -> None:
        state[WORLD, NOTES, CLOCK] += 1
        state[FIRST_ARM + arm, NOTES, PENDING] += 1
        stay = _no_change(state)
        for track in range(TOGETHER, len(state)):
            _set(state, track, STAY, at_least(_by_pace(state, track, STAY) * stay, _TINY))
        for kind in range(2):
            posterior = _by_pace(state, WORLD, POSTERIOR + kind) * (1.0 - _NEW_PACE)
            renewed = load(_HAZARD_PRIOR, kind * PACES, PACES) * _NEW_PACE
            _set(state, WORLD, POSTERIOR + kind, posterior + renewed)

    def learn(self, state: Array, arm: int, reward: float, when: int) -> None:
        block, evidence = FIRST_ARM + arm, 0.0
        for track in (TOGETHER, block):
            if when > state[track, NOTES, FRONTIER]:
                _open_slot(state, track, when)
            evidence += _weigh(state, track, block, reward, when)
        for row in range(POSTERIOR, POSTERIOR + 2):
            _set(state, WORLD, row, _by_pace(state, WORLD, row) * (1.0 / evidence))
        _note_answer(state, block, reward, when)
