"""The contract of a task."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Any, ClassVar, TypeAlias

import numpy as np

from . import params as _params
from .arrays import Array
from .substrate import Substrate

Metrics: TypeAlias = Mapping[str, Array]
"""For each metric, by name, a value for each network of a batch."""


@dataclass(frozen=True)
class Score:
    """The metric by which methods are compared on a task."""

    name: str
    minimize: bool = False


class Task(ABC):
    """Scores networks. It is rebuilt from its parameters and seed, so it must keep no state."""

    Params: ClassVar[type[_params.Params]] = _params.Params
    """Declare a nested class of this name for the parameters that a suite may set."""

    substrate: Substrate
    """Required: the nodes and connections of its networks."""
    score: Score
    """Required: the metric by which methods are compared."""

    deterministic: bool = False
    """A network's result depends on nothing else, not even on the rest of its batch."""

    memoize: bool = True
    """If deterministic, skip networks just seen. Turn off where scoring costs less than hashing."""

    preview_cost: int = 0
    """About how many evaluations a `preview` costs. The higher, the less often it is called."""

    target: Array | None = None
    """The ideal network as a flat vector, for reference methods."""

    reference_lines: Mapping[str, float] = MappingProxyType({})
    """Named levels of the score, for figures and claims."""

    remark: str = ""
    """A line that the command prints before any work, such as the shape of a file that was read."""

    def __init__(self, params: Any, rng: np.random.Generator) -> None:  # noqa: B027
        """Draw the instance from `rng`, and raise `BadInput` on bad input. Keep it quick."""

    @abstractmethod
    def evaluate(self, weights: Array, rng: np.random.Generator) -> Metrics:
        """`fitness`, the score and any other metrics, each `(n,)`.

        `weights` is read-only float32 or float64 of shape `(n, substrate.size)`, and finite.
        """

    def test(self, weights: Array, rng: np.random.Generator) -> Metrics:
        """The unbiased measurement of champions: as `evaluate`, on a stream of its own."""
        return self.evaluate(weights, rng)

    def preview(self, weights: Array, rng: np.random.Generator) -> Metrics:
        """A cheaper `test` with the same metrics, for the curves. The final answer gets `test`."""
        return self.test(weights, rng)

    def draw(self, weights: Array, folder: Path) -> None:  # noqa: B027
        """Write pictures (PNG or GIF) of one network, `(substrate.size,)`, at work."""
