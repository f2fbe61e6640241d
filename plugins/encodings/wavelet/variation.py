"""New wavelets and mutation, for a whole population at once."""

import numpy as np

import harness
from harness import Array

from .params import WaveletParams
from .population import ALPHA, SIGMA, UNSAMPLED, Pool, Population, count_values

# In place of the block that gains a wavelet.
_PERTURBED, _UNCHANGED = -1, -2


def new_wavelets(
    count: int, n_features: int, params: WaveletParams, rng: np.random.Generator
) -> Array:
    if params.start == "small":
        return rng.normal(0, 0.1, (count, count_values(n_features)))
    # Above zero, so that a direction always has a length.
    directions = 1 - rng.random((count, 2, n_features))
    directions /= np.linalg.norm(directions, axis=-1, keepdims=True)
    a_and_b = np.concatenate([directions, rng.uniform(-1, 1, (count, 2, 1))], axis=-1)
    wavelets = np.empty((count, count_values(n_features)))
    wavelets[:, :ALPHA] = a_and_b.reshape(wavelets[:, :ALPHA].shape)
    wavelets[:, ALPHA] = rng.normal(0, 0.3, count)
    wavelets[:, SIGMA] = rng.normal(0.5, 0.3, count)
    return wavelets


def clone(population: Population, parents: Array) -> Population:
    """Copies of these genomes, with room for any mutation. They take over the pool."""
    pool, counts = population.pool, population.counts[parents]
    members = population.members[parents]
    if counts.max() == members.shape[-1]:
        members = np.pad(members, [(0, 0), (0, 0), (0, 8)])
    needed = 2 * counts.sum() + len(parents)
    if needed > len(pool.wavelets):
        pool = Pool.of(np.pad(pool.wavelets, [(0, needed), (0, 0)]))
    return Population(pool, members, counts)


def mutate(
    children: Population, n_features: int, params: WaveletParams, rng: np.random.Generator
) -> None:
    """Change every clone but the first, which is the champion."""
    genomes, blocks = children.counts.shape
    growing = rng.random(genomes) < params.add_wavelet
    fates = np.where(growing, rng.integers(blocks, size=genomes), _PERTURBED)
    fates[0] = _UNCHANGED
    added = new_wavelets(int(np.count_nonzero(growing)), n_features, params, rng)
    drift, step = np.zeros(added.shape[1]), np.full(added.shape[1], params.step)
    drift[ALPHA:], step[ALPHA:] = params.shape_drift, params.shape_step
    _mutate(children, fates, added, params.perturb, drift, step, rng)


@harness.inline
def _free_rows(members: Array, counts: Array, capacity: int) -> Array:
    """The rows of the pool that no genome has, lowest first; what follows them is arbitrary."""
    unused = np.ones(capacity, np.uint8)
    for genome in range(counts.shape[0]):
        for block in range(counts.shape[1]):
            for place in range(counts[genome, block]):
                unused[members[genome, block, place]] = 0
    free, found = np.empty(capacity, np.uint32), 0
    for row in range(capacity):
        free[found] = row
        found += unused[row]
    return free


@harness.kernel
def _mutate(
    children: Population,
    fates: Array,
    added: Array,
    chance: float,
    drift: Array,
    step: Array,
    rng: np.random.Generator,
) -> None:
    """A genome gains the next of `added` in block `fates[genome]`, or else is perturbed."""
    (wavelets, sampled_at), members, counts = children
    free = _free_rows(members, counts, len(wavelets))
    chosen = np.empty(members.shape[-1], np.uint32)
    taken = grown = 0
    for genome in range(len(fates)):
        for block in range(counts.shape[1]):
            if fates[genome] == block:
                row = free[taken]
                for value in range(len(step)):
                    wavelets[row, value] = added[grown, value]
                members[genome, block, counts[genome, block]] = row
                counts[genome, block] += 1
                taken, grown = taken + 1, grown + 1
            elif fates[genome] == _PERTURBED:
                # Listing the chosen first spares a branch that cannot be predicted.
                n_chosen = 0
                for place in range(counts[genome, block]):
                    chosen[n_chosen] = place
                    n_chosen += rng.random() < chance
                for k in range(n_chosen):
                    old, row = members[genome, block, chosen[k]], free[taken]
                    for value in range(len(step)):
                        change = drift[value] + step[value] * rng.standard_normal()
                        wavelets[row, value] = wavelets[old, value] + change
                    members[genome, block, chosen[k]] = row
                    taken += 1
    for k in range(taken):
        sampled_at[free[k]] = UNSAMPLED
