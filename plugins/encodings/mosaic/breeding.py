"""Children, from crossover by slot and from edits to their patches."""

import numpy as np
from numpy.random import Generator

import harness
from harness import Array

from . import shapes, tuning
from .canvas import NO_PARENT
from .patches import EMPTY, Pool, Space
from .shapes import below
from .tuning import Edit

_LOTS = np.repeat(list(tuning.EDIT_ODDS), list(tuning.EDIT_ODDS.values()))


def room_for_child(space: Space) -> int:
    """The most patches that one child adds to the pool."""
    return max(2 * tuning.MOST_EDITS, tuning.GUESSED_PATCHES_PER_BLOCK * len(space.middles))


@harness.inline
def _choose_slots(rng: Generator, genome: Array) -> tuple[int, int]:
    """A random full slot and a random empty one; -1 where there is none."""
    count = 0
    for slot in range(len(genome)):
        count += genome[slot] != EMPTY
    fulls, empties = below(rng, count), below(rng, len(genome) - count)
    full = empty = -1
    for slot in range(len(genome)):
        if genome[slot] != EMPTY:
            full = slot if fulls == 0 else full
            fulls -= 1
        else:
            empty = slot if empties == 0 else empty
            empties -= 1
    return full, empty


@harness.inline
def _copy(pool: Pool, original: int, new: int) -> None:
    pool.patches[new] = pool.patches[original]
    for axis in range(pool.axes.shape[1]):
        pool.axes[new, axis] = pool.axes[original, axis]


@harness.inline
def _edit(rng: Generator, genome: Array, pool: Pool, new: int, space: Space, guess: bool) -> None:
    """One random edit. It may use the pool's patches `new` and `new + 1`."""
    kind = _LOTS[below(rng, len(_LOTS))]
    slot, spare = _choose_slots(rng, genome)
    patch, axes = pool.patches[new], pool.axes[new]
    if guess or slot < 0 or kind == Edit.ADD:
        shapes.invent(rng, patch, axes, space, guess)
        genome[spare if spare >= 0 else slot] = new
        return
    if kind == Edit.DELETE:
        genome[slot] = EMPTY
        return
    original = genome[slot]
    _copy(pool, original, new)
    middle, reach = space.middles[patch.block], space.reaches[patch.block]
    if kind == Edit.COPY and spare >= 0:
        shapes.step_aside(rng, patch, axes, reach)
        slot = spare
    elif kind == Edit.SPLIT and spare >= 0:
        bounded_only = rng.random() < tuning.SPLIT_BOUNDED_AXIS_CHANCE
        axis = shapes.choose_axis(rng, axes, reach, bounded_only)
        if axis >= 0:
            _copy(pool, original, new + 1)
            shapes.cut(rng, axes[axis], pool.axes[new + 1, axis], middle[axis], reach[axis])
            shapes.confine(pool.patches[new + 1], pool.axes[new + 1], space)
            genome[spare] = new + 1
        patch.amplitude += shapes.amplitude_step(rng, patch, tuning.SPLIT_AMPLITUDE_STEP)
    elif kind == Edit.EDGE:
        shapes.move_edge(rng, axes, reach)
    elif kind == Edit.NUDGE:
        shapes.nudge(rng, axes)
    elif kind == Edit.WAVE:
        shapes.retune(rng, patch, axes, reach)
    elif kind == Edit.SOFTNESS:
        shapes.soften(rng, patch, axes)
    elif kind == Edit.BOUND:
        shapes.toggle_bound(rng, axes, middle, reach)
    else:
        step = shapes.amplitude_step(rng, patch, tuning.AMPLITUDE_STEP)
        patch.amplitude += step
        # Where two patches overlap, neither amplitude can improve alone.
        if kind == Edit.TRADE:
            partner = _choose_slots(rng, genome)[0]
            _copy(pool, genome[partner], new + 1)
            same_way = rng.random() < tuning.TRADE_SAME_WAY_CHANCE
            pool.patches[new + 1].amplitude += step if same_way else -step
            shapes.confine(pool.patches[new + 1], pool.axes[new + 1], space)
            genome[partner] = new + 1
    shapes.confine(patch, axes, space)
    genome[slot] = new


@harness.kernel
def breed(
    rng: Generator,
    parents: Array,
    pool: Pool,
    free: int,
    space: Space,
    guess: bool,
    children: Array,
    origins: Array,
) -> None:
    """Fill blank `children`, and the pool from `free` on. Guesses owe nothing to the parents.

    The last slot of a genome is not bred. `origins` receives each child's first parent.
    """
    slots = children.shape[1] - 1
    for child in range(len(children)):
        genome = children[child, :slots]
        if guess:
            origins[child] = NO_PARENT
            edits = 1 + below(rng, tuning.GUESSED_PATCHES_PER_BLOCK * len(space.middles))
        else:
            mother = origins[child] = below(rng, len(parents))
            father = below(rng, len(parents)) if rng.random() < tuning.CROSSOVER_CHANCE else mother
            crossed = False
            for slot in range(slots):
                genome[slot] = parents[mother, slot]
                if genome[slot] != parents[father, slot] and rng.random() < 0.5:
                    genome[slot], crossed = parents[father, slot], True
            edits = 0 if crossed and rng.random() < tuning.UNEDITED_CROSS_CHANCE else 1
            while 0 < edits < tuning.MOST_EDITS and rng.random() < tuning.FURTHER_EDIT_CHANCE:
                edits += 1
        for _ in range(edits):
            _edit(rng, genome, pool, free, space, guess)
            free += 1 if guess else 2
