"""Salimans, Ho, Chen, Sidor and Sutskever (2017), Evolution strategies as a scalable alternative
to reinforcement learning."""

from typing import Any

import numpy as np
import pydantic

import harness

from .normals import draw_seeds, fill_normal
from .sampling import Distribution, by_rank, first_step, last_share, spent

# Adam's constants, from Kingma and Ba (2015).
_BETA_1, _BETA_2, _EPSILON = 0.9, 0.999, 1e-8


class OpenEs(Distribution):
    """OpenAI's evolution strategy: Adam climbs a gradient estimated from mirrored samples."""

    class Params(harness.Params):
        sigma: float = first_step(0.3)
        decay: float = last_share(0.1)
        learning_rate: float = pydantic.Field(
            0.2, gt=0, le=100, description="Adam's rate, as a multiple of the present step size."
        )

    def __init__(self, params: Params, start: harness.Array, setup: harness.Setup) -> None:
        super().__init__(params, start, setup)
        self.momentum, self.power = np.zeros_like(self.mean), np.zeros_like(self.mean)
        self.steps = self.evaluations = 0

    @property
    def sigma(self) -> float:
        return float(self.params.sigma * self.params.decay ** spent(self.evaluations, self.setup))

    def ask(self) -> harness.Array:
        pairs = max(1, self.room // 2)
        batch, self.samples = self.new_batch(2 * pairs)
        _sample(self.mean, np.float32(self.sigma), draw_seeds(self.setup.rng, pairs), self.samples)
        return batch

    def tell(self, fitness: harness.Array) -> None:
        centred = by_rank(fitness[-len(self.samples) :], _centred)
        gains = harness.as_float32((centred[0::2] - centred[1::2]) / (len(centred) * self.sigma**2))
        gradient = _weighted_steps(self.mean, gains, self.samples)
        del self.samples  # they would make up nearly all of a checkpoint
        self.mean += self.params.learning_rate * self.sigma * self._adam(gradient)
        self.evaluations += len(fitness)

    def _adam(self, gradient: harness.Array) -> Any:
        self.steps += 1
        self.momentum += (1 - _BETA_1) * (gradient - self.momentum)
        self.power += (1 - _BETA_2) * (gradient**2 - self.power)
        momentum = self.momentum / (1 - _BETA_1**self.steps)
        return momentum / (np.sqrt(self.power / (1 - _BETA_2**self.steps)) + _EPSILON)


def _centred(ranks: harness.Array) -> harness.Array:
    return np.asarray(0.5 - (ranks - 1) / (len(ranks) - 1))


@harness.kernel
def _sample(
    mean: harness.Array, sigma: np.float32, seeds: harness.Array, out: harness.Array
) -> None:
    for k in range(len(seeds)):
        z, mirror = out[2 * k], out[2 * k + 1]
        fill_normal(seeds[k], z)
        for i in range(len(z)):
            z[i], mirror[i] = mean[i] + sigma * z[i], mean[i] - sigma * z[i]


@harness.kernel
def _weighted_steps(
    mean: harness.Array, gains: harness.Array, samples: harness.Array
) -> harness.Array:
    total = np.zeros_like(mean)
    for k in range(len(gains)):
        gain, sample = gains[k], samples[2 * k]
        for i in range(len(mean)):
            total[i] += gain * (sample[i] - mean[i])
    return total


@harness.hookimpl
def harness_optimizers() -> dict[str, type[harness.Optimizer]]:
    return {"open-es": OpenEs}
