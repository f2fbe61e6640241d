"""The network's forward pass for one game in progress.

Inputs are 0 or 1, so the hidden layer's sums are the weights' rows for the lit inputs, added up.
Indices are unsigned, which lets the loops vectorise.
"""

from typing import Any

import numpy as np

import harness
from harness import Array

from .state import ABSENT

f32, u64 = np.float32, np.uint64

_LANES = 32
# Rows of the scratch array. The four actions' weights follow.
_SCENERY, _FIRST_ACTION, _ROWS = 0, 1, 5


def scratch(hidden: int) -> Array:
    """Zeros, padded to whole vectors so that no loop ends in a slow scalar remainder.

    The padding reads on into the next row of weights, and the actions give it a weight of zero. At
    least four rows follow the last input's, which limits the padding of a tiny layer.
    """
    rows = harness.aligned((_ROWS, min(hidden + -hidden % _LANES, 5 * hidden)))
    rows[:] = 0
    return rows


@harness.inline
def load_actions(
    weights: Array, first: int, hidden: int, actions: int, rows: Array, biases: Array
) -> None:
    """Lay out the actions' weights, which begin at `first`, with a row for each action."""
    for action in range(actions):
        for node in range(hidden):
            rows[_FIRST_ACTION + action, node] = weights[first + node * actions + action]
        biases[action] = weights[first + hidden * actions + action]


@harness.inline
def see_scenery(game: Any, weights: Array, bias: int, hidden: int, rows: Array) -> None:
    """Sum the hidden layer's biases, which are row `bias`, and the scenery's rows."""
    span, count = u64(rows.shape[1]), game.scenery_count
    for j in range(span):
        rows[_SCENERY, j] = weights[u64(bias * hidden) + j]
    for k in range(0, count, 4):
        a, has_a = _row(game.scenery[k], hidden)
        b, has_b = _row(game.scenery[k + 1] if k + 1 < count else ABSENT, hidden)
        c, has_c = _row(game.scenery[k + 2] if k + 2 < count else ABSENT, hidden)
        d, has_d = _row(game.scenery[k + 3] if k + 3 < count else ABSENT, hidden)
        for j in range(span):
            pair = has_a * weights[a + j] + has_b * weights[b + j]
            rows[_SCENERY, j] += pair + has_c * weights[c + j] + has_d * weights[d + j]
    game.scenery_is_new = False


@harness.inline
def _row(lit: int, hidden: int) -> tuple[Any, Any]:
    """Where an input's weights begin, and a factor of 1, or of 0 if it is absent."""
    return u64(max(lit, 0) * hidden), f32(lit != ABSENT)


# A sum over the hidden nodes vectorises only if its terms may be reordered.
@harness.kernel(fastmath={"contract", "reassoc"}, forceinline=True)
def choose(game: Any, weights: Array, hidden: int, rows: Array, biases: Array) -> int:
    """The action with the largest output, the first one on a tie."""
    a, has_a = _row(game.sprites[0], hidden)
    b, has_b = _row(game.sprites[1], hidden)
    c, has_c = _row(game.sprites[2], hidden)
    d, has_d = _row(game.sprites[3], hidden)
    none = left = right = fire = f32(0)
    for j in range(u64(rows.shape[1])):
        total = rows[_SCENERY, j] + has_a * weights[a + j] + has_b * weights[b + j]
        total += has_c * weights[c + j] + has_d * weights[d + j]
        value = total if total > 0 else f32(0)
        none += value * rows[_FIRST_ACTION, j]
        left += value * rows[_FIRST_ACTION + 1, j]
        right += value * rows[_FIRST_ACTION + 2, j]
        fire += value * rows[_FIRST_ACTION + 3, j]
    best, largest = 0, none + biases[0]
    for action, output in enumerate((left + biases[1], right + biases[2], fire + biases[3]), 1):
        if output > largest:
            best, largest = action, output
    return best
