"""New patches, and changes to one patch.

Lengths are drawn relative to the range of the coordinates, and steps from many scales at once,
so there is no step size to set. `middle` and `reach` are one block's, `(axes,)`.
"""

from typing import Any

import numpy as np
from numpy.random import Generator

import harness
from harness import Array

from . import tuning
from .patches import MAX_AMPLITUDE, UNBOUNDED, Space


@harness.inline
def below(rng: Generator, count: int) -> int:
    return int(rng.random() * count)


@harness.inline
def _log_uniform(rng: Generator, bounds: tuple[float, float]) -> float:
    low, high = bounds
    return float(low * (high / low) ** rng.random())


@harness.inline
def _uniform(rng: Generator) -> float:
    return 2 * rng.random() - 1


@harness.inline
def either_sign(rng: Generator) -> float:
    return 1.0 if rng.random() < 0.5 else -1.0


@harness.inline
def amplitude_step(rng: Generator, patch: Any, shares: tuple[float, float]) -> float:
    size = abs(patch.amplitude) + tuning.AMPLITUDE_FLOOR
    return float(either_sign(rng) * _log_uniform(rng, shares) * size)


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
    amplitudes = tuning.GUESSED_AMPLITUDE if bold else tuning.NEW_AMPLITUDE
    patch.amplitude = either_sign(rng) * _log_uniform(rng, amplitudes)
    patch.phase, patch.softness = rng.random(), below(rng, 2)
    relative = False
    if rng.random() < tuning.RELATIVE_CHANCE:
        for axis in range(space.absolute, len(axes)):
            relative |= reach[axis] > 0
    waving = rng.random() < tuning.WAVE_CHANCE
    if relative:
        size = _log_uniform(rng, tuning.RELATIVE_SIZE)
        partly_bounded = rng.random() < tuning.RELATIVE_PARTLY_BOUNDED_CHANCE
    else:
        least = tuning.SMALLEST_ABSOLUTE_SIZE
        size = least + (1 - least) * rng.random() ** tuning.ABSOLUTE_SIZE_SKEW
        partly_bounded = rng.random() < tuning.ABSOLUTE_PARTLY_BOUNDED_CHANCE
    bounded_share = rng.random() if partly_bounded else 1.0
    if bold and rng.random() < tuning.TEXTURE_CHANCE:
        size = _log_uniform(rng, tuning.TEXTURE_SIZE)
        waving, bounded_share = True, tuning.TEXTURE_BOUNDED_SHARE
    scatter = tuning.MOST_RELATIVE_SCATTER * rng.random()
    for axis in range(len(axes)):
        along = axes[axis]
        along.centre, along.radius, along.frequency = middle[axis], UNBOUNDED, 0.0
        if not reach[axis] or (axis >= space.absolute) != relative:
            continue
        radius = reach[axis] * size * np.exp(tuning.LOG_RADIUS_SD * rng.standard_normal())
        if rng.random() < bounded_share:
            along.radius = radius
            # A relative patch tends to connect neighbours; an absolute one lies anywhere.
            if relative:
                along.centre += radius * scatter * rng.standard_normal()
            else:
                along.centre += (reach[axis] + radius / 2) * _uniform(rng)
        if waving:
            along.frequency = tuning.PERIODS_PER_RADIUS_SD * rng.standard_normal() / radius


@harness.inline
def move_edge(rng: Generator, axes: Array, reach: Array) -> None:
    axis = choose_axis(rng, axes, reach, True)
    if axis >= 0:
        growth = np.exp(_log_uniform(rng, tuning.EDGE_STEP) * rng.standard_normal()) - 1
        axes[axis].centre += either_sign(rng) * growth * axes[axis].radius
        axes[axis].radius += growth * axes[axis].radius


