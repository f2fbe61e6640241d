"""What the budget buys with no learning at all."""

from pathlib import Path
from typing import Any

import numpy as np

import harness


def _genome(weights: harness.Array) -> harness.Genome:
    return {"format": 1, "weights": weights.tolist()}


class RandomSearch(harness.Encoding):
    """Draws every weight of every network uniformly from the substrate's range."""

    def __init__(self, params: Any, setup: harness.Setup) -> None:
        self.setup = setup
        self.best: harness.Array | None = None
        self.best_fitness = -np.inf

    def ask(self) -> harness.Array:
        substrate = self.setup.substrate
        self.batch = self.setup.rng.random((self.setup.population, substrate.size), np.float32)
        self.batch -= 0.5
        self.batch *= 2 * substrate.max_weight
        return self.batch

    def tell(self, fitness: harness.Array) -> None:
        if fitness.max() > self.best_fitness:
            self.best, self.best_fitness = self.batch[fitness.argmax()].copy(), fitness.max()
        del self.batch

    def describe(self, index: int) -> dict[str, float]:
        return {"parameters": self.setup.substrate.size}

    def export(self, index: int) -> harness.Genome:
        return _genome(self.batch[index])

    def recommend(self) -> harness.Array | None:
        """The best of the whole run. Under noise, the champion is only the latest batch's best."""
        return self.best

    def export_recommended(self) -> harness.Genome | None:
        return None if self.best is None else _genome(self.best)

    @classmethod
    def develop(
        cls, params: Any, genome: harness.Genome, substrate: harness.Substrate
    ) -> harness.Array:
        if genome.get("format") != 1 or "weights" not in genome:
            raise harness.BadInput("expected a random-search genome: format 1, with weights")
        weights = np.array(genome["weights"], np.float32)
        if len(weights) != substrate.size:
            raise harness.Unsupported(
                f"this genome has {len(weights)} weights, and the substrate needs {substrate.size}"
            )
        return weights

    @classmethod
    def draw(cls, genome: harness.Genome, folder: Path) -> None:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(5, 3), layout="constrained")
        axes = figure.subplots()
        axes.hist(genome["weights"], bins=24)
        axes.set(xlabel="weight", ylabel="connections")
        figure.savefig(folder / "genome.png", dpi=100)


@harness.hookimpl
def harness_encodings() -> dict[str, type[harness.Encoding]]:
    return {"random-search": RandomSearch}
