"""Hansen and Ostermeier (2001), Completely derandomized self-adaptation in evolution strategies.

The `cma` library does each search. Restarts double the batch, after Auger and Hansen (2005).
"""

import math
import sys
import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pydantic

import harness

# Below this share of the first step size, float32 weights hardly differ.
_NARROWEST = 1e-6
_LONGEST_AXIS_RATIO = 1e6
# Differences of fitness, as shares of a search's progress: within a batch, and between searches.
_STALLED, _SAME_OPTIMUM = 1e-7, 1e-5


class _Result(NamedTuple):
    """Where a search stands: its latest median fitness, and its mean."""

    level: float
    mean: harness.Array


class CmaEs(harness.Optimizer):
    """CMA-ES with restarts: it learns how genes vary together."""

    class Params(harness.Params):
        sigma: float = pydantic.Field(
            1.0, ge=1e-6, le=1e6, description="The first step size, and the largest."
        )
        separable_above: int = pydantic.Field(
            200, ge=0, le=5000, description="Longer vectors get a diagonal covariance matrix."
        )

    def __init__(self, params: Params, start: harness.Array, setup: harness.Setup) -> None:
        self.params, self.setup, self.start = params, setup, np.array(start, np.float64)
        # Small batches converge in far fewer evaluations, and large ones average noise out.
        self.samples = 2 * usual_samples(len(start)) if setup.deterministic else setup.population
        # Without noise the mean is the first row of each batch, so that it can be the champion.
        self.first_sample = int(setup.deterministic)
        self.answer = self.best_finished = _Result(-math.inf, self.start)
        self.search: _Search | None = None
        self.has_ended = False

    def ask(self) -> harness.Array:
        if self.has_ended:
            return np.empty((0, len(self.start)))
        if self.search is None:
            samples = min(self.samples, self.setup.population - self.first_sample)
            self.search = _Search(self.params, self.start, samples, self.setup.rng)
        return np.vstack([*[self.search.mean] * self.first_sample, self.search.ask()])

    def tell(self, fitness: harness.Array) -> None:
        search, is_exact = self.search, self.setup.deterministic
        if search is None:
            return
        search.tell(fitness[self.first_sample :])
        latest = _Result(search.level, search.mean)
        self.answer = max(latest, self.best_finished, key=lambda result: result.level)
        if search.is_spent or (is_exact and search.has_stalled):
            self.has_ended = is_exact and search.matches(self.best_finished.level, _SAME_OPTIMUM)
            self.search, self.best_finished = None, self.answer
            self.samples *= 2

    def recommend(self) -> harness.Array | None:
        """Under noise, the best search's mean. Without it, nothing beats the champion."""
        return None if self.setup.deterministic else self.answer.mean


def usual_samples(dimension: int) -> int:
    """CMA-ES's standard number of vectors in a batch."""
    return 4 + int(3 * math.log(max(dimension, 2)))


@dataclass(frozen=True)
class _Normal:
    """Stands in for `np.random.randn`, and pickles."""

    rng: np.random.Generator

    def __call__(self, *shape: int) -> harness.Array:
        return self.rng.standard_normal(shape, np.float32)


def _import_cma() -> Any:
    """Without the libraries that it does not need, which would take it from 0.04 s to over 1 s."""
    hidden = {"matplotlib", "matplotlib.pyplot", "scipy.stats"} - sys.modules.keys()
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        import cma
    finally:
        for name in hidden:
            del sys.modules[name]
    return cma


class _Search:
    """One silent, repeatable search. A batch has `samples` vectors, or the usual number if more."""

    def __init__(
        self, params: CmaEs.Params, start: harness.Array, samples: int, rng: np.random.Generator
    ) -> None:
        self._dimension = len(start)
        self._first_level: float | None = None
        self.level, self.has_stalled = -math.inf, False
        with warnings.catch_warnings(action="ignore"):
            cma = _import_cma()
            options = {
                "popsize": max(samples, usual_samples(len(start))),
                "CMA_diagonal": len(start) > params.separable_above,
                # The default on large dimensions draws from NumPy's global state.
                "AdaptSigma": cma.sigma_adaptation.CMAAdaptSigmaCSA,
                "CMA_mirrors": 0,
                # Weights saturate, and on the plateaus beyond a growing step size never recovers.
                "maxstd": params.sigma,
                "randn": _Normal(rng),
                "seed": np.nan,
                "conditioncov_alleviate": False,
                "verbose": -10,
            }
            # The library needs two dimensions.
            start = np.resize(start, max(len(start), 2))
            self._cma = cma.CMAEvolutionStrategy(start, params.sigma, options)

    @property
    def mean(self) -> harness.Array:
        return np.array(self._cma.mean[: self._dimension])

    @property
    def is_spent(self) -> bool:
        """It has converged, or grown too thin for floating point."""
        spreads, axes = self._cma.stds / self._cma.sigma0, self._cma.D
        thinness = max(spreads.max() / spreads.min(), np.max(axes) / np.min(axes))
        return not (spreads.max() > _NARROWEST and thinness < _LONGEST_AXIS_RATIO)

    def matches(self, fitness: float, tolerance: float) -> bool:
        """Whether that is its median fitness, to within a share of the progress it has made."""
        if self._first_level is None:
            return False
        return abs(fitness - self.level) < tolerance * (self.level - self._first_level)

    def ask(self) -> harness.Array:
        with warnings.catch_warnings(action="ignore"):
            # Unlike `ask`, this archives no copies. With no bounds, the vectors are the same.
            self._asked: harness.Array = self._cma.ask_geno()
        return np.asarray(self._asked[:, : self._dimension])

    def tell(self, fitness: harness.Array) -> None:
        """Ties fall in the order of sampling, which is random."""
        ordered = sorted(fitness.tolist())
        self.level = ordered[len(ordered) // 2]
        if self._first_level is None and self.level > -math.inf:
            self._first_level = self.level
        self.has_stalled = all(self.matches(ordered[end], _STALLED) for end in (0, -1))
        ranks, rows = np.argsort(np.argsort(-fitness, kind="stable")), list(self._asked)
        with warnings.catch_warnings(action="ignore"):
            self._cma.tell(rows, ranks.astype(float).tolist(), check_points=False)
        # The library keeps this list and two copies of the batch: nearly all of a checkpoint.
        rows.clear()
        del self._asked
        self._cma.ary, self._cma.pop_sorted = [], None


@harness.hookimpl
def harness_optimizers() -> dict[str, type[harness.Optimizer]]:
    return {"cma-es": CmaEs}
