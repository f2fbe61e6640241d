"""Such, Madhavan, Conti, Lehman, Stanley and Clune (2017), Deep neuroevolution: genetic algorithms
are a competitive alternative for training deep neural networks for reinforcement learning."""

import numpy as np
import pydantic

import harness

from .normals import draw_seeds, fill_normal
from .sampling import Buffer, first_step, last_share, spent


class Ga(harness.Optimizer):
    """A genetic algorithm with truncation selection, Gaussian mutation and one elite."""

    class Params(harness.Params):
        sigma: float = first_step(0.3)
        decay: float = last_share(0.1)
        parents: float = pydantic.Field(
            0.1, gt=0, le=1, description="The share of each batch that has children."
        )

    def __init__(self, params: Params, start: harness.Array, setup: harness.Setup) -> None:
        self.params, self.setup, self.evaluations = params, setup, 0
        self.buffer = Buffer()
        self.parents = np.array([start], np.float32)
        """Best first."""

    def ask(self) -> harness.Array:
        rng, children = self.setup.rng, max(1, self.setup.population - 1)
        sigma = self.params.sigma * self.params.decay ** spent(self.evaluations, self.setup)
        chosen = rng.integers(len(self.parents), size=children)
        self.batch = self.buffer.lend((children + 1, self.parents.shape[1]))
        _mutate(self.parents, chosen, np.float32(sigma), draw_seeds(rng, children), self.batch)
        # The elite comes last and so loses ties, which lets the search cross a plateau.
        self.batch[-1] = self.parents[0]
        return harness.as_float32(self.batch)

    def tell(self, fitness: harness.Array) -> None:
        count = max(1, round(self.params.parents * len(fitness)))
        self.parents = self.batch[np.argsort(-fitness, kind="stable")[:count]]
        del self.batch  # it would make up nearly all of a checkpoint
        self.evaluations += len(fitness)


@harness.kernel
def _mutate(
    parents: harness.Array,
    chosen: harness.Array,
    sigma: np.float32,
    seeds: harness.Array,
    out: harness.Array,
) -> None:
    for k in range(len(seeds)):
        parent, z = parents[chosen[k]], out[k]
        fill_normal(seeds[k], z)
        for i in range(len(z)):
            z[i] = parent[i] + sigma * z[i]


@harness.hookimpl
def harness_optimizers() -> dict[str, type[harness.Optimizer]]:
    return {"ga": Ga}
