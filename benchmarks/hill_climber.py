"""A third party's plugin in plain NumPy."""

import numpy as np

import harness


class HillClimber(harness.Encoding):
    """Perturbs the best network found so far."""

    def __init__(self, params: harness.Params, setup: harness.Setup) -> None:
        self.rng = setup.rng
        self.batch: harness.Array = np.zeros((setup.population, setup.substrate.size))
        self.best = self.batch[0]

    def ask(self) -> harness.Array:
        self.batch = self.best + self.rng.normal(0, 0.1, self.batch.shape)
        self.batch[0] = self.best
        return self.batch

    def tell(self, fitness: harness.Array) -> None:
        self.best = self.batch[fitness.argmax()]

    def describe(self, index: int) -> dict[str, float]:
        return {"parameters": len(self.best)}


@harness.hookimpl
def harness_encodings() -> dict[str, type[harness.Encoding]]:
    return {"hill-climber": HillClimber}
