"""From genomes to weights.

Patches are summed as integers, so their order does not matter. A child is then its parent's sum
less the patches it lost and plus those it gained, exactly, at a cost that ignores all the rest.
"""

from typing import Any, NamedTuple

import numpy as np

import harness
from harness import Array, approx

from .patches import EMPTY, UNBOUNDED, Pool, Space

f32 = np.float32

NO_PARENT = -1
_UNITS = f32(2**20)
_CHUNK = 1024
_SHARPEST = f32(1e-4)
# A shorter range of coordinates counts as a point; frequencies across it would overflow.
_SHORTEST_REACH = 1e-12


class _Brood(NamedTuple):
    """Genomes, `(n, slots)`, each with the number of the parent that it is like, or `NO_PARENT`."""

    genomes: Array
    origins: Array
    parents: Array


@harness.inline
def _add_patch(
    patch: Any, axes: Array, sign: Any, columns: Array, span: Any, room: Any, sums: Array
) -> None:
    """Add a patch to one chunk's sums. Indices are unsigned, so the loops vectorise."""
    start, count = span
    values, turns = room
    for j in range(count):
        values[j], turns[j] = f32(1), patch.phase + f32(0.25)
    waving = False
    for axis in range(len(axes)):
        centre, radius, frequency = axes[axis].centre, axes[axis].radius, axes[axis].frequency
        if radius < UNBOUNDED:
            slope = f32(0.5) / (radius * max(patch.softness, _SHARPEST))
            for j in range(count):
                depth = radius - abs(columns[axis, start + j] - centre)
                t = min(max(depth * slope + f32(0.5), f32(0)), f32(1))
                values[j] *= t * t * (f32(3) - f32(2) * t)
        if frequency:
            waving = True
            for j in range(count):
                turns[j] += frequency * (columns[axis, start + j] - centre)
    if waving:
        for j in range(count):
            values[j] *= approx.sin_turns(turns[j])
    amplitude = patch.amplitude * _UNITS * sign
    for j in range(count):
        sums[j] += np.int32(values[j] * amplitude)


@harness.inline
def _list_changes(brood: _Brood) -> tuple[Array, Array]:
    """The patches that each genome gained, and minus those it lost; and where its list starts."""
    changes = np.empty(2 * brood.genomes.size, np.int32)
    starts, count = np.zeros(len(brood.genomes) + 1, np.int64), 0
    for child, parent in enumerate(brood.origins):
        for slot in range(brood.genomes.shape[1]):
            lost = EMPTY if parent == NO_PARENT else brood.parents[parent, slot]
            gained = brood.genomes[child, slot]
            if lost != gained:
                changes[count] = -lost
                count += lost != EMPTY
                changes[count] = gained
                count += gained != EMPTY
        starts[child + 1] = count
    return changes, starts


@harness.kernel
def _paint(
    pool: Pool,
    brood: _Brood,
    parent_sums: Array,
    columns: Array,
    bounds: Array,
    max_weight: Any,
    all_sums: Array,
    weights: Array,
) -> None:
    """Fill whichever of `all_sums` and `weights` has rows, in chunks that stay in the cache."""
    changes, starts = _list_changes(brood)
    room, sums = (np.empty(_CHUNK, f32), np.empty(_CHUNK, f32)), np.empty(_CHUNK, np.int32)
    for block in range(len(bounds) - 1):
        for first in range(bounds[block], bounds[block + 1], _CHUNK):
            start, count = np.uint64(first), np.uint64(min(_CHUNK, bounds[block + 1] - first))
            for child in range(len(brood.origins)):
                parent = brood.origins[child]
                for j in range(count):
                    sums[j] = 0 if parent == NO_PARENT else parent_sums[parent, start + j]
                for place in range(starts[child], starts[child + 1]):
                    number, sign = abs(changes[place]), f32(np.sign(changes[place]))
                    patch, axes = pool.patches[number], pool.axes[number]
                    if patch.block == block:
                        _add_patch(patch, axes, sign, columns, (start, count), room, sums)
                if len(all_sums):
                    for j in range(count):
                        all_sums[child, start + j] = sums[j]
                else:
                    for j in range(count):
                        share = min(max(f32(sums[j]) / _UNITS, f32(-1)), f32(1))
                        weights[child, start + j] = share * max_weight


def _coordinates(substrate: harness.Substrate) -> tuple[Array, int]:
    """`(axes, connections)`, with differences even if the substrate has none, and `absolute`."""
    if substrate.deltas:
        return substrate.columns, substrate.n_features * 2 // 3
    features, half = substrate.columns, substrate.n_features // 2
    differences = np.zeros((half, substrate.size), f32)
    for block, span in zip(substrate.blocks, substrate.slices, strict=True):
        if block.sources.shape[1] == block.targets.shape[1]:
            differences[:, span] = features[half:, span] - features[:half, span]
    return harness.as_float32(np.vstack([features, differences])), substrate.n_features


class Canvas:
    """Paints genomes on a substrate. All that it holds can be rebuilt."""

    def __init__(self, substrate: harness.Substrate) -> None:
        self._columns, absolute = _coordinates(substrate)
        self._bounds = np.array([0, *(span.stop for span in substrate.slices)])
        self._max_weight = f32(substrate.max_weight)
        self._weights = np.empty((0, substrate.size), f32)
        self._no_sums = self._parent_sums = self._spare = np.empty((0, substrate.size), np.int32)
        low = np.minimum.reduceat(self._columns, self._bounds[:-1], axis=1).T.astype(float, "C")
        high = np.maximum.reduceat(self._columns, self._bounds[:-1], axis=1).T.astype(float, "C")
        reaches = (high - low) / 2
        self.space = Space((high + low) / 2, reaches * (reaches > _SHORTEST_REACH), absolute)

    def paint(self, pool: Pool, genomes: Array, origins: Array, parents: Array) -> Array:
        """Weights, in a buffer that is reused. `origins` says which parent each genome is like."""
        if len(self._weights) != len(genomes):
            self._weights = harness.aligned((len(genomes), self._bounds[-1]))
        self._fill(pool, _Brood(genomes, origins, parents), self._no_sums, self._weights)
        return self._weights

    def keep(self, pool: Pool, genomes: Array, origins: Array, parents: Array) -> None:
        """These are the next parents. Summing them again is cheaper than storing every child's."""
        sums = self._spare
        if len(sums) != len(genomes):
            sums = harness.aligned((len(genomes), self._bounds[-1]), np.int32)
        self._fill(pool, _Brood(genomes, origins, parents), sums, self._weights[:0])
        self._parent_sums, self._spare = sums, self._parent_sums

    def _fill(self, pool: Pool, brood: _Brood, sums: Array, weights: Array) -> None:
        if len(self._parent_sums) != len(brood.parents):  # at the start, or after a checkpoint
            self.keep(
                pool, brood.parents, np.full(len(brood.parents), NO_PARENT), brood.parents[:0]
            )
        layout = self._columns, self._bounds, self._max_weight
        _paint(pool, brood, self._parent_sums, *layout, sums, weights)
