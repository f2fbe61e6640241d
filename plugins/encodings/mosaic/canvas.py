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


class _Painted(NamedTuple):
    """Genomes, `(n, slots)`, and the sums of their patches, `(n, connections)`."""

    genomes: Array
    sums: Array


@harness.inline
def _add_patch(
    patch: Any, axes: Array, sign: Any, columns: Array, span: Any, room: Any, sums: Array
) -> None:
    """Add a patch to `count` sums from `start` on. Indices are unsigned, so the loops vectorise."""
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
        sums[start + j] += np.int32(values[j] * amplitude)


@harness.kernel
def _paint(
    pool: Pool,
    parents: _Painted,
    origins: Array,
    children: _Painted,
    columns: Array,
    bounds: Array,
    room: tuple[Array, Array],
    max_weight: Any,
    weights: Array,
) -> None:
    for child in range(len(origins)):
        parent, sums = origins[child], children.sums[child]
        if parent == NO_PARENT:
            sums.fill(0)
        else:
            for j in range(len(sums)):
                sums[j] = parents.sums[parent, j]
        for slot in range(children.genomes.shape[1]):
            lost = EMPTY if parent == NO_PARENT else parents.genomes[parent, slot]
            gained = children.genomes[child, slot]
            if lost == gained:
                continue
            for sign in range(-1, 2, 2):
                number = gained if sign > 0 else lost
                if number == EMPTY:
                    continue
                patch, axes = pool.patches[number], pool.axes[number]
                stop = bounds[patch.block + 1]
                for start in range(bounds[patch.block], stop, _CHUNK):
                    span = np.uint64(start), np.uint64(min(_CHUNK, stop - start))
                    _add_patch(patch, axes, f32(sign), columns, span, room, sums)
        for j in range(len(sums)):
            weights[child, j] = min(max(f32(sums[j]) / _UNITS, f32(-1)), f32(1)) * max_weight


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
        self._room = np.empty(_CHUNK, f32), np.empty(_CHUNK, f32)
        self._sums = np.empty((0, substrate.size), np.int32)
        self._weights = np.empty((0, substrate.size), f32)
        self._parent_sums = self._sums
        low = np.minimum.reduceat(self._columns, self._bounds[:-1], axis=1).T.astype(float, "C")
        high = np.maximum.reduceat(self._columns, self._bounds[:-1], axis=1).T.astype(float, "C")
        reaches = (high - low) / 2
        self.space = Space((high + low) / 2, reaches * (reaches > _SHORTEST_REACH), absolute)

    def paint(self, pool: Pool, genomes: Array, origins: Array, parents: Array) -> Array:
        """Weights, in a buffer that is reused. `origins` says which parent each genome is like."""
        if len(self._parent_sums) != len(parents):
            self.paint_afresh(pool, parents)
            self._parent_sums = self._sums.copy()
        if len(self._sums) != len(genomes):
            self._sums = np.empty((len(genomes), self._bounds[-1]), np.int32)
            self._weights = np.empty(self._sums.shape, f32)
        before, after = _Painted(parents, self._parent_sums), _Painted(genomes, self._sums)
        layout = self._columns, self._bounds, self._room, self._max_weight
        _paint(pool, before, origins, after, *layout, self._weights)
        return self._weights

    def paint_afresh(self, pool: Pool, genomes: Array) -> Array:
        self._parent_sums = self._sums[:0]
        return self.paint(pool, genomes, np.full(len(genomes), NO_PARENT), genomes[:0])

    def keep(self, rows: Array) -> None:
        """These rows of the last painting, if there was one, are the next parents."""
        if len(self._sums):
            self._parent_sums = self._sums[rows]
