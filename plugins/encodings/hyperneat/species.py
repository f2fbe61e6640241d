"""Speciation, and the choice of parents."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

import harness
from harness import Array

from .breeding import Matings
from .genes import Genomes, links_in, seek_link
from .params import NeatParams

_HASH = 0x61C8864680B583EB  # 2**64 over the square of the golden ratio
_HISTORY = np.dtype([("age", "i8"), ("best", "f8"), ("stale", "i8")])


class _Costs(NamedTuple):
    unmatched: float
    weight: float


@harness.inline
def _distance(ours: Array, theirs: Array, costs: _Costs, limit: float) -> Any:
    """NEAT's distance between two genomes' links, or infinity once it is sure to pass `limit`.

    It is a cost for each link that only one of them has, and another for the mean difference in
    weight between the links that both have.
    """
    match = matched = 0
    difference = np.float32(0)
    for place, link in enumerate(ours):
        match, both_have_it = seek_link(theirs, link.key, match)
        if both_have_it:
            matched += 1
            difference += abs(theirs[match].weight - link.weight)
        elif costs.unmatched * _fewest_unmatched(ours, theirs, place + 1 - matched) > limit:
            return np.inf
    unmatched = len(ours) + len(theirs) - 2 * matched
    return costs.unmatched * unmatched + costs.weight * difference / max(matched, 1)


@harness.kernel(_nrt=False)
def _speciate(
    genomes: Genomes,
    representatives: Array,
    count: int,
    costs: _Costs,
    threshold: float,
    sketches: Array,
    labels: Array,
) -> int:
    """Label each genome with the first species that it fits, or a new one. Returns their number.

    The first `count` of `representatives` are genomes' indices; the rest is room for new species.
    """
    links, spans = genomes.links, genomes.spans
    for index in range(len(labels)):
        sketches[index] = _sketch(links[links_in(spans[index])])
    for index in range(len(labels)):
        ours, sketch = links[links_in(spans[index])], sketches[index]
        for label in range(count):
            other = representatives[label]
            if costs.unmatched * _surely_unmatched(sketch, sketches[other]) > threshold:
                continue
            if _distance(ours, links[links_in(spans[other])], costs, threshold) <= threshold:
                labels[index] = label
                break
        else:
            representatives[count], labels[index] = index, count
            count += 1
    return count


@harness.inline
def _fewest_unmatched(ours: Array, theirs: Array, only_ours: int) -> int:
    """The unmatched links that there would be even if all the rest of ours matched."""
    return only_ours + len(theirs) - (len(ours) - only_ours)


@harness.inline
def _sketch(links: Array) -> int:
    """64 bits, of which each link flips one. They rule out most species at a glance."""
    bits = 0
    for link in links:
        bits ^= 1 << (link.key * _HASH >> 58 & 63)
    return bits


@harness.inline
def _surely_unmatched(one_sketch: int, other_sketch: int) -> int:
    """Matching links flip the same bit, so each bit that differs shows an unmatched link."""
    bits, count = one_sketch ^ other_sketch, 0
    while bits:
        bits, count = bits & (bits - 1), count + 1
    return count


def _merit(fitness: Array) -> Array:
    """Fitness made safe to add up: not negative, at most 2, and 0 for a failure."""
    finite = np.isfinite(fitness)
    merit = np.where(finite, fitness, 0.0)
    merit /= np.abs(merit).max() or 1.0
    return np.asarray((merit - min(merit.min(), 0.0)) * finite)


def _apportion(shares: Array, total: int) -> Array:
    """Whole numbers that sum to `total`, in proportion to `shares`, by largest remainder."""
    exact = shares / shares.sum() * total
    counts: Array = exact.astype(np.int64)
    counts[(counts - exact).argsort(kind="stable")[: total - counts.sum()]] += 1
    return counts


def hold_tournaments(pools: Array, entrants: int, rng: Generator) -> Array:
    """Two winners' ranks, `(2, n)`, from each of n pools of these sizes. Rank 0 is the best."""
    # The least of these draws is distributed as the best rank among distinct entrants.
    choices = np.maximum(pools - np.arange(entrants)[:, None, None], 1)
    return np.asarray((rng.random((entrants, 2, len(pools))) * choices).min(axis=0), np.int64)


class Species:
    """The species of a population, oldest first."""

    def __init__(self, params: NeatParams) -> None:
        self._params = params
        self.threshold = params.species_threshold
        self.history = np.zeros(0, _HISTORY)
        self.labels = np.zeros(0, np.int64)
        self._representatives = np.zeros(0, np.int64)

    def __len__(self) -> int:
        return len(self.history)

    def assign(self, genomes: Genomes) -> None:
        """Sort a new generation into species, and move the threshold."""
        params, known = self._params, len(self)
        sketches, labels = np.empty((2, len(genomes.spans)), np.int64)
        representatives = np.concatenate([self._representatives, labels])
        costs = _Costs(params.unmatched_cost, params.weight_cost)
        count = _speciate(genomes, representatives, known, costs, self.threshold, sketches, labels)
        history = np.zeros(count, _HISTORY)
        history["best"] = -np.inf
        history[:known] = self.history
        alive = np.bincount(labels, minlength=count) > 0
        self.history, self.labels = history[alive], (alive.cumsum() - 1)[labels]
        if len(self) > params.target_species:
            self.threshold += params.threshold_step
        elif len(self) < params.target_species:
            # At zero, every genome would be a species of its own.
            self.threshold = max(self.threshold - params.threshold_step, params.threshold_step / 2)

    def select(self, fitness: Array, rng: Generator) -> Matings:
        """The parents of as many children as there are genomes, species by species."""
        params, total = self._params, len(fitness)
        ranked = np.lexsort((-fitness, self.labels))
        sizes = np.bincount(self.labels)
        starts = sizes.cumsum() - sizes
        best = fitness[ranked[starts]]
        leader = int(best.argmax())
        self._record(best)
        counts = self._count_children(fitness, sizes, leader)

        pools = np.rint(sizes * params.survival).repeat(counts)
        ranks = hold_tournaments(pools, params.tournament, rng)

        firsts, fertile = counts.cumsum() - counts, counts > 0
        keeps_best = fertile & (sizes > params.elitism_size)
        keeps_best[leader] = total > 1  # a lone genome that was kept would never change
        elite = np.zeros(total, np.bool_)
        elite[firsts[keeps_best]] = True
        ranks[:, firsts[keeps_best]] = 0
        ranks += starts.repeat(counts)

        random_children = (firsts + rng.random(len(counts)) * counts).astype(np.int64)
        self._representatives = random_children[fertile]
        self.history = self.history[fertile]
        self.history["age"] += 1
        return Matings(ranked[ranks.min(axis=0)], ranked[ranks.max(axis=0)], elite)

    def _record(self, best: Array) -> None:
        history = self.history
        history["stale"] = np.where(best > history["best"], 0, history["stale"] + 1)
        history["best"] = np.maximum(best, history["best"])

    def _count_children(self, fitness: Array, sizes: Array, leader: int) -> Array:
        params, age = self._params, self.history["age"]
        goes_on = self.history["stale"] < params.stagnation
        goes_on[leader] = True
        shares = np.bincount(self.labels, _merit(fitness)) / sizes * goes_on
        shares[age < params.young_age] *= params.young_factor
        shares[age > params.old_age] *= params.old_factor
        counts = _apportion(shares if shares.any() else sizes * goes_on, len(fitness))
        if counts[leader] == 0:
            counts[counts.argmax()] -= 1
            counts[leader] = 1
        return counts
