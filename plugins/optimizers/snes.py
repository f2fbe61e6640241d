"""Schaul, Glasmachers and Schmidhuber (2011), High dimensions and heavy tails for natural
evolution strategies."""

import math

import numpy as np

import harness

from .normals import draw_seeds, fill_normal
from .sampling import Distribution, by_rank, first_step

# As multiples of the first step size. They keep a long run clear of float32's limits.
_NARROWEST, _WIDEST = 1e-12, 1e6


class Snes(Distribution):
    """The separable natural evolution strategy: it adapts a step size for each gene."""

    class Params(harness.Params):
        sigma: float | None = first_step(
            None, "The first step size; by default 10 / √genes, and at most 1."
        )

    def __init__(self, params: Params, start: harness.Array, setup: harness.Setup) -> None:
        super().__init__(params, start, setup)
        # On long vectors step sizes adapt slowly, and wide ones bury the mean's progress in noise.
        self.first = params.sigma or min(1, 10 / math.sqrt(len(start)))
        self.sigma = np.full(len(start), self.first, np.float32)
        self.sigma_rate = (3 + math.log(len(start))) / (5 * math.sqrt(len(start)))

    def ask(self) -> harness.Array:
        batch, self.samples = self.new_batch(max(2, self.room))
        _sample(self.mean, self.sigma, draw_seeds(self.setup.rng, len(self.samples)), self.samples)
        return batch

    def tell(self, fitness: harness.Array) -> None:
        utilities = harness.as_float32(by_rank(fitness[-len(self.samples) :], _utility))
        for_mean, for_sigma = _gradients(self.mean, self.sigma, utilities, self.samples)
        del self.samples  # they would make up nearly all of a checkpoint
        self.mean += self.sigma * for_mean
        self.sigma *= np.exp(self.sigma_rate / 2 * for_sigma)
        self.sigma.clip(_NARROWEST * self.first, _WIDEST * self.first, out=self.sigma)


def _utility(ranks: harness.Array) -> harness.Array:
    shares = np.maximum(0, math.log(len(ranks) / 2 + 1) - np.log(ranks))
    return np.asarray(shares / shares.sum() - 1 / len(ranks))


@harness.kernel
def _sample(
    mean: harness.Array, sigma: harness.Array, seeds: harness.Array, out: harness.Array
) -> None:
    for k in range(len(seeds)):
        z = out[k]
        fill_normal(seeds[k], z)
        for i in range(len(z)):
            z[i] = mean[i] + sigma[i] * z[i]


@harness.kernel
def _gradients(
    mean: harness.Array, sigma: harness.Array, utilities: harness.Array, samples: harness.Array
) -> tuple[harness.Array, harness.Array]:
    for_mean, for_sigma = np.zeros_like(mean), np.zeros_like(mean)
    for k in range(len(samples)):
        utility, sample = utilities[k], samples[k]
        for i in range(len(mean)):
            z = (sample[i] - mean[i]) / sigma[i]
            for_mean[i] += utility * z
            for_sigma[i] += utility * (z * z - np.float32(1))
    return for_mean, for_sigma


@harness.hookimpl
def harness_optimizers() -> dict[str, type[harness.Optimizer]]:
    return {"snes": Snes}
