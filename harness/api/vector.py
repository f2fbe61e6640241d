"""A base for encodings that are a parameter vector plus a decoder."""

from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pydantic

from . import params as _params
from .arrays import Array
from .encoding import Encoding, Genome, Setup
from .errors import BadInput, Unsupported
from .optimizer import Optimizer
from .substrate import Substrate

DEFAULT_OPTIMIZER = "auto"
_MOST_BARS = 600


class VectorEncoding(Encoding):
    """A vector of numbers and its decoder. The `optimizer` that a suite names does the search.

    A subclass gives `dimension` and `decode`. To have a step size, its `Params` extends
    `VectorEncoding.Params`.
    """

    class Params(_params.Params):
        sigma: float = pydantic.Field(
            1.0, ge=1e-6, le=1e6, description="If set, the optimiser's first step size."
        )
        separable_above: int = pydantic.Field(
            200, ge=0, le=5000, description="The longest vector that gets a full covariance matrix."
        )

    search_space: ClassVar[Mapping[str, Any]] = {"sigma": {"from": 0.01, "to": 3, "log": True}}

    vector_dtype: ClassVar[type[np.floating[Any]]] = np.float64
    """What `decode` is given. With float32, most optimisers' batches need no copy."""

    @classmethod
    @abstractmethod
    def dimension(cls, params: Any, substrate: Substrate) -> int:
        """The length of a vector."""

    @classmethod
    @abstractmethod
    def decode(
        cls, params: Any, vectors: Array, substrate: Substrate, *_: Any, **constants: Any
    ) -> Array:
        """From `(n, dimension)` vectors to `(n, substrate.size)` weights, each row on its own."""

    @classmethod
    def random_start(cls, params: Any, substrate: Substrate, rng: np.random.Generator) -> Array:
        """The vector around which the search begins: all zeros, unless a subclass draws one."""
        return np.zeros(cls.dimension(params, substrate))

    @classmethod
    def random_constants(
        cls, params: Any, substrate: Substrate, rng: np.random.Generator
    ) -> Mapping[str, Any]:
        """Numbers or arrays that are fixed for a run. `decode` gets them as keyword arguments."""
        return {}

    @classmethod
    def optimizer_settings(cls, params: Any, optimizer: type[Optimizer]) -> dict[str, Any]:
        """`sigma` and `separable_above`, where they are set and the optimiser has them too."""
        given = _search_settings(params)
        return {name: given[name] for name in given if name in optimizer.Params.model_fields}

    def __init__(self, params: Any, setup: Setup, start: Array | None = None) -> None:
        """A `start` takes the place of `random_start`."""
        self.params, self.setup = params, setup
        self._dimension = self.dimension(params, setup.substrate)
        if self._dimension < 1:
            raise Unsupported(f"{type(self).__name__} has no parameters on this substrate")
        self._constants = _as_stored(self.random_constants(params, setup.substrate, setup.rng))
        if start is None:
            start = self.random_start(params, setup.substrate, setup.rng)
        start = self._checked(start, 1, "the start has").astype(np.float64)
        self._optimizer = (setup.optimizer or self._default_optimizer)(start, setup)

    def _default_optimizer(self, start: Array, setup: Setup) -> Optimizer:
        import harness

        settings = _search_settings(self.params)
        return harness.make_optimizer(DEFAULT_OPTIMIZER, start, setup, **settings)

    def ask(self) -> Array:
        vectors = np.asarray(self._optimizer.ask())
        if vectors.ndim and not len(vectors):
            return np.empty((0, self.setup.substrate.size), np.float32)
        vectors = self._checked(vectors, 2, "the optimiser's ask returned")
        self._vectors = np.ascontiguousarray(vectors, self.vector_dtype)
        return self._weights(self.params, self._vectors, self.setup.substrate, self._constants)

    def tell(self, fitness: Array) -> None:
        # The batch would make up nearly all of a checkpoint.
        self._vectors = np.empty((0, self._dimension))
        self._optimizer.tell(fitness)

    def describe(self, index: int) -> dict[str, float]:
        return {"parameters": self._dimension}

    def export(self, index: int) -> Genome:
        return self._genome(self._vectors[index])

    def recommend(self) -> Array | None:
        genome = self.export_recommended()
        return None if genome is None else self.develop(self.params, genome, self.setup.substrate)

    def export_recommended(self) -> Genome | None:
        if (vector := self._optimizer.recommend()) is None:
            return None
        return self._genome(self._checked(vector, 1, "the optimiser's recommend returned"))

    @classmethod
    def develop(cls, params: Any, genome: Genome, substrate: Substrate) -> Array:
        if genome.get("format") != 1 or "vector" not in genome:
            raise BadInput(f"expected a {cls.__name__} genome: format 1, with a vector")
        vector = np.array(genome["vector"], cls.vector_dtype)
        if len(vector) != (needed := cls.dimension(params, substrate)):
            raise Unsupported(
                f"this genome has {len(vector)} numbers, and {cls.__name__} needs {needed} "
                "on this substrate"
            )
        constants = _as_stored(genome.get("constants", {}))
        weights: Array = cls._weights(params, vector[None], substrate, constants)[0]
        return weights

    @classmethod
    def draw(cls, genome: Genome, folder: Path) -> None:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(7, 3))
        figure.subplots_adjust(0.12, 0.16, 0.98, 0.92)  # quicker than a layout engine
        axes = figure.subplots()
        # A bar spans a run of genes, since a million bars would take minutes and show no more.
        genes = np.asarray(genome["vector"])
        starts = np.arange(0, len(genes), 1 + len(genes) // _MOST_BARS)
        tops = np.maximum.reduceat(genes, starts).clip(min=0)
        bottoms = np.minimum.reduceat(genes, starts).clip(max=0)
        axes.stairs(tops, np.append(starts, len(genes)) - 0.5, baseline=bottoms, fill=True)
        axes.set(xlabel="gene", ylabel="value")
        figure.savefig(folder / "genome.png", dpi=100)

    @classmethod
    def _weights(
        cls, params: Any, vectors: Array, substrate: Substrate, constants: Mapping[str, Any]
    ) -> Array:
        # Rounding hides the last bits of a matrix product, which depend on the batch's size.
        return np.asarray(cls.decode(params, vectors, substrate, **constants), np.float32)

    def _checked(self, vectors: Any, axes: int, source: str) -> Array:
        array = np.asarray(vectors)
        if array.ndim != axes or array.shape[-1] != self._dimension:
            expected = f"(n, {self._dimension})" if axes == 2 else f"({self._dimension},)"
            raise ValueError(f"{source} shape {array.shape}; expected {expected}")
        return array

    def _genome(self, vector: Array) -> Genome:
        genome = {"format": 1, "vector": np.asarray(vector, self.vector_dtype).tolist()}
        return genome | ({"constants": self._constants} if self._constants else {})


def _search_settings(params: Any) -> dict[str, Any]:
    if not isinstance(params, VectorEncoding.Params):
        return {}
    return {
        name: getattr(params, name)
        for name, usual in VectorEncoding.Params.model_fields.items()
        if name in params.model_fields_set or getattr(params, name) != usual.default
    }


def _as_stored(constants: Mapping[str, Any]) -> dict[str, Any]:
    """With the types that they have after JSON, so that a genome develops to the run's own bits."""
    plain = {name: np.asarray(value).tolist() for name, value in constants.items()}
    return {name: np.array(value) if np.ndim(value) else value for name, value in plain.items()}
