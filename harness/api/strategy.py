"""CMA-ES from the `cma` library, made silent, repeatable and quick on whole batches."""

import math
import warnings
from dataclasses import dataclass

import numpy as np

from .arrays import Array

# Below this share of the first step size, float32 weights hardly differ.
_NARROWEST = 1e-6
_LONGEST_AXIS_RATIO = 1e6
# A batch whose fitness differs by less than this share of the search's progress has stalled.
_STALLED = 1e-7


def usual_samples(dimension: int) -> int:
    """CMA-ES's standard number of vectors in a batch."""
    return 4 + int(3 * math.log(max(dimension, 2)))


@dataclass(frozen=True)
class _Normal:
    """Stands in for `np.random.randn`, and pickles."""

    rng: np.random.Generator

    def __call__(self, *shape: int) -> Array:
        return self.rng.standard_normal(shape, np.float32)


class Strategy:
    """One search, from its start until it is `spent` or has `stalled`.

    A batch has `samples` vectors, or the usual number if that is more.
    """

    def __init__(
        self, start: Array, sigma: float, samples: int, separable: bool, rng: np.random.Generator
    ) -> None:
        self._dimension = len(start)
        self._first_level: float | None = None
        self.level, self.stalled = -math.inf, False
        # The library needs two dimensions.
        start = np.resize(start, max(len(start), 2))
        with warnings.catch_warnings(action="ignore"):
            import cma

            options = {
                "popsize": max(samples, usual_samples(len(start))),
                "CMA_diagonal": separable,
                # The default on large dimensions draws from NumPy's global state.
                "AdaptSigma": cma.sigma_adaptation.CMAAdaptSigmaCSA,
                "CMA_mirrors": 0,
                # Weights saturate, and on the plateaus beyond a growing step size never recovers.
                "maxstd": sigma,
                "randn": _Normal(rng),
                "seed": np.nan,
                "conditioncov_alleviate": False,
                "verbose": -10,
            }
            self._cma = cma.CMAEvolutionStrategy(start, sigma, options)
        # It would spend a third of its time hashing vectors, to seek them in these empty archives.
        self._cma.sent_solutions.key = self._cma._injected_solutions_archive.key = id

    @property
    def mean(self) -> Array:
        return np.array(self._cma.mean[: self._dimension])

    @property
    def spent(self) -> bool:
        """It has converged, or grown too thin for floating point."""
        spreads, axes = self._cma.stds / self._cma.sigma0, self._cma.D
        thinness = max(spreads.max() / spreads.min(), np.max(axes) / np.min(axes))
        return not (spreads.max() > _NARROWEST and thinness < _LONGEST_AXIS_RATIO)

    def matches(self, fitness: float, tolerance: float) -> bool:
        """Whether that is its median fitness, to within a share of the progress it has made."""
        if self._first_level is None:
            return False
        return abs(fitness - self.level) < tolerance * (self.level - self._first_level)

    def ask(self) -> Array:
        """`(n, dimension)` vectors."""
        with warnings.catch_warnings(action="ignore"):
            self._asked: Array = self._cma.ask_geno()
        return np.ascontiguousarray(self._asked[:, : self._dimension])

    def tell(self, fitness: Array) -> None:
        """Higher is better. Ties fall in the order of sampling, which is random."""
        ordered = sorted(fitness.tolist())
        self.level = ordered[len(ordered) // 2]
        if self._first_level is None and self.level > -math.inf:
            self._first_level = self.level
        self.stalled = self.matches(ordered[0], _STALLED) and self.matches(ordered[-1], _STALLED)
        ranks = np.argsort(np.argsort(-fitness, kind="stable"))
        with warnings.catch_warnings(action="ignore"):
            self._cma.tell(self._asked, ranks.astype(float).tolist(), check_points=False)
        # Copies of the batch would make up nearly all of a checkpoint.
        del self._asked
        self._cma.ary = self._cma.pop_sorted = self._cma._tell2_args = None
