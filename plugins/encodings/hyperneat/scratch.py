"""Memory that a run uses again in each generation."""

import math
from typing import Any

import harness
from harness import Array


class Scratch:
    """Named arrays that grow at need and stay out of checkpoints."""

    def __init__(self) -> None:
        self._arrays: dict[str, Array] = {}
        self.batch: Array | None = None
        """The present generation's networks, once they have been developed."""

    def get(self, name: str, dtype: Any, *shape: int) -> Array:
        """An array of any content. It is valid until this name is asked for again."""
        size = math.prod(shape)
        if name not in self._arrays:
            self._arrays[name] = harness.aligned(size, dtype)
        elif len(self._arrays[name]) < size:
            self._arrays[name] = harness.aligned(size + size // 4, dtype)
        return self._arrays[name][:size].reshape(shape)

    def __reduce__(self) -> tuple[Any, ...]:
        return Scratch, ()
