"""Student's t on values that may be missing, constant, or near the largest float."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit  # the t distribution, at a third of scipy.stats' import

from harness.api.arrays import Array

ALPHA = 0.05
LEAST_SEEDS = 5
_ROUNDING = 1e-12


class Band(NamedTuple):
    """A mean and its 95% t interval. The interval is NaN with fewer than two values."""

    mean: Array
    low: Array
    high: Array

    def within(self, seen: Array) -> "Band":
        """Cut off beyond the values that have been seen, so that it shows nothing impossible."""
        known = seen[np.isfinite(seen)]
        if not len(known):
            return self
        return Band(*(np.clip(part, known.min(), known.max()) for part in self))


class Tails(NamedTuple):
    """One-sided p-values: each is small if the mean lies on its side of zero."""

    positive: float
    negative: float


def band(values: Array) -> Band:
    """Over the first axis, leaving out values that are not finite."""
    known = np.isfinite(values)
    count = known.sum(axis=0)
    values = np.where(known, values, 0.0)
    scale = scale_of(values)
    with np.errstate(all="ignore"):
        scaled = values / scale
        mean = scaled.sum(axis=0) / count
        variance = (known * (scaled - mean) ** 2).sum(axis=0) / (count - 1)
        counts, index = np.unique(count, return_inverse=True)  # the quantile is the slow part
        half = stdtrit(counts - 1, 1 - ALPHA / 2)[index] * np.sqrt(variance / count)
        return Band(mean * scale, (mean - half) * scale, (mean + half) * scale)


def scale_of(values: Array) -> Array:
    """A power of two near the largest magnitude: dividing by it is exact and stops overflow."""
    _, exponent = np.frexp(np.abs(values).max(axis=0, initial=0.0))
    return np.asarray(np.ldexp(1.0, exponent - 1))


def standardized(differences: Array) -> float:
    """The mean in standard deviations (Cohen's d), of differences of values of order 1.

    Differences that never vary give ±inf, or NaN if they are all zero.
    """
    mean, spread = float(differences.mean()), float(differences.std(ddof=1))
    if spread > _ROUNDING:
        return mean / spread
    return mean * np.inf if abs(mean) > _ROUNDING else np.nan


def tails(differences: Array, tie_is_positive: bool = False) -> Tails:
    """The t test of at least two differences of values of order 1."""
    t = standardized(differences) * np.sqrt(len(differences))
    if np.isnan(t):
        t = np.inf if tie_is_positive else -np.inf
    return Tails(*stdtr(len(differences) - 1, [-t, t]).tolist())


def charge_failures(gains: Array, lost: Array, won: Array) -> Array:
    """The gains that are known, with each seed lost or won by a failure as large as the largest."""
    size = np.abs(gains[np.isfinite(gains)]).max(initial=0.0)
    size = size if size > _ROUNDING else 1.0
    charged = np.select([lost, won], [-size, size], gains)
    return np.asarray(charged[np.isfinite(charged)])


def holm(p_values: ArrayLike) -> Array:
    """P-values adjusted so that the chance of any false rejection stays within the level."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p, kind="stable")
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.asarray(np.minimum(adjusted, 1.0))
