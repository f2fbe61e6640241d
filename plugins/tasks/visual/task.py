"""The visual discrimination task of van den Berg and Whiteson (2013), after Stanley et al."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, Field

import harness
from harness import Array

from .answers import answer
from .scene import Scene

Rows = tuple[tuple[Annotated[int, Field(ge=0, le=1)], ...], ...]


def _check_shape(rows: Rows) -> Rows:
    if len({len(row) for row in rows}) != 1 or not any(map(any, rows)):
        raise ValueError("expected rows of one length with at least one 1, as in [[1, 1], [0, 1]]")
    return rows


Shape = Annotated[Rows, AfterValidator(_check_shape)]


def _usual_shapes(variant: str, width: int) -> tuple[Array, Array]:
    square = np.ones((width, width), bool)
    if variant == "hardened":
        return np.triu(square), np.tril(square)
    return square, np.ones((1, 1), bool)


def _metrics(distance: Array) -> harness.Metrics:
    return {"fitness": 1 / (1 + distance), "distance": distance}


class VisualDiscrimination(harness.Task):
    """Point at the middle of a target shape in an image that also has a distractor.

    The answer is the output node with the largest summed input, the first one on a tie.
    """

    class Params(harness.Params):
        variant: Literal["original", "hardened"] = Field(
            "original",
            description="`original` has a square and one cell; `hardened` has two triangles.",
        )
        size: int = Field(
            11, ge=3, le=66, description="The field's side in cells. Shapes are `size // 3` wide."
        )
        target: Shape | None = Field(
            None, description="Rows of 0 and 1 that replace the variant's target."
        )
        distractor: Shape | None = Field(
            None, description="Rows of 0 and 1 that replace the variant's distractor."
        )
        trials: int = Field(
            75, ge=1, le=10_000, description="Fresh images for each network in evolution."
        )

    score = harness.Score("distance", minimize=True)

    def __init__(self, params: Params, rng: np.random.Generator) -> None:
        self.params = params
        size = params.size
        shapes = []
        for key, usual in zip(
            ("target", "distractor"), _usual_shapes(params.variant, size // 3), strict=True
        ):
            shape = np.array(getattr(params, key) or usual, bool)
            if max(shape.shape) > size:
                raise harness.BadInput(
                    f"{key}: a shape of {shape.shape[0]}×{shape.shape[1]} does not fit a field of "
                    f"{size}×{size}; make it smaller or raise size"
                )
            shapes.append(shape)
        self.scene = Scene(size, *shapes)
        if not self.scene.clear.any():
            raise harness.BadInput(
                f"size: a field of {size}×{size} has no room for the distractor beside the target; "
                "raise size or make a shape smaller"
            )
        nodes = harness.grid(size, size)
        block = harness.Block("main", nodes, nodes, source_layer="image", target_layer="answer")
        self.substrate = harness.Substrate([block], deltas=True)

    @cached_property
    def reference_lines(self) -> Mapping[str, float]:  # type: ignore[override]
        guesses = {"centre": np.full(2, (self.params.size - 1) / 2)}
        if self.params.variant == "hardened":
            guesses["centre-of-mass"] = self.scene.centres_of_mass()
        return {name: self.scene.distance_of_guess(guess) for name, guess in guesses.items()}

    def evaluate(self, weights: Array, rng: np.random.Generator) -> harness.Metrics:
        trials = self.scene.sample(len(weights), self.params.trials, rng)
        _, distances = answer(weights, self.scene, trials)
        return _metrics(distances.mean(axis=1))

    def test(self, weights: Array, rng: np.random.Generator) -> harness.Metrics:
        trials, chances = self.scene.test_set
        means = [(answer(row[None], self.scene, trials)[1] * chances).sum() for row in weights]
        return _metrics(np.array(means))

    def draw(self, weights: Array, folder: Path) -> None:
        from .picture import draw_trials

        draw_trials(weights, self.scene, folder / "activations.png")
