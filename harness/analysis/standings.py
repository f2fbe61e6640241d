"""Who leads on each problem, and who is shown to be behind. docs/statistics.md has the reasons."""

from typing import NamedTuple

import numpy as np

from harness.api.arrays import Array

from .samples import Samples
from .stats import ALPHA, LEAST_SEEDS, band, charge_failures, holm, scale_of, tails

BEST, CLOSE, BEHIND = "best", "not shown worse", "worse"


class Standing(NamedTuple):
    place: float
    """From 1. A reference method has none, nor has a method with no run that has ended."""
    standing: str


def standings(samples: Samples, point: int) -> list[Standing]:
    """One for each method."""
    entrants = [samples.methods.index(label) for label in samples.entrants(point)]
    found = [Standing(np.nan, "")] * len(samples.methods)
    costs, failed = samples.costs[entrants, point], samples.failed[entrants, point]
    if not np.isfinite(costs).any():
        return found
    place = places(costs, failed)
    leader = int(place.argmin())
    leads = (_gains(costs, failed, leader, own) for own in range(len(place)) if own != leader)
    p_values = np.insert(holm([_p_of_lead(gains) for gains in leads]), leader, 1.0)
    for method, own, p in zip(entrants, place, p_values, strict=True):
        found[method] = Standing(own, BEST if own == 1 else BEHIND if p <= ALPHA else CLOSE)
    return found


def places(costs: Array, failed: Array) -> Array:
    """Of `(methods, seeds)`: by mean, but that failed runs count as they do in a verdict."""
    means = np.nan_to_num(band(costs.T).mean, nan=np.inf)
    ahead = means[:, None] < means
    for own in np.flatnonzero(failed.any(axis=1)).tolist():
        for other in range(len(costs)):
            if len(gains := _gains(costs, failed, own, other)):
                ahead[own, other], ahead[other, own] = gains.mean() > 0, gains.mean() < 0
    losses = ahead.sum(axis=0)
    return np.asarray(1 + (losses[:, None] > losses).sum(axis=1))


def _gains(costs: Array, failed: Array, own: int, other: int) -> Array:
    """By how much one method is ahead of another, on each seed that both have ended."""
    known = np.isfinite(costs[[own, other]])
    first, second = costs[[own, other]] / scale_of(costs[[own, other]][known])
    return charge_failures(second - first, failed[own] & known[1], failed[other] & known[0])


def _p_of_lead(gains: Array) -> float:
    return 2 * tails(gains).positive if len(gains) >= LEAST_SEEDS else 1.0
