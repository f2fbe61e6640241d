"""Plays many episodes side by side, so that one forward pass serves them all."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from typing import Any, NamedTuple

import numpy as np

import harness
from harness import Array

from .environment import Environment

# Episodes at once: a vector environment is a few arrays, but a single one may be a simulator.
_VECTOR_WIDTH, _SINGLES_WIDTH = 1024, 64

Policy = Callable[[Array], Array]


class Step(NamedTuple):
    """One row for each episode. An episode that has ended gets no reward."""

    observations: Array
    actions: Array
    rewards: Array


def policy(environment: Environment, network: harness.Network, weights: Array) -> Policy:
    """Each row of `weights` answers its own row of observations."""
    precise = weights.astype(np.float64)

    def act(seen: Array) -> Array:
        sums = network.forward(precise, environment.to_inputs(seen)[:, None])
        return environment.to_actions(sums[:, 0])

    return act


def play_singles(envs: Sequence[Any], act: Policy, seeds: Array) -> Iterator[Step]:
    """One episode for each seed. Unlike a `SyncVectorEnv`, it stops stepping those that end."""
    running = dict(enumerate(envs[: len(seeds)]))
    # The first observation's type must not decide how the later ones are rounded.
    seen = np.array([env.reset(seed=int(seeds[row]))[0] for row, env in running.items()], float)
    while running:
        step = Step(seen.copy(), act(seen), np.zeros(len(seeds)))
        for row, env in list(running.items()):
            seen[row], step.rewards[row], terminated, truncated, _ = env.step(step.actions[row])
            if terminated or truncated:
                del running[row]
        yield step


def play_vector(environment: Environment, act: Policy, count: int, seed: int) -> Iterator[Step]:
    """The first episode of each member of the environment's own vector version."""
    with closing(environment.make_vector(count)) as env:
        seen, _ = env.reset(seed=seed)
        running = np.ones(count, bool)
        while running.any():
            before, actions = seen, act(seen)
            seen, rewards, terminated, truncated, _ = env.step(actions)
            yield Step(before, actions, np.where(running, rewards, 0))
            running &= ~np.asarray(terminated | truncated)


def mean_returns(
    environment: Environment,
    network: harness.Network,
    weights: Array,
    episodes: int,
    rng: np.random.Generator,
) -> Array:
    """Each network's mean return, `(n,)`. Environments are made anew, so no state carries over."""
    seeds = rng.integers(2**31, size=episodes)
    returns = np.zeros(len(weights) * episodes)
    width = _VECTOR_WIDTH if environment.vectorised else _SINGLES_WIDTH
    with ExitStack() as stack:
        singles = 0 if environment.vectorised else min(width, len(returns))
        envs = [stack.enter_context(environment.make()) for _ in range(singles)]
        for start in range(0, len(returns), width):
            totals = returns[start : start + width]
            row, episode = np.divmod(start + np.arange(len(totals)), episodes)
            act = policy(environment, network, weights[row])
            if environment.vectorised:
                steps = play_vector(environment, act, len(totals), int(rng.integers(2**31)))
            else:
                steps = play_singles(envs, act, seeds[episode])
            for step in steps:
                totals += step.rewards
    return np.asarray(returns.reshape(-1, episodes).mean(axis=1))
