"""What the games share: the field, the actions and the record of a game in progress.

A cell is `row * SIDE + column`, with row 0 on top, and an input is `channel * CELLS + cell`. A game
lists its lit inputs in two parts, so that a network need not add up the larger part at every step.
"""

from typing import Any

import numpy as np

import harness

SIDE = 10
CELLS = SIDE * SIDE
LAST = SIDE - 1
NONE, LEFT, RIGHT, FIRE = range(4)
ABSENT = -1
SPRITES, MOST_ALIENS = 4, 24

STATE = np.dtype(
    [
        # What is shown: inputs that seldom change, and those that move at every step.
        ("scenery", np.int64, 2 * MOST_ALIENS),
        ("scenery_count", np.int64),
        ("scenery_is_new", np.int64),
        ("sprites", np.int64, SPRITES),
        # Both games
        ("player", np.int64),
        ("across", np.int64),
        ("has_ended", np.int64),
        # Breakout
        ("ball_row", np.int64),
        ("ball_column", np.int64),
        ("down", np.int64),
        ("bricks", np.int64),
        ("aimed_at_brick", np.int64),
        # Space Invaders
        ("aliens", np.int64, MOST_ALIENS),
        ("alien_count", np.int64),
        ("is_alien", np.uint8, CELLS),
        ("own_shots", np.int64, 2),
        ("enemy_shot", np.int64),
        ("period", np.int64),
        ("move_timer", np.int64),
        ("shot_timer", np.int64),
        ("wait", np.int64),
    ],
    align=True,
)


@harness.inline
def move_player(game: Any, action: int) -> None:
    """The paddle or the cannon. `player` is its column, on the last row."""
    game.player = min(max(game.player + (action == RIGHT) - (action == LEFT), 0), LAST)


@harness.inline
def player_cell(game: Any) -> Any:
    return LAST * SIDE + game.player
