"""The kernel that shows images to networks.

An output's input is linear in the image, so the response to a shape at a place is summed once for
each network, and a trial adds two responses. Indices are unsigned, which lets the loops vectorise.
"""

from typing import Any

import numpy as np

import harness
from harness import Array

from .scene import Scene, Trials

# Responses are padded to a multiple of this, so that no loop ends in a slow scalar remainder.
_LANES = 64
_LOW_BITS = 2**31 - 1


@harness.inline
def _respond(weights: Array, first: Any, lit: Array, outputs: Any, response: Array) -> None:
    """Sum the outgoing weights of the lit cells, where those of cell 0 start at `first`."""
    # The padding takes in the weights that follow, as far as there are any. Nothing uses it.
    remaining: Any = len(weights) - np.int64(first + lit[-1] * outputs)
    span = np.uint64(min(len(response), remaining))
    grouped = len(lit) - len(lit) % 3
    for cell in range(0, grouped, 3):
        a = first + lit[cell] * outputs
        b = first + lit[cell + 1] * outputs
        c = first + lit[cell + 2] * outputs
        for j in range(span):
            so_far = response[j] if cell else np.float32(0)
            response[j] = so_far + weights[a + j] + weights[b + j] + weights[c + j]
    for cell in range(grouped, len(lit)):
        a = first + lit[cell] * outputs
        for j in range(span):
            response[j] = (response[j] if cell else np.float32(0)) + weights[a + j]


@harness.inline
def _strongest(one: Array, other: Array, outputs: int) -> int:
    """The first output at which the sum of two responses is largest."""
    # A maximum vectorises only over integers: here the sum's rank, with the place below it.
    lowest = best = -(2**63)
    for j in range(len(one)):
        bits = int(np.float32(one[j] + other[j]).view(np.int32))
        rank = bits ^ _LOW_BITS if bits < 0 else bits
        best = max(best, (rank << 32) + (_LOW_BITS - j) if j < outputs else lowest)
    return _LOW_BITS - (best & _LOW_BITS)


@harness.kernel
def _answer(
    weights: Array,
    size: int,
    shapes: tuple[Array, Array],
    middle: Array,
    trials: Trials,
    responses: Array,
    answers: Array,
    distances: Array,
) -> None:
    """`weights` is the flat batch; `responses` is room for `(shape, corner, padded outputs)`."""
    cells = size * size
    known_for = np.full((2, cells), -1)
    for network in range(len(answers)):
        for shape in range(2):
            corners, lit = trials[shape], shapes[shape]
            for trial in range(answers.shape[1]):
                corner = corners[network, trial]
                if known_for[shape, corner] != network:
                    known_for[shape, corner] = network
                    first = np.uint64((network * cells + corner) * cells)
                    _respond(weights, first, lit, np.uint64(cells), responses[shape, corner])
        for trial in range(answers.shape[1]):
            target, distractor = trials.targets[network, trial], trials.distractors[network, trial]
            answers[network, trial] = _strongest(
                responses[0, target], responses[1, distractor], cells
            )
        for trial in range(answers.shape[1]):
            row, column = divmod(answers[network, trial], np.uint32(size))
            top, left = divmod(trials.targets[network, trial], np.uint32(size))
            down, across = row - (top + middle[0]), column - (left + middle[1])
            distances[network, trial] = np.sqrt(down * down + across * across)


def answer(weights: Array, scene: Scene, trials: Trials) -> tuple[Array, Array]:
    """The cells that networks point at, and how far off each is: `(networks, trials)`."""
    cells = scene.size**2
    if weights.shape != (len(trials.targets), cells**2):
        expected = (len(trials.targets), cells**2)
        raise ValueError(f"expected weights of shape {expected}, got {weights.shape}")
    shapes = scene.lit_cells(scene.target), scene.lit_cells(scene.distractor)
    responses = np.empty((2, cells, cells + -cells % _LANES), np.float32)
    answers, distances = np.empty_like(trials.targets), np.empty(trials.targets.shape)
    flat = harness.as_float32(weights).ravel()
    _answer(flat, scene.size, shapes, scene.middle, trials, responses, answers, distances)
    return answers, distances
