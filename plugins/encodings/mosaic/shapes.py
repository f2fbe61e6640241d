"""New patches, and changes to one patch.

Lengths are drawn relative to the range of the coordinates, and steps from many scales at once,
so there is no step size to set. `middle` and `reach` are one block's, `(axes,)`.
"""

from typing import Any

import numpy as np
from numpy.random import Generator

import harness
from harness import Array

from .patches import MAX_AMPLITUDE, UNBOUNDED, Space

_RELATIVE_CHANCE = 0.4
_WAVE_CHANCE = 0.3
# Of the patches of a first guess, this share are waves over most of the block.
_TEXTURE_CHANCE = 0.3


@harness.inline
def below(rng: Generator, count: int) -> int:
    return int(rng.random() * count)


@harness.inline
def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


@harness.inline
def _uniform(rng: Generator) -> float:
    return 2 * rng.random() - 1


@harness.inline
def either_sign(rng: Generator) -> float:
    return 1.0 if rng.random() < 0.5 else -1.0


@harness.inline
def amplitude_step(rng: Generator, patch: Any, least: float) -> float:
    """A change of amplitude, from `least` of its size up to all of it."""
    return float(either_sign(rng) * _log_uniform(rng, least, 1.0) * (abs(patch.amplitude) + 0.05))


@harness.inline
def choose_axis(rng: Generator, axes: Array, reach: Array, bounded_only: bool) -> int:
    """A random axis along which the coordinates vary, or -1."""
    seen, chosen = 0, -1
    for axis in range(len(axes)):
        if reach[axis] and not (bounded_only and axes[axis].radius == UNBOUNDED):
            seen += 1
            if below(rng, seen) == 0:
                chosen = axis
    return chosen


@harness.inline
def invent(rng: Generator, patch: Any, axes: Array, space: Space, bold: bool) -> None:
    """A patch in absolute or in relative coordinates. A bold one is part of a first guess."""
    patch.block = below(rng, len(space.middles))
    middle, reach = space.middles[patch.block], space.reaches[patch.block]
    patch.amplitude = either_sign(rng) * _log_uniform(rng, 0.4 if bold else 0.1, 1.0)
    patch.phase, patch.softness = rng.random(), below(rng, 2)
    relative = False
    if rng.random() < _RELATIVE_CHANCE:
        for axis in range(space.absolute, len(axes)):
            relative |= reach[axis] > 0
    waving = rng.random() < _WAVE_CHANCE
    scale = _log_uniform(rng, 0.06, 0.5) if relative else 0.03 + 0.97 * rng.random() ** 1.5
    bounded_share = rng.random() if rng.random() < (0.2 if relative else 0.5) else 1.0
    if bold and rng.random() < _TEXTURE_CHANCE:
        waving, scale, bounded_share = True, _log_uniform(rng, 0.15, 1.0), 0.2
    scatter = 2 * rng.random()
    for axis in range(len(axes)):
        along = axes[axis]
        along.centre, along.radius, along.frequency = middle[axis], UNBOUNDED, 0.0
        if not reach[axis] or (axis >= space.absolute) != relative:
            continue
        radius = reach[axis] * scale * np.exp(0.2 * rng.standard_normal())
        if rng.random() < bounded_share:
            along.radius = radius
            # A relative patch tends to connect neighbours; an absolute one lies anywhere.
            if relative:
                along.centre += radius * scatter * rng.standard_normal()
            else:
                along.centre += (reach[axis] + radius / 2) * _uniform(rng)
        if waving:
            along.frequency = 0.25 * rng.standard_normal() / radius


@harness.inline
def move_edge(rng: Generator, axes: Array, reach: Array) -> None:
    axis = choose_axis(rng, axes, reach, True)
    if axis >= 0:
        growth = np.exp(_log_uniform(rng, 0.05, 0.5) * rng.standard_normal()) - 1
        axes[axis].centre += either_sign(rng) * growth * axes[axis].radius
        axes[axis].radius += growth * axes[axis].radius


