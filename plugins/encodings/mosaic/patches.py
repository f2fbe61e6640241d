"""What a genome is made of, and its JSON.

A genome is a row of slots, each the number of a patch in a pool that the population shares. A
patch never changes once it is made, so relatives differ exactly where their numbers do.
"""

from typing import Any, NamedTuple

import numpy as np

import harness
from harness import Array

EMPTY = 0
"""An empty slot. The pool's patch of this number is never used."""

UNBOUNDED = np.inf
"""The radius along an axis that does not limit a patch's region."""

MAX_AMPLITUDE = 4.0
"""In units of the substrate's largest weight."""

_PATCH = np.dtype([("block", "i4"), ("amplitude", "f4"), ("phase", "f4"), ("softness", "f4")])
_AXIS = np.dtype([("centre", "f4"), ("radius", "f4"), ("frequency", "f4")])


class Pool(NamedTuple):
    """Records of patches, `(n,)`, and of their shape along each axis, `(n, axes)`."""

    patches: Array
    axes: Array


class Space(NamedTuple):
    """The range of each block's coordinates, `(blocks, axes)`. It is all that evolution sees.

    The first `absolute` axes are the source's and the target's; the rest are their differences.
    """

    middles: Array
    reaches: Array
    absolute: int


def blank_pool(size: int, axes: int) -> Pool:
    return Pool(np.zeros(size, _PATCH), np.zeros((size, axes), _AXIS))


def extend(pool: Pool, room: int) -> Pool:
    """A copy with blank patches at its end."""
    larger = blank_pool(len(pool.patches) + room, pool.axes.shape[1])
    for old, new in zip(pool, larger, strict=True):
        new[: len(old)] = old
    return larger


def compact(pool: Pool, genomes: Array) -> tuple[Pool, Array]:
    """Only the patches that these genomes use, and the genomes renumbered to match."""
    used = np.zeros(len(pool.patches), bool)
    used[genomes] = used[EMPTY] = True
    kept = np.flatnonzero(used)
    numbers = used.cumsum(dtype=np.int32) - 1
    return Pool(*(records.take(kept, axis=0) for records in pool)), numbers[genomes]


def count_parameters(pool: Pool, genome: Array) -> int:
    """The numbers that have an effect: an amplitude, a phase and a softness, and used axes."""
    axes = pool.axes[genome[genome != EMPTY]]
    bounded, waving = axes["radius"] < UNBOUNDED, axes["frequency"] != 0
    return int(3 * len(axes) + (bounded | waving).sum() + bounded.sum() + waving.sum())


def to_json(pool: Pool, genome: Array, space: Space) -> harness.Genome:
    numbers = genome[genome != EMPTY]
    axes = pool.axes[numbers]
    values = {name: pool.patches[name][numbers].tolist() for name in _PATCH.names or ()}
    values |= {name: axes[name].tolist() for name in ("centre", "frequency")}
    radii = axes["radius"].astype(object)
    radii[axes["radius"] == UNBOUNDED] = None
    values["radius"] = radii.tolist()
    return {
        "format": 1,
        "blocks": len(space.middles),
        "absolute_axes": space.absolute,
        "low": (space.middles - space.reaches).min(axis=0).tolist(),
        "high": (space.middles + space.reaches).max(axis=0).tolist(),
        "patches": values,
    }


def from_json(genome: harness.Genome) -> Pool:
    """A pool whose patches, from number 1 on, are the genome's."""
    try:
        if genome["format"] != 1:
            raise ValueError(f"its format is {genome['format']!r}")
        values: dict[str, Any] = genome["patches"]
        pool = blank_pool(1 + len(values["block"]), len(genome["low"]))
        for records in pool:
            for name in records.dtype.names or ():
                records[name][1:] = np.array(values[name], float).reshape(records[1:].shape)
        if not np.isin(values["block"], range(genome["blocks"])).all():
            raise ValueError("a patch names a block that it does not have")
    except (KeyError, TypeError, ValueError) as error:
        raise harness.BadInput(f"expected a mosaic genome of format 1: {error!r}") from None
    pool.axes["radius"][np.isnan(pool.axes["radius"])] = UNBOUNDED
    return pool
