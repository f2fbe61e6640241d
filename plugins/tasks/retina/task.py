"""Kashtan and Alon (2005), Spontaneous evolution of modularity and network motifs, with an output
for each patch and any number of patches."""

from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

import harness
from harness import Array, Metrics

from . import network, patches

CASES, TEST_CASES = 256, 4096


class Cases(NamedTuple):
    """A row for each case."""

    pixels: Array
    is_object: Array


class Retina(harness.Task):
    """Say for each 2 × 2 patch of pixels whether it shows an object.

    The patches are independent, so a good network is modular. The score `accuracy` is the share of
    right answers, and `within_module` the share of absolute weight that stays within a module.
    """

    class Params(harness.Params):
        modules: int = Field(
            2, ge=2, le=200, description="The number of patches, alternately left and right ones."
        )
        objects: Literal["kashtan-alon", "leo", "random"] = Field(
            "kashtan-alon", description="Which 8 of the 16 patterns are objects, on each side."
        )
        hidden: Literal["layers", "lattice"] = Field(
            "layers",
            description="Two layers of 4 and 2 nodes for each module, or ES-HyperNEAT's 84 nodes.",
        )

    score = harness.Score("accuracy")
    deterministic = True
    reference_lines = MappingProxyType({"chance": 0.5, "perfect": 1.0})

    def __init__(self, params: Params, rng: np.random.Generator) -> None:
        self.modules = params.modules
        self.objects = patches.objects(params.objects, rng)
        self._case_seed = int(rng.integers(2**63))
        build = network.on_lattice if params.hidden == "lattice" else network.layered
        self.network = build(self.modules)
        self.substrate = self.network.substrate
        self.preview_cost = 1 if self.modules == 2 else TEST_CASES // CASES

    def _draw_patches(self, count: int) -> Array:
        if self.modules == 2:
            return patches.all_pairs()
        return patches.balanced(
            count, self.modules, np.random.default_rng([self._case_seed, count])
        )

    def _show(self, values: Array) -> Cases:
        return Cases(patches.pixels(values), self.objects[np.arange(self.modules) % 2, values])

    @cached_property
    def cases(self) -> Cases:
        return self._show(self._draw_patches(CASES))

    @cached_property
    def test_cases(self) -> Cases:
        """Cases that evolution never sees, unless it sees all that there are."""
        unseen = patches.without(self._draw_patches(TEST_CASES), self._draw_patches(CASES))
        return self._show(unseen) if len(unseen) else self.cases

    @cached_property
    def _links(self) -> Array:
        return network.links(self.substrate, self.modules)

    def _within_module(self, weights: Array) -> Array:
        joining, staying = np.vecdot(np.abs(weights), self._links[:, None])
        return np.asarray(staying / np.where(joining > 0, joining, 1))

    def _measure(self, weights: Array, cases: Cases) -> Metrics:
        outputs = self.network.forward(weights, cases.pixels)
        accuracy = ((outputs >= 0) == cases.is_object).mean(axis=(1, 2))
        return {
            "fitness": accuracy,
            "accuracy": accuracy,
            "within_module": self._within_module(weights),
        }

    def evaluate(self, weights: Array, rng: np.random.Generator) -> Metrics:
        return self._measure(weights, self.cases)

    def test(self, weights: Array, rng: np.random.Generator) -> Metrics:
        return self._measure(weights, self.test_cases)

    def draw(self, weights: Array, folder: Path) -> None:
        from .picture import draw_retina

        draw_retina(self, weights, folder / "retina.png")
