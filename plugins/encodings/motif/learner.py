"""An evolution strategy that fits the entries of one layout's tables, from ranks alone.

A gene's step is its entry in `steps` times `scale`. Mirrored pairs give two signals: the difference
of a pair's ranks says which way to move, and their sum whether steps of that size do harm.
"""

import math
from copy import copy

import numpy as np

import harness
from harness import Array

from .layouts import Layout
from .tables import Table, bounds, develop

# Steps are shares of the largest weight. A first step is divided by the root of the fan-in.
_FIRST_STEP, _ADDED_STEP, _NARROWEST, _WIDEST = 0.15, 0.05, 1e-7, 1 / 3
_ON_A_PLATEAU = 1.2  # the scale grows by this when a whole batch ties
_REOPENED_SCALE = 0.1  # a converged learner needs wider steps again to try new tables
_PARENTS = 0.35  # the share of a batch that pulls the mean
_FULL_RATE_GENES = 200  # a small batch points the way badly in a larger table, which moves less
# In its first batches a learner tries tables at very unequal strengths, and learns them quickly.
_YOUTH = 30
_YOUNG_JITTER, _OLD_JITTER = 2.0, 0.1
_YOUNG_TABLE_RATE, _OLD_TABLE_RATE = 0.4, 0.08
_AVERAGING = 8  # the average spans about the last eighth of a learner's life


def by_rank(fitness: Array, values: Array) -> Array:
    """Deal out `values`, the first of them to the best row. Equals share theirs evenly."""
    _, group, sizes = np.unique(-fitness, return_inverse=True, return_counts=True)
    return np.asarray((np.add.reduceat(values, sizes.cumsum() - sizes) / sizes)[group])


class Learner:
    """A distribution over the genes of some tables. It starts around a network of zeros."""

    def __init__(self, layout: Layout, substrate: harness.Substrate) -> None:
        self.substrate, self.tables = substrate, list[Table]()
        self.mean, self.steps, self.path, self.average = np.zeros((4, 0), np.float32)
        self.scale, self.age = 1.0, 0
        self._add(layout, _FIRST_STEP)

    @property
    def layout(self) -> Layout:
        return tuple((table.number, table.axes) for table in self.tables)

    def extended(self, layout: Layout) -> "Learner":
        """A copy with more tables. They hold zeros, so its network is the same."""
        child = copy(self)
        child._add(layout, _ADDED_STEP)
        child.scale = max(self.scale, _REOPENED_SCALE)
        return child

    def _add(self, layout: Layout, step: float) -> None:
        added = [Table(self.substrate, *table) for table in layout]
        self.tables = self.tables + added
        self.sizes = np.array([table.size for table in self.tables])
        self.firsts = bounds(self.tables)[:-1]
        by_block = step * self.substrate.max_weight / np.sqrt(self._fans())
        steps = np.concatenate([np.full(t.size, by_block[t.number], np.float32) for t in added])
        self.steps = np.append(self.steps, steps)
        self.mean, self.path, self.average = (
            np.append(old, 0 * steps) for old in (self.mean, self.path, self.average)
        )

    def _fans(self) -> Array:
        """For each block, how many weights the tables give to a node of its target layer."""
        ones = np.ones((1, self.sizes.sum()), np.float32)
        reached = develop(self.tables, ones, np.empty((1, self.substrate.size), np.float32), np.inf)
        fans = [part.sum() / part.shape[1] for part in self.substrate.split(reached[0]).values()]
        layers = np.array([target for _, target in self.substrate.ends])
        return np.asarray(((layers[:, None] == layers) @ fans).clip(1))

    @property
    def _youth(self) -> float:
        return _YOUTH / (_YOUTH + self.age)

    def draw_noise(self, pairs: int, rng: np.random.Generator) -> Array:
        """Rows of variance 1, with each table at a strength of its own. Uniform noise is quick."""
        jitter = _OLD_JITTER + _YOUNG_JITTER * self._youth
        strengths = np.exp(jitter * rng.standard_normal((pairs, len(self.tables)), np.float32))
        strengths *= np.sqrt(12 / np.square(strengths).mean(axis=1, keepdims=True))
        noise = rng.random((pairs, len(self.mean)), np.float32) - 0.5
        return np.asarray(noise * strengths.repeat(self.sizes, axis=1))

    def sample(self, noise: Array) -> Array:
        offsets = noise * (self.scale * self.steps)
        return np.concatenate([self.mean + offsets, self.mean - offsets])

    def learn(self, noise: Array, fitness: Array, widest: float) -> None:
        """Learn from the fitness of `sample(noise)`. The scale stays below `widest`."""
        count, limit = len(fitness), self.substrate.max_weight
        shares = np.log((_PARENTS * count + 0.5) / np.arange(1, count + 1)).clip(0)
        shares /= shares.sum()
        if not self.age and _is_saddle(fitness):
            fitness = np.where(np.arange(count) < len(noise), fitness, -np.inf)
        plus, minus = by_rank(fitness, shares).astype(np.float32).reshape(2, -1)
        direction = (plus - minus) @ noise
        if direction.any():
            rates = (_FULL_RATE_GENES / self.sizes).clip(max=1).repeat(self.sizes)
            self.mean += rates * self.scale * self.steps * direction
            # A gene that pushes against the limit is no sign that the steps are too small.
            is_free = np.abs(self.mean) <= limit
            self.mean.clip(-limit, limit, out=self.mean)
            self.age += 1
            self.average += _AVERAGING / (_AVERAGING + self.age - 1) * (self.mean - self.average)
            parents = float(1 / (shares @ shares))
            self._adapt_steps(np.square(noise), plus + minus - 2 / count, parents)
            self._adapt_scale(is_free * direction / np.linalg.norm(direction), parents)
        elif fitness.min() == fitness.max():
            self.scale *= _ON_A_PLATEAU
        self.scale = min(max(self.scale, _NARROWEST), widest)
        self.steps.clip(_NARROWEST * limit, _WIDEST * limit / max(1, self.scale), out=self.steps)

    def _adapt_steps(self, squares: Array, merits: Array, parents: float) -> None:
        """Widen the tables, and the genes within each, whose larger steps ranked well."""
        strengths = np.sqrt(np.add.reduceat(squares, self.firsts, axis=1))
        by_table = merits @ (strengths / strengths.std(axis=0).clip(1e-6))
        # Tables only trade with each other here, and a larger one may do more of the harm.
        by_table -= by_table.sum() * np.sqrt(self.sizes) / np.sqrt(self.sizes).sum()
        by_table *= (_OLD_TABLE_RATE + _YOUNG_TABLE_RATE * self._youth) * math.sqrt(parents / 5)
        genes = len(self.mean)
        by_gene = merits @ squares * min(0.25, (3 + math.log(genes)) / (20 * math.sqrt(genes)))
        by_table -= np.add.reduceat(by_gene, self.firsts) / self.sizes
        self.steps *= np.exp(by_gene + by_table.astype(np.float32).repeat(self.sizes))

    def _adapt_scale(self, direction: Array, parents: float) -> None:
        """As in CMA-ES: widen while the moves keep one way, and narrow when they go to and fro."""
        pace = (parents + 2) / (len(self.mean) + parents + 5)
        self.path *= 1 - pace
        self.path += math.sqrt(pace * (2 - pace)) * direction
        self.scale *= math.exp(pace / 2 * (self.path @ self.path - 1))


def _is_saddle(fitness: Array) -> bool:
    """Where a network and its negative are equally fit, the pairs around zero all cancel."""
    plus, minus = fitness.reshape(2, -1)
    return bool((plus == minus).all() and plus.min() < plus.max())
