"""What `snes`, `open-es` and `ga` share."""

import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
import pydantic

import harness


def first_step(default: float | None, meaning: str = "The first step size.") -> Any:
    return pydantic.Field(default, ge=1e-6, le=1e6, description=meaning)


def last_share(default: float) -> Any:
    meaning = "The last step size as a share of the first. It falls geometrically over the budget."
    return pydantic.Field(default, ge=1e-6, le=1, description=meaning)


def by_rank(fitness: harness.Array, utility: Callable[[harness.Array], harness.Array]) -> Any:
    """Each row's `utility(rank)`, the best being rank 1. Equals share theirs evenly."""
    _, group, sizes = np.unique(-fitness, return_inverse=True, return_counts=True)
    utilities = utility(np.arange(1, len(fitness) + 1))
    return (np.add.reduceat(utilities, sizes.cumsum() - sizes) / sizes)[group]


def spent(evaluations: int, setup: harness.Setup) -> float:
    """The share of the budget that these make up."""
    return min(1, evaluations / (setup.population * setup.generations))


class Buffer:
    """Float32 memory that is used again once nobody holds the last array, and is never pickled.

    On long vectors, touching fresh pages can cost more than sampling does.
    """

    def __init__(self) -> None:
        self._memory: memoryview | None = None
        self._lent: Callable[[], object] = lambda: None

    def lend(self, shape: tuple[int, int]) -> harness.Array:
        if self._memory is None or self._memory.shape != shape or self._lent() is not None:
            self._memory = harness.aligned(shape).data
        # Every view of an array that is made from a memoryview keeps that array alive.
        array = np.asarray(self._memory)
        self._lent = weakref.ref(array)
        return array

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Buffer, ()


class Distribution(harness.Optimizer):
    """Samples around a mean, which is usually better than any sample.

    Without noise the mean is the first row of each batch, so that it can be the champion. Under
    noise it is recommended instead.
    """

    def __init__(self, params: Any, start: harness.Array, setup: harness.Setup) -> None:
        self.params, self.setup, self.buffer = params, setup, Buffer()
        self.mean = np.array(start, np.float32)
        self.room = setup.population - setup.deterministic
        """How many samples fit in a batch."""

    def new_batch(self, samples: int) -> tuple[harness.Array, harness.Array]:
        """A batch, and its last rows, which are left for the samples."""
        batch = self.buffer.lend((self.setup.deterministic + samples, len(self.mean)))
        batch[:-samples] = self.mean
        return harness.as_float32(batch), batch[-samples:]

    def recommend(self) -> harness.Array | None:
        return None if self.setup.deterministic else self.mean.copy()
