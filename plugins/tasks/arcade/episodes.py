"""Plays whole episodes: with networks, or again from a list of actions."""

from typing import Any, NamedTuple

import numpy as np

import harness
from harness import Array

from . import breakout, invaders, policy
from .state import ABSENT, CELLS, FIRE, NONE, SIDE, STATE

STEPS = 500
REPEAT_CHANCE = 0.1


class Rules(NamedTuple):
    is_breakout: bool
    channels: int
    actions: int


BREAKOUT = Rules(True, len(breakout.CHANNELS), actions=FIRE)
INVADERS = Rules(False, len(invaders.CHANNELS), actions=FIRE + 1)


class Episodes(NamedTuple):
    """All that is left to chance: the ball's first side, and which steps repeat an action."""

    from_right: Array
    repeats: Array

    @classmethod
    def draw(cls, count: int, rng: np.random.Generator) -> "Episodes":
        draws = rng.random((count, 1 + STEPS), np.float32)
        return cls(draws[:, 0] < 0.5, draws[:, 1:] < REPEAT_CHANCE)


class Played(NamedTuple):
    """Points and steps, `(networks, episodes)`, and the actions in the very last episode."""

    points: Array
    steps: Array
    actions: Array


class Film(NamedTuple):
    """Frames `(channel, row, column)` at the start and after each step, and each step's points."""

    frames: Array
    points: Array
    has_ended: bool


@harness.inline
def _start(game: Any, rules: Rules, from_right: bool) -> None:
    if rules.is_breakout:
        breakout.start(game, from_right)
    else:
        invaders.start(game)


@harness.inline
def _step(game: Any, rules: Rules, action: int) -> int:
    return breakout.step(game, action) if rules.is_breakout else invaders.step(game, action)


@harness.kernel
def _play(
    games: Array,
    rules: Rules,
    networks: Array,
    hidden: int,
    rows: Array,
    episodes: Episodes,
    played: Played,
) -> None:
    game, inputs = games[0], rules.channels * CELLS
    (from_right, repeats), (points, steps, actions) = episodes, played
    # An action that the game lacks is never the largest.
    biases = np.full(FIRE + 1, -np.inf, np.float32)
    for network in range(len(networks)):
        weights = networks[network]
        policy.load_actions(weights, (inputs + 1) * hidden, hidden, rules.actions, rows, biases)
        for episode in range(len(repeats)):
            _start(game, rules, from_right[episode])
            action, scored, step = NONE, 0, 0
            while step < repeats.shape[1] and not game.has_ended:
                if not repeats[episode, step]:
                    if game.scenery_is_new:
                        policy.see_scenery(game, weights, inputs, hidden, rows)
                    action = policy.choose(game, weights, hidden, rows, biases)
                actions[step] = action
                scored += _step(game, rules, action)
                step += 1
            points[network, episode], steps[network, episode] = scored, step


def play(rules: Rules, weights: Array, hidden: int, episodes: Episodes) -> Played:
    """Every network plays every episode. `hidden` is the number of its hidden nodes."""
    size = (rules.channels * CELLS + 1) * hidden + (hidden + 1) * rules.actions
    if weights.shape[1:] != (size,):
        raise ValueError(f"expected weights of shape (n, {size}), got {weights.shape}")
    count, most_steps = episodes.repeats.shape
    points, steps = np.empty((2, len(weights), count), np.int64)
    played = Played(points, steps, np.empty(most_steps, np.int64))
    networks, rows = harness.as_float32(weights), policy.scratch(hidden)
    _play(np.zeros(1, STATE), rules, networks, hidden, rows, episodes, played)
    return played


@harness.kernel
def _replay(
    games: Array, rules: Rules, from_right: bool, actions: Array, frames: Array, points: Array
) -> int:
    game, step = games[0], 0
    _start(game, rules, from_right)
    while True:
        for k in range(game.scenery_count):
            frames[step, game.scenery[k]] = 1
        for lit in game.sprites:
            if lit != ABSENT:
                frames[step, lit] = 1
        if game.has_ended or step == len(actions):
            return step
        points[step] = _step(game, rules, actions[step])
        step += 1


def replay(rules: Rules, from_right: bool, actions: Array) -> Film:
    """Take these actions, with none repeated, until they or the game end."""
    games, points = np.zeros(1, STATE), np.zeros(len(actions), np.int64)
    frames = np.zeros((len(actions) + 1, rules.channels * CELLS), np.uint8)
    steps = _replay(games, rules, bool(from_right), np.asarray(actions, np.int64), frames, points)
    shown = frames[: steps + 1].reshape(-1, rules.channels, SIDE, SIDE)
    return Film(shown, points[:steps], bool(games["has_ended"][0]))
