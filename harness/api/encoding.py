"""The contract of an encoding."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Any, ClassVar, TypeAlias

import numpy as np

from . import params as _params
from .arrays import Array
from .errors import Unsupported
from .optimizer import Optimizer
from .substrate import Substrate

Genome: TypeAlias = dict[str, Any]
"""What an encoding exports of one network: plain JSON, by convention with a `format` number."""


@dataclass(frozen=True)
class Setup:
    """All that an encoding knows of a run. The budget is `population × generations` networks."""

    substrate: Substrate
    population: int
    generations: int
    rng: np.random.Generator
    """The source of all of the encoding's randomness."""
    target: Array | None = None
    """The task's ideal network, if it has one and the encoding `uses_target`."""
    deterministic: bool = False
    """Whether a network always gets the same fitness. If not, the task is noisy."""
    optimizer: "Callable[[Array, Setup], Optimizer] | None" = None
    """For a `VectorEncoding`: starts the chosen optimiser, given a first vector and this setup."""


class Encoding(ABC):
    """Proposes networks and learns from their fitness. It is pickled between generations."""

    Params: ClassVar[type[_params.Params]] = _params.Params
    """Declare a nested class of this name for the parameters that a suite may set."""

    uses_target: ClassVar[bool] = False
    """A reference method: it alone gets `setup.target`, and its weights are not clipped."""

    search_space: ClassVar[Mapping[str, Any]] = MappingProxyType({})
    """What `harness tune` tries unless a suite says otherwise, written as a method's `tune`."""

    complexity: ClassVar[Mapping[str, Any] | None] = None
    """The `complexity` table of an experiment that has this encoding, and gives none itself."""

    def __init__(self, params: Any, setup: Setup) -> None:  # noqa: B027
        """Draw all randomness from `setup.rng`. Raise `Unsupported` if the substrate is unfit."""

    @abstractmethod
    def ask(self) -> Array:
        """Any number of networks, `(n, substrate.size)`. An empty batch ends the run."""

    @abstractmethod
    def tell(self, fitness: Array) -> None:
        """The last batch's fitness, `(n,)`. Higher is better; a failure is -inf, never NaN."""

    def describe(self, index: int) -> dict[str, float]:
        """Metrics of one genome of the last batch, such as `parameters`. Called before `tell`."""
        return {}

    def export(self, index: int) -> Genome | None:
        """One genome of the last batch, as JSON. Called before `tell`."""
        return None

    def recommend(self) -> Array | None:
        """The final answer's weights, if it is not the champion: a distribution's mean, say."""
        return None

    def export_recommended(self) -> Genome | None:
        """The genome of what `recommend` returns."""
        return None

    @classmethod
    def develop(cls, params: Any, genome: Genome, substrate: Substrate) -> Array:
        """An exported genome's weights, `(substrate.size,)`, on any substrate of the same form."""
        raise Unsupported(f"{cls.__name__} has no develop method")

    @classmethod  # noqa: B027
    def draw(cls, genome: Genome, folder: Path) -> None:
        """Write a picture of an exported genome into the folder."""
