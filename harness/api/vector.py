"""A base for encodings that are a parameter vector plus a decoder."""

from abc import abstractmethod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pydantic

from . import params as _params
from .arrays import Array
from .encoding import Encoding, Genome, Setup
from .errors import BadInput, Unsupported
from .optimizer import Optimizer
from .strategy import Strategy, usual_samples
from .substrate import Substrate

# Each batch ends with the mean, twice: it may be the best network, and it shows noise.
DEFAULT_OPTIMIZER = "auto"
_PROBES = 2
_SAME_OPTIMUM = 1e-5


class _Result(NamedTuple):
    """Where a search stands: its latest median fitness, and its mean."""

    level: float
    mean: Array


class VectorEncoding(Encoding):
    """A vector of numbers and its decoder, optimised by CMA-ES with restarts.

    A subclass gives `dimension` and `decode`. To set the step size, its `Params` extends
    `VectorEncoding.Params`. Without noise, a run ends early once a restart has converged to the
    same fitness as the best search before it.
    """

    class Params(_params.Params):
        sigma: float = pydantic.Field(
            1.0, ge=1e-6, le=1e6, description="CMA-ES's first and largest step size."
        )
        separable_above: int = pydantic.Field(
            200, ge=0, le=5000, description="Longer vectors get a diagonal covariance matrix."
        )

    @classmethod
    @abstractmethod
    def dimension(cls, params: Any, substrate: Substrate) -> int:
        """The length of a vector."""

    @classmethod
    @abstractmethod
    def decode(cls, params: Any, vectors: Array, substrate: Substrate) -> Array:
        """From `(n, dimension)` vectors to `(n, substrate.size)` weights, each row on its own."""

    @classmethod
    def optimizer_settings(cls, params: Any, optimizer: type[Optimizer]) -> dict[str, Any]:
        """`sigma` and `separable_above`, where they are set and the optimiser has them too."""
        if not isinstance(params, VectorEncoding.Params):
            return {}
        return {
            name: getattr(params, name)
            for name, usual in VectorEncoding.Params.model_fields.items()
            if name in optimizer.Params.model_fields
            and (name in params.model_fields_set or getattr(params, name) != usual.default)
        }

    def __init__(self, params: Any, setup: Setup, start: Array | None = None) -> None:
        """Every search begins around `start`, which is all zeros unless a subclass gives one."""
        self.params, self.setup = params, setup
        dimension = self.dimension(params, setup.substrate)
        if dimension < 1:
            raise Unsupported(f"{type(self).__name__} has no parameters on this substrate")
        self._start = np.zeros(dimension) if start is None else np.array(start, np.float64)
        self._strategy: Strategy | None = None
        self._vectors = np.empty((0, dimension))
        # Small batches converge in far fewer evaluations; restarts try ever larger ones.
        self._samples = 2 * usual_samples(dimension)
        self._noisy = self._done = False
        self._answer = self._best_finished = _Result(-np.inf, self._start)

    def _begin_search(self, start: Array) -> Strategy:
        own = VectorEncoding.Params
        settings = self.params if isinstance(self.params, own) else own()
        samples = min(self._samples, self.setup.population - _PROBES)
        separable = len(start) > settings.separable_above
        return Strategy(start, settings.sigma, samples, separable, self.setup.rng)

    def ask(self) -> Array:
        if self._done:
            return np.empty((0, self.setup.substrate.size), np.float32)
        self._strategy = self._strategy or self._begin_search(self._start)
        self._vectors = np.vstack([self._strategy.ask(), *[self._strategy.mean] * _PROBES])
        return self._weights(self.params, self._vectors, self.setup.substrate)

    def tell(self, fitness: Array) -> None:
        search = self._strategy
        if search is None:
            return
        search.tell(fitness[:-_PROBES])
        self._vectors = self._vectors[:0].copy()
        latest = _Result(search.level, search.mean)
        self._answer = max(latest, self._best_finished, key=lambda result: result.level)
        if not self._noisy and fitness[-1] != fitness[-2]:
            # Large batches average the noise out.
            self._noisy, self._samples = True, self.setup.population
            self._strategy = self._begin_search(search.mean)
        elif search.spent or (search.stalled and not self._noisy):
            self._done = not self._noisy and search.matches(
                self._best_finished.level, _SAME_OPTIMUM
            )
            self._strategy, self._best_finished = None, self._answer
            self._samples *= 2

    def describe(self, index: int) -> dict[str, float]:
        return {"parameters": len(self._start)}

    def export(self, index: int) -> Genome:
        return _genome(self._vectors[index])

    def recommend(self) -> Array | None:
        """Under noise, the best search's mean. Without it, nothing beats the champion."""
        genome = self.export_recommended()
        return None if genome is None else self.develop(self.params, genome, self.setup.substrate)

    def export_recommended(self) -> Genome | None:
        return _genome(self._answer.mean) if self._noisy else None

    @classmethod
    def develop(cls, params: Any, genome: Genome, substrate: Substrate) -> Array:
        if genome.get("format") != 1 or "vector" not in genome:
            raise BadInput(f"expected a {cls.__name__} genome: format 1, with a vector")
        vector, needed = np.array(genome["vector"], np.float64), cls.dimension(params, substrate)
        if len(vector) != needed:
            raise Unsupported(
                f"this genome has {len(vector)} numbers, and {cls.__name__} needs {needed} "
                "on this substrate"
            )
        weights: Array = cls._weights(params, vector[None], substrate)[0]
        return weights

    @classmethod
    def draw(cls, genome: Genome, folder: Path) -> None:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(7, 3), layout="constrained")
        axes = figure.subplots()
        axes.stairs(genome["vector"], np.arange(len(genome["vector"]) + 1) - 0.5, fill=True)
        axes.set(xlabel="gene", ylabel="value")
        figure.savefig(folder / "genome.png", dpi=100)

    @classmethod
    def _weights(cls, params: Any, vectors: Array, substrate: Substrate) -> Array:
        # Rounding hides the last bits of a matrix product, which depend on the batch's size.
        return np.asarray(cls.decode(params, vectors, substrate), np.float32)


def _genome(vector: Array) -> Genome:
    return {"format": 1, "vector": vector.tolist()}
