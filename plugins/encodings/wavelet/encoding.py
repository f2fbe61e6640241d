"""The evolutionary loop, on DEAP."""

from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

import harness
from harness import Array, Genome

from . import variation
from .development import Developer
from .params import WaveletParams
from .population import Population, count_values


class _Entrant:
    """What DEAP selects among: far cheaper to compare than an individual with its `Fitness`."""

    __slots__ = ("fitness", "index")

    def __init__(self, index: int) -> None:
        self.index, self.fitness = index, 0.0


class Wavelet(harness.Encoding):
    """Each block's weights are a sum of Gabor wavelets, evolved by tournaments and mutation.

    With x the features followed by 1, u = a·x and v = b·x, a wavelet adds
    alpha * exp(-(u² + v²) / (2 sigma²)) * cos(2 pi u + pi / 2).
    """

    Params = WaveletParams

    search_space: ClassVar = {
        "preset": ["printed", "coded"],
        "add_wavelet": {"from": 0.01, "to": 0.5, "log": True},
        "perturb": {"from": 0.05, "to": 1, "log": True},
        "step": {"from": 0.01, "to": 1, "log": True},
        "tournament": [2, 3, 5, 8],
    }

    def __init__(self, params: WaveletParams, setup: harness.Setup) -> None:
        self.params, self.substrate, self.rng = params, setup.substrate, setup.rng
        self.random = harness.OwnRandom(self.rng)
        counts = np.ones((setup.population, len(self.substrate.blocks)), np.int64)
        wavelets = variation.new_wavelets(counts.size, self.substrate.n_features, params, self.rng)
        self.population = Population.of(wavelets, counts)

    @cached_property
    def _toolbox(self) -> Any:
        from deap import base, tools

        toolbox = base.Toolbox()
        toolbox.register("select", tools.selTournament, tournsize=self.params.tournament)
        toolbox.register("clone", variation.clone)
        toolbox.register(
            "mutate",
            variation.mutate,
            n_features=self.substrate.n_features,
            params=self.params,
            rng=self.rng,
        )
        return toolbox

    @cached_property
    def _entrants(self) -> list[_Entrant]:
        return [_Entrant(index) for index in range(len(self.population.counts))]

    @cached_property
    def _developer(self) -> Developer:
        return Developer(self.params, self.substrate)

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return state | {"population": self.population.compacted()}

    def ask(self) -> Array:
        return self._developer.develop(self.population)

    def tell(self, fitness: Array) -> None:
        for entrant, value in zip(self._entrants, fitness.tolist(), strict=True):
            entrant.fitness = value
        with self.random:
            winners = self._toolbox.select(self._entrants, len(fitness) - 1)
        parents = np.array([int(fitness.argmax())] + [winner.index for winner in winners])
        # Side by side, siblings find their shared wavelets in the processor's cache.
        parents[1:].sort()
        self.population = self._toolbox.clone(self.population, parents)
        self._toolbox.mutate(self.population)

    def describe(self, index: int) -> dict[str, float]:
        wavelets = int(self.population.counts[index].sum())
        return {
            "wavelets": wavelets,
            "parameters": wavelets * count_values(self.substrate.n_features),
        }

    def export(self, index: int) -> Genome:
        return self.population.export(index) | {"feature_names": self.substrate.feature_names}

    @classmethod
    def develop(cls, params: WaveletParams, genome: Genome, substrate: harness.Substrate) -> Array:
        population = Population.load(genome, substrate.n_features)
        if len(genome["blocks"]) != len(substrate.blocks):
            raise harness.Unsupported(
                f"the genome has {len(genome['blocks'])} blocks and the substrate "
                f"{len(substrate.blocks)}"
            )
        weights: Array = Developer(params, substrate).develop(population)[0]
        return weights

    @classmethod
    def draw(cls, genome: Genome, folder: Path) -> None:
        from .picture import draw_genome

        draw_genome(genome, folder / "genome.png")