@harness.inline
def move_and_resize(rng: Generator, axes: Array, step: float) -> None:
    zoom = np.exp(step * rng.standard_normal())
    for axis in range(len(axes)):
        if axes[axis].radius < UNBOUNDED:
            axes[axis].centre += step * axes[axis].radius * rng.standard_normal()
            axes[axis].radius *= zoom


@harness.inline
def nudge(rng: Generator, axes: Array) -> None:
    move_and_resize(rng, axes, _log_uniform(rng, 0.005, 0.5))


@harness.inline
def retune(rng: Generator, patch: Any, axes: Array, reach: Array) -> None:
    """Change the wave, or make a constant patch wave gently."""
    step = _log_uniform(rng, 0.002, 0.2)
    waving = bounded = False
    for axis in range(len(axes)):
        waving |= axes[axis].frequency != 0
        bounded |= axes[axis].radius < UNBOUNDED
    patch.phase = (patch.phase if waving else 0.0) + 0.75 * step * rng.standard_normal()
    for axis in range(len(axes)):
        along = axes[axis]
        used = along.frequency != 0 or along.radius < UNBOUNDED
        if reach[axis] and (used or not (waving or bounded)):
            along.frequency += step * rng.standard_normal() / min(along.radius, reach[axis])


@harness.inline
def soften(rng: Generator, patch: Any, axes: Array) -> None:
    """Change the softness of the edges, and sometimes drop the wave."""
    patch.softness = min(max(patch.softness + 0.5 * rng.standard_normal(), 0.0), 1.0)
    if rng.random() < 0.3:
        for axis in range(len(axes)):
            axes[axis].frequency = 0.0


@harness.inline
def toggle_bound(rng: Generator, axes: Array, middle: Array, reach: Array) -> None:
    """Free one axis or bound it. This is how a region comes to mix both kinds of coordinates."""
    axis = choose_axis(rng, axes, reach, False)
    if axis >= 0 and axes[axis].radius < UNBOUNDED:
        axes[axis].radius = UNBOUNDED
    elif axis >= 0:
        axes[axis].radius = reach[axis] * (0.3 + rng.random())
        axes[axis].centre = middle[axis] + reach[axis] * _uniform(rng)


@harness.inline
def step_aside(rng: Generator, patch: Any, axes: Array, reach: Array) -> None:
    """Turn a copy into a neighbour of its original: a scale that worked once is tried again."""
    patch.amplitude = (abs(patch.amplitude) + 0.02) * either_sign(rng) * _log_uniform(rng, 0.1, 2.0)
    axis = choose_axis(rng, axes, reach, True)
    if axis >= 0 and rng.random() < 0.5:
        axes[axis].centre += 2 * either_sign(rng) * axes[axis].radius
        return
    for axis in range(len(axes)):
        if axes[axis].radius < UNBOUNDED:
            axes[axis].centre += axes[axis].radius * rng.standard_normal()
            axes[axis].radius *= _log_uniform(rng, 0.4, 1.2)


@harness.inline
def cut(rng: Generator, one: Any, other: Any, middle: float, reach: float) -> None:
    """Share a region out between two copies of a patch, along the axis that these records are."""
    bounded = one.radius < UNBOUNDED
    centre, radius = (one.centre, one.radius) if bounded else (middle, 1.2 * reach)
    share, side = 0.5 + 0.3 * _uniform(rng), either_sign(rng)
    one.centre, one.radius = centre + side * radius * (1 - share), radius * share
    other.centre, other.radius = centre - side * radius * share, radius * (1 - share)


@harness.inline
def confine(patch: Any, axes: Array, space: Space) -> None:
    """Stop values that have no effect from drifting until they overflow."""
    patch.amplitude = min(max(patch.amplitude, -MAX_AMPLITUDE), MAX_AMPLITUDE)
    for axis in range(len(axes)):
        along = axes[axis]
        middle, reach = space.middles[patch.block, axis], space.reaches[patch.block, axis]
        if reach:
            along.centre = min(max(along.centre, middle - 10 * reach), middle + 10 * reach)
            along.frequency = min(max(along.frequency, -1e4 / reach), 1e4 / reach)
            if along.radius < UNBOUNDED:
                along.radius = min(max(along.radius, 1e-4 * reach), 10 * reach)