@harness.inline
def nudge(rng: Generator, axes: Array) -> None:
    """Move and resize the region."""
    step = _log_uniform(rng, tuning.NUDGE_STEP)
    zoom = np.exp(step * rng.standard_normal())
    for axis in range(len(axes)):
        if axes[axis].radius < UNBOUNDED:
            axes[axis].centre += step * axes[axis].radius * rng.standard_normal()
            axes[axis].radius *= zoom


@harness.inline
def retune(rng: Generator, patch: Any, axes: Array, reach: Array) -> None:
    """Change the wave, or make a constant patch wave gently."""
    step = _log_uniform(rng, tuning.FREQUENCY_STEP)
    waving = bounded = False
    for axis in range(len(axes)):
        waving |= axes[axis].frequency != 0
        bounded |= axes[axis].radius < UNBOUNDED
    phase = patch.phase if waving else 0.0
    patch.phase = phase + tuning.PHASE_STEP_SHARE * step * rng.standard_normal()
    for axis in range(len(axes)):
        along = axes[axis]
        used = along.frequency != 0 or along.radius < UNBOUNDED
        if reach[axis] and (used or not (waving or bounded)):
            along.frequency += step * rng.standard_normal() / min(along.radius, reach[axis])


@harness.inline
def soften(rng: Generator, patch: Any, axes: Array) -> None:
    """Change the softness of the edges, and sometimes drop the wave."""
    patch.softness = min(max(patch.softness + tuning.SOFTNESS_SD * rng.standard_normal(), 0.0), 1.0)
    if rng.random() < tuning.DROP_WAVE_CHANCE:
        for axis in range(len(axes)):
            axes[axis].frequency = 0.0


@harness.inline
def toggle_bound(rng: Generator, axes: Array, middle: Array, reach: Array) -> None:
    """Free one axis or bound it. This is how a region comes to mix both kinds of coordinates."""
    axis = choose_axis(rng, axes, reach, False)
    if axis >= 0 and axes[axis].radius < UNBOUNDED:
        axes[axis].radius = UNBOUNDED
    elif axis >= 0:
        axes[axis].radius = reach[axis] * (tuning.SMALLEST_NEW_BOUND + rng.random())
        axes[axis].centre = middle[axis] + reach[axis] * _uniform(rng)


@harness.inline
def step_aside(rng: Generator, patch: Any, axes: Array, reach: Array) -> None:
    """Turn a copy into a neighbour of its original: a scale that worked once is tried again."""
    size = abs(patch.amplitude) + tuning.COPY_AMPLITUDE_FLOOR
    patch.amplitude = size * either_sign(rng) * _log_uniform(rng, tuning.COPY_AMPLITUDE)
    axis = choose_axis(rng, axes, reach, True)
    if axis >= 0 and rng.random() < tuning.COPY_ADJOINS_CHANCE:
        axes[axis].centre += 2 * either_sign(rng) * axes[axis].radius
        return
    for axis in range(len(axes)):
        if axes[axis].radius < UNBOUNDED:
            axes[axis].centre += axes[axis].radius * rng.standard_normal()
            axes[axis].radius *= _log_uniform(rng, tuning.COPY_RADIUS)


@harness.inline
def cut(rng: Generator, one: Any, other: Any, middle: float, reach: float) -> None:
    """Share a region out between two copies of a patch, along the axis that these records are."""
    bounded = one.radius < UNBOUNDED
    centre = one.centre if bounded else middle
    radius = one.radius if bounded else tuning.SPLIT_UNBOUNDED_RADIUS * reach
    share, side = 0.5 + tuning.SPLIT_MOST_OFF_CENTRE * _uniform(rng), either_sign(rng)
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
            furthest, fastest = tuning.FURTHEST_CENTRE * reach, tuning.MOST_PERIODS / reach
            along.centre = min(max(along.centre, middle - furthest), middle + furthest)
            along.frequency = min(max(along.frequency, -fastest), fastest)
            if along.radius < UNBOUNDED:
                radius = max(along.radius, tuning.SMALLEST_RADIUS * reach)
                along.radius = min(radius, tuning.LARGEST_RADIUS * reach)
