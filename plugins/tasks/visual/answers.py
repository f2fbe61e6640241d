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
def _respond(weights: Array, first: Any, lit: Array, responses: Array, row: Any) -> None:
    """Sum the outgoing weights of the lit cells, where those of cell 0 start at `first`."""
    outputs, padded = np.uint64(len(responses) // 2), responses.shape[1]
    # The padding takes in the weights that follow, as far as there are any, and is then blanked.
    remaining: Any = len(weights) - np.int64(first + lit[-1] * outputs)
    span = np.uint64(min(padded, remaining))
    grouped = len(lit) - len(lit) % 3
    for cell in range(0, grouped, 3):
        a = first + lit[cell] * outputs
        b = first + lit[cell + 1] * outputs
        c = first + lit[cell + 2] * outputs
        for j in range(span):
            so_far = responses[row, j] if cell else np.float32(0)
            responses[row, j] = so_far + weights[a + j] + weights[b + j] + weights[c + j]
    for cell in range(grouped, len(lit)):
        a = first + lit[cell] * outputs
        for j in range(span):
            responses[row, j] = (responses[row, j] if cell else np.float32(0)) + weights[a + j]
    for j in range(outputs, np.uint64(padded)):
        responses[row, j] = -np.inf


@harness.inline
def _strongest(responses: Array, one: Any, other: Any) -> Any:
    """The first output at which the sum of two responses is largest."""
    # A maximum vectorises only over integers: here the sum's rank, with the place below it.
    best: Any = -(2**63)
    for j in range(responses.shape[1]):
        bits = np.float32(responses[one, j] + responses[other, j]).view(np.int32)
        rank = bits ^ ((bits >> 31) & _LOW_BITS)
        best = max(best, (rank << 32) + (_LOW_BITS - j))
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
    """`weights` is the flat batch. `responses` has a row for each shape at each corner."""
    cells = size * size
    known_for = np.full(len(responses), -1)
    targets, distractors = trials
    for network in range(len(answers)):
        for shape in range(2):
            corners, lit = trials[shape], shapes[shape]
            for trial in range(answers.shape[1]):
                corner = corners[network, trial]
                row = np.uint64(shape * cells + corner)
                if known_for[row] != network:
                    known_for[row] = network
                    first = np.uint64((network * cells + corner) * cells)
                    _respond(weights, first, lit, responses, row)
        for trial in range(answers.shape[1]):
            other = np.uint64(cells + distractors[network, trial])
            answers[network, trial] = _strongest(responses, targets[network, trial], other)
        for trial in range(answers.shape[1]):
            y, x = divmod(answers[network, trial], np.uint32(size))
            top, left = divmod(targets[network, trial], np.uint32(size))
            down, across = y - (top + middle[0]), x - (left + middle[1])
            distances[network, trial] = np.sqrt(down * down + across * across)


def answer(weights: Array, scene: Scene, trials: Trials) -> tuple[Array, Array]:
    """The cells that networks point at, and how far off each is: `(networks, trials)`."""
    cells = scene.size**2
    expected = (len(trials.targets), cells**2)
    if weights.shape != expected:
        raise ValueError(f"expected weights of shape {expected}, got {weights.shape}")
    shapes = scene.lit_cells(scene.target), scene.lit_cells(scene.distractor)
    responses = harness.aligned((2 * cells, cells + -cells % _LANES))
    answers, distances = np.empty_like(trials.targets), np.empty(trials.targets.shape)
    flat = harness.as_float32(weights).ravel()
    _answer(flat, scene.size, shapes, scene.middle, trials, responses, answers, distances)
    return answers, distances
