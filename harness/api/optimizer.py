"""The contract of an optimiser."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar

from . import params as _params
from .arrays import Array

if TYPE_CHECKING:
    from .encoding import Setup


class Optimizer(ABC):
    """Searches over vectors, and knows nothing of decoding. It is pickled between batches."""

    Params: ClassVar[type[_params.Params]] = _params.Params
    """Declare a nested class of this name for the parameters that a suite may set."""

    def __init__(self, params: Any, start: Array, setup: "Setup") -> None:  # noqa: B027
        """Begin around the vector `start`. Draw all randomness from `setup.rng`."""

    @abstractmethod
    def ask(self) -> Array:
        """Any number of vectors, `(n, len(start))`. An empty batch ends the run."""

    @abstractmethod
    def tell(self, fitness: Array) -> None:
        """The last batch's fitness, `(n,)`. Higher is better; a failure is -inf, never NaN."""

    def recommend(self) -> Array | None:
        """The final answer's vector, if it is not the champion's: a distribution's mean, say."""
        return None
