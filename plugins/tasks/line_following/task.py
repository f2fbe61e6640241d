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

Position = Annotated[float, Field(ge=0, lt=field.SIDE)]
Heading = Annotated[float, Field(ge=-2 * math.pi, le=2 * math.pi)]


class LineFollowing(harness.Task):
    """Drive a two-wheeled robot as far as possible; off the road, friction slows it."""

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

    score = harness.Score("speed")
    deterministic = True

    def __init__(self, params: Params, rng: np.random.Generator) -> None:
        self.params = params
        paths = {"friction": params.friction, "observation": params.observation}
        self.given = {key: field.read_image(key, path) for key, path in paths.items() if path}
        top = harness.grid(3, 3)
        blocks = [
            harness.Block("bias", [[0, 0]], top),
            harness.Block("sensors", harness.grid(robots.RINGS, robots.RAYS), top),
        ]
        if params.variant == "original":
            blocks.append(harness.Block("recurrent", top, top))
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
        params = self.params
        return robots.World.of(self.friction, self.observation, params.start, params.steering)

    def drive(self, weights: Array, every: int = 1) -> robots.Journeys:
        """Trials of `(n, substrate.size)` networks. `every` divides the number of steps."""
        # Every block ends at the top layer, so together they are one matrix.
        shape = (len(weights), self.substrate.size // robots.TOP, robots.TOP)
        return robots.drive(weights.reshape(shape), self._world, every)

    def evaluate(self, weights: Array, rng: np.random.Generator) -> harness.Metrics:
        poses, on_road = self.drive(weights, _MEASURE_EVERY)
        start = np.broadcast_to(np.trunc(self.params.start[:2]), (len(weights), 1, 2))
        legs = np.diff(np.trunc(poses[..., :2]), axis=1, prepend=start)
        distance = np.sqrt(np.square(legs).sum(axis=2)).sum(axis=1)
        return {"fitness": 1 + distance**2, "speed": distance / robots.STEPS, "on_road": on_road}

    def draw(self, weights: Array, folder: Path) -> None:
        from matplotlib.figure import Figure

        x, y, _ = self.drive(weights[None]).poses[0].T
        metrics = self.evaluate(weights[None], np.random.default_rng(0))
        panels = {"The road": self.friction}
        if self.observation is not self.friction:
            panels["What the sensors see"] = self.observation
        figure = Figure(figsize=(4.6 * len(panels) + 1, 5), layout="constrained")
        for number, (title, image) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(1, len(panels), number, title=title)
            # Black is drawn grey, so that the path shows on it.
            axes.imshow(image, "gray", vmin=-1.5, vmax=1, extent=(0, field.SIDE, field.SIDE, 0))
            path = axes.scatter(x, y, s=2, c=np.arange(len(x)), cmap="plasma")
            axes.plot(*self.params.start[:2], "o", color="white", mec="black", label="start")
        axes.legend(loc="upper right")
        figure.colorbar(path, ax=figure.axes, label="step", shrink=0.8)
        figure.suptitle(
            f"{metrics['speed'][0]:.2f} pixels a step, {metrics['on_road'][0]:.0%} on the road"
        )
        figure.savefig(folder / "path.png", dpi=100)
