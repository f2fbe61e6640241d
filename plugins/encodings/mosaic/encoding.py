"""Selection, which sees only how the networks of one batch rank."""

from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

import harness
from harness import Array

from . import patches, tuning
from .breeding import breed, room_for_child
from .canvas import NO_PARENT, Canvas
from .patches import EMPTY, UNBOUNDED

_SMALLEST_BATCH = 8


class Mosaic(harness.Encoding):
    """A growing sum of patches, each a constant or a wave within an evolved region.

    A batch is the present answer, then the parents again, then their children. The last slot of
    each genome is kept for a ripple: a disturbance that tests a solved task's margin.
    """

    class Params(harness.Params):
        max_patches: int = Field(128, ge=1, le=500, description="The most patches in a genome.")
        batch: int = Field(
            100,
            ge=_SMALLEST_BATCH,
            le=10_000,
            description="Networks that are ranked together, unless the population is smaller.",
        )
        survival: float = Field(
            0.1, gt=0, le=0.5, description="The share of a batch that become parents; at least 2."
        )
        parsimony: float = Field(
            0.05,
            ge=0,
            le=1,
            description="The share of a batch by which each patch sets a genome's rank back.",
        )
        guessing: float = Field(
            0.1,
            ge=0,
            le=1,
            description="The share of the budget that first goes on random genomes, "
            f"up to {tuning.MOST_GUESSES} of them.",
        )
        ripples: bool = Field(
            True,
            description="Once a noisy task is solved, select for tolerance of disturbed weights.",
        )

    search_space: ClassVar = {
        "survival": {"from": 0.03, "to": 0.5, "log": True},
        "parsimony": {"from": 0.005, "to": 0.3, "log": True},
        "guessing": {"from": 0.01, "to": 0.5, "log": True},
    }

    def __init__(self, params: Params, setup: harness.Setup) -> None:
        self.params, self.substrate, self.rng = params, setup.substrate, setup.rng
        self.batch = min(params.batch, max(setup.population, _SMALLEST_BATCH))
        self.survivors = max(2, int(params.survival * self.batch))
        share = params.guessing * setup.population * setup.generations
        self.guesses = min(share, tuning.MOST_GUESSES)
        self.space = self.canvas.space
        self.pool = patches.blank_pool(1, self.space.middles.shape[1])
        self.parents = self.genomes = np.full((1, params.max_patches + 1), EMPTY, np.int32)
        self.ages = np.zeros(1, int)
        self.origins = np.full(1, NO_PARENT)
        self.noisy, self.ripple = not setup.deterministic, 0.0

    @cached_property
    def canvas(self) -> Canvas:
        return Canvas(self.substrate)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "canvas"}

    @property
    def _eldest(self) -> int:
        """The parent that has survived the most evaluations, so not by luck."""
        return int(self.ages.argmax())

    def ask(self) -> Array:
        free, elders = len(self.pool.patches), 1 + len(self.parents)
        self.pool = patches.extend(self.pool, self.batch * (room_for_child(self.space) + 1))
        self.genomes = np.full((self.batch, self.parents.shape[1]), EMPTY, np.int32)
        self.origins = origins = np.arange(-1, self.batch - 1)
        origins[0] = self._eldest
        self.genomes[:elders, :-1] = self.parents[origins[:elders], :-1]
        young = self.genomes[elders:], origins[elders:]
        breed(self.rng, self.parents, self.pool, free, self.space, self.guesses > 0, *young)
        if self.ripple:
            self._add_ripples(self.genomes[1:])
        return self.canvas.paint(self.pool, self.genomes, origins, self.parents)

    def _add_ripples(self, genomes: Array) -> None:
        """Give each genome a fine wave of its own, across the whole of a random block."""
        count = len(genomes)
        genomes[:, -1] = np.arange(-count, 0) + len(self.pool.patches)
        ripples, axes = self.pool.patches[-count:], self.pool.axes[-count:]
        ripples["block"] = self.rng.integers(len(self.space.reaches), size=count)
        ripples["amplitude"], ripples["phase"] = self.ripple, self.rng.random(count)
        reaches = self.space.reaches[ripples["block"]]
        periods = self.rng.normal(0, tuning.RIPPLE_PERIODS_PER_REACH_SD, reaches.shape)
        axes["radius"], axes["frequency"] = UNBOUNDED, periods / np.where(reaches, reaches, np.inf)

    def tell(self, fitness: Array) -> None:
        tied_for_first = int((fitness == fitness.max()).sum())
        if self.noisy and self.params.ripples:
            self._adapt_ripple(solved=tied_for_first > 1 + self.survivors // 2)
        # Flat fitness gives no lead to follow, so the next batch guesses again.
        self.guesses = max(self.guesses - self.batch, tied_for_first == self.batch)

        chosen = 1 + self._select(self.genomes[1:], fitness[1:])
        ages = np.zeros(self.batch, int)
        ages[1 : 1 + len(self.ages)] = self.ages + 1
        self.ages = ages[chosen]
        self.canvas.keep(self.pool, self.genomes[chosen], self.origins[chosen], self.parents)
        self.pool, self.parents = patches.compact(self.pool, self.genomes[chosen])
        self.genomes = self.parents

    def _adapt_ripple(self, solved: bool) -> None:
        faintest, growth = tuning.FAINTEST_RIPPLE, tuning.RIPPLE_GROWTH
        if solved:
            self.ripple = min(max(self.ripple, faintest) * growth, 1.0)
        else:
            self.ripple = self.ripple / growth if self.ripple > faintest else 0.0

    def _select(self, genomes: Array, fitness: Array) -> Array:
        """The best, and those that rank best for their size. Ties go to the small, then the new."""
        sizes, places = np.count_nonzero(genomes[:, :-1], axis=1), np.arange(len(genomes))
        order = np.lexsort((-places, sizes, -fitness))
        costs = places + self.params.parsimony * self.batch * sizes[order]
        costs[0], costs[np.isneginf(fitness[order])] = -1, np.inf
        return np.take(order, np.sort(costs.argsort(kind="stable")[: self.survivors]))

    def describe(self, index: int) -> dict[str, float]:
        genome = self.genomes[index]
        return {
            "parameters": patches.count_parameters(self.pool, genome),
            "patches": int(np.count_nonzero(genome)),
        }

    def export(self, index: int) -> harness.Genome:
        return self._to_json(self.genomes[index])

    def _to_json(self, genome: Array) -> harness.Genome:
        names = {"feature_names": self.substrate.feature_names}
        return patches.to_json(self.pool, genome, self.space) | names

    def recommend(self) -> Array | None:
        """Under noise, the eldest parent without its ripple. Otherwise the champion stands."""
        genome = self.export_recommended()
        return None if genome is None else self.develop(self.params, genome, self.substrate)

    def export_recommended(self) -> harness.Genome | None:
        if not self.noisy or len(self.parents) < self.survivors:  # or nothing was selected yet
            return None
        return self._to_json(self.parents[self._eldest, :-1])

    @classmethod
    def develop(cls, params: Any, genome: harness.Genome, substrate: harness.Substrate) -> Array:
        pool, canvas = patches.from_json(genome), Canvas(substrate)
        evolved, given = (genome["blocks"], pool.axes.shape[1]), canvas.space.middles.shape
        if evolved != given:
            raise harness.Unsupported(
                f"this genome is for {evolved[0]} blocks with {evolved[1]} axes, "
                f"and the substrate has {given[0]} with {given[1]}"
            )
        whole = np.arange(len(pool.patches), dtype=np.int32)[None]
        return canvas.paint(pool, whole, np.full(1, NO_PARENT), whole[:0]).ravel()

    @classmethod
    def draw(cls, genome: harness.Genome, folder: Path) -> None:
        from .picture import draw_patches

        draw_patches(genome, folder / "genome.png")
