"""The task: its parameters, network, reference lines and metrics."""

from math import ceil
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

import harness
from harness import Array, Layer, Metrics

from . import breakout, invaders
from .episodes import BREAKOUT, INVADERS, STEPS, Episodes, Film, play, replay
from .state import FIRE, LEFT, NONE, RIGHT, SIDE

_GAMES = {
    "breakout": (BREAKOUT, breakout.CHANNELS),
    "space-invaders": (INVADERS, invaders.CHANNELS),
}
# Chance is the mean of random actions. docs/arcade.md has the sources of the published figures.
_REFERENCE_LINES = {
    "breakout": {"chance": 0.39, "published-es": 15.0, "published-ppo": 28.0},
    "space-invaders": {
        "chance": 4.1,
        "published-dqn": 45.0,
        "every-shot-hits": STEPS / invaders.RELOAD_STEPS,
    },
}
# As (row, column): the moves lie on the player's row, and a shot goes up the middle.
_ACTION_NODES = {NONE: (1, 0), LEFT: (1, -1), RIGHT: (1, 1), FIRE: (-1, 0)}
_PREVIEW_EPISODES = 32
# A champion's episodes are about this many times as long as those of the rest of its population.
_CHAMPION_COST = 4


class Arcade(harness.Task):
    """Play Breakout or Space Invaders from the cells of a 10 × 10 screen.

    The score `points` is the mean over episodes of at most 500 steps, and `steps` their length.
    """

    class Params(harness.Params):
        game: Literal["breakout", "space-invaders"] = Field(
            "breakout", description="Which game to play."
        )
        hidden: int = Field(5, ge=1, le=64, description="The side of the sheet of hidden nodes.")
        episodes: int = Field(
            8, ge=1, le=10_000, description="Fresh episodes in evolution, which the batch shares."
        )
        test_episodes: int = Field(
            500, ge=1, le=10_000, description="Fresh episodes in a champion's test."
        )

    score = harness.Score("points")

    def __init__(self, params: Params, rng: np.random.Generator) -> None:
        self.params = params
        self.rules, self.channels = _GAMES[params.game]
        self.reference_lines = dict(_REFERENCE_LINES[params.game])
        self.preview_cost = ceil(_CHAMPION_COST * _PREVIEW_EPISODES / params.episodes)
        layers = [Layer(channel, harness.grid(SIDE, SIDE)) for channel in self.channels]
        layers += [
            Layer("hidden", harness.grid(params.hidden, params.hidden), "relu", bias=True),
            Layer("actions", [_ACTION_NODES[n] for n in range(self.rules.actions)], bias=True),
        ]
        connections = [(channel, "hidden") for channel in self.channels] + [("hidden", "actions")]
        self.network = harness.Network(layers, connections, deltas=True)
        self.substrate = self.network.substrate

    def _measure(self, weights: Array, count: int, rng: np.random.Generator) -> Metrics:
        played = play(self.rules, weights, self.params.hidden**2, Episodes.draw(count, rng))
        points = played.points.mean(axis=1)
        return {"fitness": points, "points": points, "steps": played.steps.mean(axis=1)}

    def evaluate(self, weights: Array, rng: np.random.Generator) -> Metrics:
        return self._measure(weights, self.params.episodes, rng)

    def test(self, weights: Array, rng: np.random.Generator) -> Metrics:
        return self._measure(weights, self.params.test_episodes, rng)

    def preview(self, weights: Array, rng: np.random.Generator) -> Metrics:
        return self._measure(weights, min(_PREVIEW_EPISODES, self.params.test_episodes), rng)

    def film(self, weights: Array, episode: Episodes) -> tuple[Film, Array]:
        """One network's play in a single episode, and the actions that were taken."""
        played = play(self.rules, weights[None], self.params.hidden**2, episode)
        actions = played.actions[: played.steps[0, 0]]
        return replay(self.rules, episode.from_right[0], actions), actions

    def draw(self, weights: Array, folder: Path) -> None:
        from .picture import write_gif

        # The median of a few episodes shows typical play.
        rng = np.random.default_rng(0)
        films = [self.film(weights, Episodes.draw(1, rng))[0] for _ in range(9)]
        films.sort(key=lambda film: film.points.sum())
        write_gif(films[len(films) // 2], self.channels, folder / "episode.gif")
