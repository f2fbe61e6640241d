"""From wavelets to weights.

A block is developed in tiles of connections. A wavelet is sampled once on a tile, whichever genomes
share it, and if its block is a single tile the samples last from one generation to the next.
"""

from typing import Any

import numpy as np

import harness
from harness import Array, approx, express

from .params import WaveletParams
from .population import ALPHA, SIGMA, Population

f32 = np.float32

_TILE = 256
# A tile is padded to a multiple of this, so that no loop ends in a slow scalar remainder.
_LANES = 16
# The samples of the pool's first rows are kept. This bounds their memory.
_MAX_KEPT = 2**15
# This many features are summed in registers; any more go through memory.
_FUSED = 4
# Keeps the envelope defined where sigma is 0.
_LEAST_VARIANCE = f32(1e-30)


@harness.inline
def _gene(wavelets: Array, row: Any, first: int, feature: int, n_features: int) -> Any:
    return wavelets[row, first + feature] if feature < n_features else f32(0)


@harness.inline
def _fused_genes(wavelets: Array, row: Any, first: int, n: int) -> Any:
    return (
        _gene(wavelets, row, first, 0, n),
        _gene(wavelets, row, first, 1, n),
        _gene(wavelets, row, first, 2, n),
        _gene(wavelets, row, first, 3, n),
    )


@harness.inline
def _dot(start: Any, genes: Any, x: Array, j: int) -> Any:
    return start + genes[0] * x[0, j] + genes[1] * x[1, j] + genes[2] * x[2, j] + genes[3] * x[3, j]


@harness.inline
def _sample(
    wavelets: Array, row: Any, x: Array, lanes: int, rest: Array, out: Array, slot: Any
) -> None:
    """One wavelet at the features `x`, into `out[slot]`. `rest` is scratch that starts as zeros."""
    n = (wavelets.shape[1] + ALPHA) // 2 - 1
    for feature in range(_FUSED, n):
        a, b = wavelets[row, feature], wavelets[row, n + 1 + feature]
        for j in range(lanes):
            rest[0, j] = (rest[0, j] if feature > _FUSED else f32(0)) + a * x[feature, j]
            rest[1, j] = (rest[1, j] if feature > _FUSED else f32(0)) + b * x[feature, j]
    a, b = _fused_genes(wavelets, row, 0, n), _fused_genes(wavelets, row, n + 1, n)
    a_offset, b_offset = wavelets[row, n], wavelets[row, 2 * n + 1]
    alpha, sigma = wavelets[row, ALPHA], wavelets[row, SIGMA]
    decay = f32(-0.5) / max(sigma * sigma, _LEAST_VARIANCE)
    for j in range(lanes):
        u, v = _dot(a_offset + rest[0, j], a, x, j), _dot(b_offset + rest[1, j], b, x, j)
        # cos(2 pi u + pi / 2) is -sin(2 pi u).
        out[slot, j] = -alpha * approx.sin_turns(u) * approx.exp(decay * (u * u + v * v))


@harness.kernel
def _develop_block(
    population: Population,
    block: int,
    columns: Array,
    start: int,
    stop: int,
    expression: tuple[Any, Any, Any],
    samples: Array,
    weights: Array,
) -> None:
    """Fill `weights[:, start:stop]`. The last row of `samples` serves all that have no other."""
    (wavelets, sampled_at), members, counts = population
    threshold, full, max_weight = expression
    x = np.zeros((max(len(columns), _FUSED), _TILE), np.float32)
    rest, total = np.zeros((2, _TILE), np.float32), np.zeros(_TILE, np.float32)
    spare = np.uint32(len(samples) - 1)
    for tile in range(start, stop, _TILE):
        length = min(_TILE, stop - tile)
        lanes = length + -length % _LANES
        for feature in range(len(columns)):
            for j in range(length):
                x[feature, j] = columns[feature, tile + j]
        for genome in range(len(weights)):
            for j in range(lanes):
                total[j] = 0
            for place in range(counts[genome, block]):
                row = members[genome, block, place]
                slot = min(row, spare)
                if slot == spare or sampled_at[row] != tile:
                    _sample(wavelets, row, x, lanes, rest, samples, slot)
                    sampled_at[row] = tile
                for j in range(lanes):
                    total[j] += samples[slot, j]
            for j in range(lanes):
                total[j] = express(total[j], threshold, full, max_weight)
            for j in range(length):
                weights[genome, np.uint64(tile + j)] = total[j]


class Developer:
    """Develops the generations of one run. It remembers samples, so a pool has only one."""

    def __init__(self, params: WaveletParams, substrate: harness.Substrate) -> None:
        self.substrate = substrate
        self.expression = f32(params.threshold), f32(params.full), f32(substrate.max_weight)
        longest = min(_TILE, max(block.size for block in substrate.blocks))
        self.samples = np.empty((0, longest + -longest % _LANES), np.float32)
        self.weights = np.empty((0, substrate.size), np.float32)

    def develop(self, population: Population) -> Array:
        """`(genomes, substrate.size)`, in a buffer that the next call overwrites."""
        # A pool only grows into a new one, with nothing sampled.
        rows = min(len(population.pool.wavelets), _MAX_KEPT) + 1
        if len(self.samples) != rows:
            self.samples = np.empty((rows, self.samples.shape[1]), np.float32)
        if len(self.weights) != len(population.counts):
            self.weights = np.empty((len(population.counts), self.substrate.size), np.float32)
        for block, span in enumerate(self.substrate.slices):
            _develop_block(
                population,
                block,
                self.substrate.columns,
                span.start,
                span.stop,
                self.expression,
                self.samples,
                self.weights,
            )
        return self.weights
