"""The line-following task of van den Berg and Whiteson (2013)."""

import math
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

import harness
from harness import Array

from . import field, robots

# The distance is measured between poses this many steps apart, so that jitter earns nothing.
_MEASURE_EVERY = 100
# A disturbed start is up to this far from the exact one: pixels in x and y, and radians.
DISTURBANCE = np.array([1, 1, 0.02])
# One full fleet, which costs no more than one robot.
_PREVIEW_TRIALS = 16
_ROBOTS_AT_ONCE = 4096

Position = Annotated[float, Field(ge=0, lt=field.SIDE)]
Heading = Annotated[float, Field(ge=-2 * math.pi, le=2 * math.pi)]


class LineFollowing(harness.Task):
    """Drive a two-wheeled robot as far as possible; off the road, friction slows it.

    Driving is chaotic, so a test is a mean over slightly disturbed starts.
    """

    class Params(harness.Params):
        variant: Literal["original", "hardened"] = Field(
            "original",
            description="`hardened` lays stripes over what the sensors see, and has no recurrence.",
        )
        steering: Literal["body", "world"] = Field(
            "body",
            description="The frame of the wheels' offsets. With `world`, as in the paper's code, "
            "the robot cannot steer while it heads up or down.",
        )
        friction: Path | None = Field(
            None, description="Your own road: a 512×512 image, black on the road and white off it."
        )
        observation: Path | None = Field(
            None,
            description="A 512×512 image for the sensors to see in place of road and stripes.",
        )
        start: tuple[Position, Position, Heading] = Field(
            (282.0, 300.0, 0.35 * math.pi),
            description="x and y in pixels from the top left, and the heading in radians.",
        )
        trials: int = Field(
            1,
            ge=1,
            le=1000,
            description="Trials for each network in evolution. One has the paper's exact start; "
            "more have fresh, slightly disturbed starts, which the batch shares.",
        )
        test_trials: int = Field(
            256, ge=1, le=10_000, description="Slightly disturbed trials in a champion's test."
        )

    score = harness.Score("speed")

    def __init__(self, params: Params, rng: np.random.Generator) -> None:
        self.params = params
        self.deterministic = params.trials == 1
        self.preview_cost = math.ceil(_PREVIEW_TRIALS / params.trials)
        paths = {"friction": params.friction, "observation": params.observation}
        self.given = {key: field.read_image(key, path) for key, path in paths.items() if path}
        top, sensors = harness.grid(3, 3), harness.grid(robots.RINGS, robots.RAYS)
        blocks = [
            harness.Block("bias", [[0, 0]], top, target_layer="top", bias=True),
            harness.Block("sensors", sensors, top, source_layer="sensors", target_layer="top"),
        ]
        if params.variant == "original":
            blocks.append(
                harness.Block("recurrent", top, top, source_layer="top", target_layer="top")
            )
        self.substrate = harness.Substrate(blocks)

    @cached_property
    def friction(self) -> Array:
        return self.given["friction"] if "friction" in self.given else field.figure_of_eight()

    @cached_property
    def observation(self) -> Array:
        if "observation" in self.given:
            return self.given["observation"]
        hardened = self.params.variant == "hardened"
        return field.with_stripes(self.friction) if hardened else self.friction

    @cached_property
    def _world(self) -> robots.World:
        return robots.World.of(self.friction, self.observation, self.params.steering)

    @property
    def _exact_start(self) -> Array:
        return np.array([self.params.start])

    def _disturbed_starts(self, count: int, rng: np.random.Generator) -> Array:
        return np.asarray(self._exact_start + rng.uniform(-DISTURBANCE, DISTURBANCE, (count, 3)))

    def drive(self, weights: Array, every: int = 1, starts: Array | None = None) -> robots.Journeys:
        """A trial for each of `(n, substrate.size)` networks, from the exact start or its own.

        `every` divides the number of steps.
        """
        # Every block ends at the top layer, so together they are one matrix.
        shape = (len(weights), self.substrate.size // robots.TOP, robots.TOP)
        starts = self._exact_start.repeat(len(weights), 0) if starts is None else starts
        return robots.drive(weights.reshape(shape), starts, self._world, every)

    def _means(self, weights: Array, starts: Array) -> harness.Metrics:
        """Each network's means over its trials from all of these starts."""
        distances, on_road = np.empty((2, len(weights) * len(starts)))
        for first in range(0, len(distances), _ROBOTS_AT_ONCE):
            trials = np.arange(first, min(first + _ROBOTS_AT_ONCE, len(distances)))
            network, start = np.divmod(trials, len(starts))
            poses, on_road[trials] = self.drive(weights[network], _MEASURE_EVERY, starts[start])
            origins = np.trunc(starts[start, None, :2])
            legs = np.diff(np.trunc(poses[..., :2]), axis=1, prepend=origins)
            distances[trials] = np.sqrt(np.square(legs).sum(axis=2)).sum(axis=1)
        distance = distances.reshape(-1, len(starts)).mean(axis=1)
        return {
            "fitness": 1 + distance**2,
            "speed": distance / robots.STEPS,
            "on_road": on_road.reshape(-1, len(starts)).mean(axis=1),
        }

    def evaluate(self, weights: Array, rng: np.random.Generator) -> harness.Metrics:
        if self.deterministic:
            return self._means(weights, self._exact_start)
        return self._means(weights, self._disturbed_starts(self.params.trials, rng))

    def test(self, weights: Array, rng: np.random.Generator) -> harness.Metrics:
        return self._means(weights, self._disturbed_starts(self.params.test_trials, rng))

    def preview(self, weights: Array, rng: np.random.Generator) -> harness.Metrics:
        count = min(_PREVIEW_TRIALS, self.params.test_trials)
        return self._means(weights, self._disturbed_starts(count, rng))

    def draw(self, weights: Array, folder: Path) -> None:
        from matplotlib.figure import Figure

        x, y, _ = self.drive(weights[None]).poses[0].T
        metrics = self._means(weights[None], self._exact_start)
        panels = {"The road": self.friction}
        if self.observation is not self.friction:
            panels["What the sensors see"] = self.observation
        figure = Figure(figsize=(4.6 * len(panels) + 1.6, 5), layout="constrained")
        for number, (title, image) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(1, len(panels), number, title=title)
            # Black is drawn grey, so that the path shows on it.
            axes.imshow(image, "gray", vmin=-1.5, vmax=1, extent=(0, field.SIDE, field.SIDE, 0))
            path = axes.scatter(x, y, s=2, c=np.arange(len(x)), cmap="plasma")
            axes.plot(*self.params.start[:2], "o", color="white", mec="black", label="start")
        axes.legend(loc="upper right")
        figure.colorbar(path, ax=figure.axes, label="step", shrink=0.8)
        figure.suptitle(
            "One trial, from the exact start: "
            f"{metrics['speed'][0]:.2f} pixels a step, {metrics['on_road'][0]:.0%} on the road"
        )
        figure.savefig(folder / "path.png", dpi=100)
