"""Bandits.

All rows play the switching task: three arms, reversed at step 200 of 400. The live row times 10,000
calls each of `choose` and `observe` from Python. A simulation row times 1,000 runs; fewbits's time
includes drawing the rewards and scoring the runs, and pymdp's does not. pymdp runs its active
inference agent, with Dirichlet learning, novelty and forgetting, as one compiled `jax.lax.scan`
over a batch of 1,000. Both may use every core.
"""

from concurrent.futures import ThreadPoolExecutor

import equinox
import jax
import jax.numpy as jnp
import numpy as np
from pymdp.agent import Agent
from river import bandit, proba

import fewbits
from harness import Row, timed

ARMS, STEPS, RUNS, LIVE_RUNS = 3, 400, 1000, 25
RATES = np.repeat([[0.8, 0.5, 0.2], [0.2, 0.5, 0.8]], STEPS // 2, axis=0)


def rewards(runs):
    return np.array([np.random.default_rng(s).random(RATES.shape) < RATES for s in range(runs)])


def regret(actions):
    return (0.8 - RATES[np.arange(STEPS), np.asarray(actions)]).sum(axis=1).mean()


def live():
    table = rewards(LIVE_RUNS).reshape(-1, ARMS).astype(int).tolist()
    arms = list(range(ARMS))

    def ours():
        agent = fewbits.Bandit(arms, rng=0)
        for row in table:
            arm = agent.choose()
            agent.observe(arm, row[arm])

    def ticketed():
        agent = fewbits.Bandit(arms, rng=0)
        for row in table:
            arm, ticket = agent.decide()
            agent.observe(arm, row[arm], ticket)

    def river():
        policy = bandit.ThompsonSampling(reward_obj=proba.Beta(), seed=0)
        for row in table:
            arm = policy.pull(arms)
            policy.update(arm, row[arm])

    peer = timed(river)[0]
    yield Row("`choose` and `observe`", timed(ours)[0], "river, Thompson sampling", peer, 2)
    yield Row("`decide` and `observe`, with tickets", timed(ticketed)[0], "the same", peer)


def pymdp_batch():
    """The hidden state is the arm in hand, which an action sets. The likelihood is learnt."""
    agent = Agent(
        A=[jnp.full((2, ARMS), 0.5)],
        B=[jnp.broadcast_to(jnp.eye(ARMS)[:, None, :], (ARMS, ARMS, ARMS))],
        C=[jnp.log(jnp.array([0.4, 0.6]))],
        pA=[jnp.ones((2, ARMS))],
        learn_A=True,
        use_states_info_gain=False,
        use_param_info_gain=True,
        batch_size=RUNS,
    )
    table = jnp.asarray(rewards(RUNS).transpose(1, 0, 2), jnp.int32)

    def step(carried, row):
        agent, held = carried
        action = agent.sample_action(agent.infer_policies(held)[0])
        outcome = [jnp.take_along_axis(row, action, axis=1)]
        # The arm pulled is known, so the peer is spared state inference.
        held = [jax.nn.one_hot(action, ARMS)]
        agent = equinox.tree_at(lambda a: a.pA, agent, [1 + 0.99 * (agent.pA[0] - 1)])
        return (agent.infer_parameters(held, outcome, None), held), action[:, 0]

    start = (agent, [jnp.full((RUNS, 1, ARMS), 1 / ARMS)])
    run = jax.jit(lambda start, table: jax.lax.scan(step, start, table)[1].T)
    return lambda: run(start, table).block_until_ready()


def rows():
    yield from live()
    peer, actions = timed(pymdp_batch())
    with ThreadPoolExecutor(1) as one_thread:
        for name, executor, target in [
            ("default", None, 2),
            ("default", one_thread, None),
            ("beta", None, 5),
            ("beta", one_thread, None),
        ]:
            ours, result = timed(
                lambda n=name, e=executor: fewbits.simulate(n, seeds=RUNS, executor=e)
            )
            task = f"`simulate`, the `{name}` agent" + (", one thread" if executor else "")
            note = f"regret {result[name].regret:.1f}; pymdp's {regret(actions):.1f}"
            yield Row(task, ours, "pymdp, compiled batch", peer, target, note)
