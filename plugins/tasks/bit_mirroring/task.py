"""Clune, Stanley, Pennock and Ofria (2011), On the performance of indirect encoding across the
continuum of regularity."""

from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Literal

import numpy as np
from pydantic import Field

import harness
from harness import Array, Layer, Metrics

IMAGES, PREVIEW_IMAGES, TEST_IMAGES = 10, 100, 1000
CHANCE = 0.5
# Clune's fitness grows by a factor of 1.1 with each of the 490 bits of ten 7 × 7 images. Counting
# that many at every size keeps the pressure the same, and the number finite.
_FACTOR, _BITS = 1.1, 490

# What each makes of an image.
MAPPINGS: Mapping[str, Callable[[Array, np.random.Generator], Array]] = {
    "identity": lambda image, rng: image,
    "mirror": lambda image, rng: image[:, ::-1],
    "shift": lambda image, rng: np.roll(image, 1, axis=1),
    "rotate": lambda image, rng: np.rot90(image, -1),
    "rows": lambda image, rng: rng.permuted(image, axis=1),
}


class BitMirroring(harness.Task):
    """Each output of a square sheet must repeat one input of another.

    An output is 1 if its summed input is above 0. The score `error` is the share of wrong bits.
    """

    class Params(harness.Params):
        size: int = Field(7, ge=2, le=63, description="A sheet's side. There are size⁴ weights.")
        mapping: Literal["identity", "mirror", "shift", "rotate", "rows"] = Field(
            "identity",
            description="The image as it is, with its columns reversed, moved a column to the "
            "right, turned a quarter clockwise, or with each row in a random order.",
        )
        regularity: float = Field(
            1.0,
            ge=0,
            le=1,
            description="The share of the inputs that follow the mapping. The rest swap their "
            "outputs at random.",
        )

    score = harness.Score("error", minimize=True)
    reference_lines = MappingProxyType({"chance": CHANCE, "perfect": 0.0})
    preview_cost = PREVIEW_IMAGES // IMAGES

    def __init__(self, params: Params, rng: np.random.Generator) -> None:
        self.size, cells = params.size, params.size**2
        sheet = harness.grid(self.size, self.size)
        layers = [Layer("inputs", sheet), Layer("outputs", sheet, "step")]
        self.network = harness.Network(layers, deltas=True)
        self.substrate = self.network.substrate

        numbered = np.arange(cells).reshape(self.size, self.size)
        self.partners = MAPPINGS[params.mapping](numbered, rng).flatten()
        """For each output, the input that it must repeat."""
        irregular = rng.permutation(cells)[: round((1 - params.regularity) * cells)]
        self.partners[irregular] = rng.permutation(self.partners[irregular])

    @cached_property
    def target(self) -> Array:  # type: ignore[override]
        links = np.arange(self.size**2)[:, None] == self.partners
        return harness.as_float32(np.float32(self.substrate.max_weight) * links.ravel())

    def images(self, count: int, rng: np.random.Generator) -> Array:
        return rng.integers(2, size=(count, self.size**2), dtype=np.uint8)

    def _measure(self, weights: Array, count: int, rng: np.random.Generator) -> Metrics:
        images = self.images(count, rng)
        wrong = self.network.forward(weights, images) != images[:, self.partners]
        error = wrong.mean(axis=(1, 2))
        return {"fitness": _FACTOR ** (_BITS * (CHANCE - error)), "error": error}

    def evaluate(self, weights: Array, rng: np.random.Generator) -> Metrics:
        return self._measure(weights, IMAGES, rng)

    def preview(self, weights: Array, rng: np.random.Generator) -> Metrics:
        return self._measure(weights, PREVIEW_IMAGES, rng)

    def test(self, weights: Array, rng: np.random.Generator) -> Metrics:
        return self._measure(weights, TEST_IMAGES, rng)

    def draw(self, weights: Array, folder: Path) -> None:
        from .picture import draw_mirroring

        images = self.images(TEST_IMAGES, np.random.default_rng(0))
        answers = self.network.forward(weights[None], images)[0]
        matrix = self.substrate.split(weights)["outputs"]
        draw_mirroring(matrix, self.partners, images, answers, folder / "mirroring.png")
