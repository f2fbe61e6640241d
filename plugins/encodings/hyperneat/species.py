"""Speciation, and the choice of parents."""

from typing import Any

import numpy as np
from numpy.random import Generator

import harness
from harness import Array

from .breeding import Matings
from .genes import Genomes, routine
from .params import NeatParams

_HASH = 0x61C8864680B583EB  # 2**64 over the square of the golden ratio
_HISTORY = np.dtype([("age", "i8"), ("best", "f8"), ("stale", "i8")])


@routine
def _sketch(links: Array, span: Any) -> int:
    """Each link flips a hashed bit, so two sketches differ in at most a bit an unmatched link."""
    bits = 0
    for link in links[span.first_link :][: span.links]:
        bits ^= 1 << (link.key * _HASH >> 58 & 63)
    return bits


@harness.inline
def _count_bits(bits: int) -> int:
    count = 0
    while bits:
        bits, count = bits & (bits - 1), count + 1
    return count


@routine
def _compatible(
    links: Array, one: Any, other: Any, costs: tuple[float, float], threshold: float
) -> bool:
    """Whether the distance between two spans of `links` is within the threshold."""
    unmatched_cost, weight_cost = costs
    ours, theirs = links[one.first_link :][: one.links], links[other.first_link :][: other.links]
    place = matched = 0
    difference = np.float32(0)
    for seen, link in enumerate(ours):
        while place < len(theirs) - 1 and theirs[place].key < link.key:
            place += 1
        if theirs[place].key == link.key:
            matched += 1
            difference += abs(theirs[place].weight - link.weight)
        elif unmatched_cost * (len(theirs) - len(ours) + 2 * (seen + 1 - matched)) > threshold:
            return False  # too far apart even if all the rest match
    unmatched = len(ours) + len(theirs) - 2 * matched
    return bool(
        unmatched_cost * unmatched + weight_cost * difference / max(matched, 1) <= threshold
    )


@harness.kernel(_nrt=False)
def _speciate(
    genomes: Genomes,
    representatives: Array,
    count: int,
    costs: tuple[float, float],
    threshold: float,
    sketches: Array,
    labels: Array,
) -> int:
    """Label each genome with the first species that it fits, or a new one. Returns their number.

    The first `count` of `representatives` are genomes' indices; the rest is room for new species.
    """
    links, spans = genomes.links, genomes.spans
    for index in range(len(spans)):
        sketches[index] = _sketch(links, spans[index])
    for index in range(len(spans)):
        label = 0
        while label < count:
            other = representatives[label]
            least = costs[0] * _count_bits(sketches[index] ^ sketches[other])
            if least <= threshold and _compatible(
                links, spans[index], spans[other], costs, threshold
            ):
                break
            label += 1
        if label == count:
            representatives[label] = index
            count += 1
        labels[index] = label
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
        costs = (params.unmatched_cost, params.weight_cost)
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

        self._representatives = (firsts + rng.random(len(counts)) * counts).astype(np.int64)[
            fertile
        ]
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
