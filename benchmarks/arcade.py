"""A step of the arcade games with its network, beside gymnax's.

    pip install jax gymnax && python benchmarks/arcade.py

Both sides play 100 networks of one shape for 8 episodes each, on one core. gymnax takes all 500
steps whether or not a game has ended, and each of them counts for it. We count only the steps that
are played, so our networks are first evolved, which lengthens their episodes.
"""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
from harness_plugins.tasks.arcade.episodes import STEPS
from measuring import cpu_seconds, figure, print_header, print_row

import harness
from harness import Array

POPULATION, EPISODES, GENERATIONS, ROUNDS = 100, 8, 300, 3
GAMES = {"breakout": "Breakout-MinAtar", "space-invaders": "SpaceInvaders-MinAtar"}


def evolve(task: harness.Task) -> Array:
    """The last generation of a plain genetic algorithm."""
    rng = np.random.default_rng(0)
    networks = np.zeros((POPULATION, task.substrate.size), np.float32)
    for _ in range(GENERATIONS):
        networks += 0.1 * rng.standard_normal(networks.shape, np.float32)
        best = np.argsort(task.evaluate(networks, rng)["fitness"])[-POPULATION // 10 :]
        networks = networks[np.resize(best, POPULATION)]
    return networks


def gymnax_play(task: Any, networks: Array) -> Callable[[], object]:
    import gymnax
    import jax
    import jax.numpy as jnp

    env, settings = gymnax.make(GAMES[task.params.game])
    blocks = task.substrate.split(networks)
    # gymnax's observations are (row, column, channel).
    first = np.stack([blocks[f"{channel}-hidden"] for channel in task.channels], axis=2)
    first = first.reshape(len(networks), task.network.n_inputs, -1)
    rest = (blocks["hidden-bias"][:, 0], blocks["actions"], blocks["actions-bias"][:, 0])
    weights = jax.device_put((first, *rest))

    def episode(network: Any, key: Any) -> Any:
        def step(carry: Any, _: None) -> Any:
            seen, state, is_on, points = carry
            hidden = jax.nn.relu(seen.ravel() @ network[0] + network[1])
            action = jnp.argmax(hidden @ network[2] + network[3])
            # `step` would also prepare a reset at every step, which an episode does not need.
            seen, state, reward, has_ended, *_ = env.step_env(key, state, action, settings)
            return (seen, state, is_on & ~has_ended, points + is_on * reward), None

        start = (*env.reset(key, settings), True, 0.0)
        return jax.lax.scan(step, start, length=STEPS)[0][-1]

    play = jax.jit(jax.vmap(jax.vmap(episode, (None, 0)), (0, None)))
    keys = jax.random.split(jax.random.key(0), EPISODES)
    play(weights, keys).block_until_ready()
    return lambda: play(weights, keys).block_until_ready()


def compare(game: str, hidden: int) -> None:
    task = harness.make_task("arcade", game=game, hidden=hidden, episodes=EPISODES)
    networks = evolve(task)

    def ours() -> harness.Metrics:
        return task.evaluate(networks, np.random.default_rng(0))

    theirs, length = gymnax_play(task, networks), ours()["steps"].mean()
    seconds = np.min([[cpu_seconds(ours), cpu_seconds(theirs)] for _ in range(ROUNDS)], axis=0)
    own, peer = 1e9 * seconds / (POPULATION * EPISODES) / [length, STEPS]
    cells = [f"{task.substrate.size:,}", f"{length:.0f}", figure(own), figure(peer)]
    print_row(game, *cells, f"{peer / own:.1f}×")


if __name__ == "__main__":
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    print_header("Game", "Weights", "Steps an episode", "Ours, ns a step", "gymnax, ns", "Gain")
    for game in GAMES:
        for hidden in (5, 10):
            compare(game, hidden)
