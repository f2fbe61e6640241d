"""Breakout. `bricks` has a bit for each cell; the ball goes `across` and `down` by 1 or -1."""

from typing import Any

import harness

from .state import ABSENT, CELLS, LAST, SIDE, move_player, player_cell

CHANNELS = ("paddle", "ball", "trail", "brick")
_PADDLE, _BALL, _TRAIL, _BRICK = range(0, len(CHANNELS) * CELLS, CELLS)
_FIRST_BRICK, _END_OF_BRICKS = SIDE, 4 * SIDE
_WALL = (1 << _END_OF_BRICKS) - (1 << _FIRST_BRICK)


@harness.inline
def start(game: Any, from_right: bool) -> None:
    game.player, game.has_ended, game.aimed_at_brick = 4, False, False
    game.ball_row, game.down = 3, 1
    game.ball_column, game.across = (LAST, -1) if from_right else (0, 1)
    _set_bricks(game, _WALL)
    _put_ball(game, game.ball_row, game.ball_column)


@harness.inline
def step(game: Any, action: int) -> int:
    """Returns the points scored."""
    move_player(game, action)
    row, column = game.ball_row + game.down, game.ball_column + game.across
    if not 0 <= column <= LAST:
        column, game.across = game.ball_column, -game.across

    points, cell = 0, row * SIDE + column
    aims_at_brick = _FIRST_BRICK <= cell < _END_OF_BRICKS and game.bricks >> cell & 1 == 1
    if row < 0:
        row, game.down = 0, 1
    elif aims_at_brick and not game.aimed_at_brick:
        points, row, game.down = 1, game.ball_row, -game.down
        _set_bricks(game, game.bricks - (1 << cell))
    elif row == LAST:
        if not game.bricks:
            _set_bricks(game, _WALL)
        if game.player == game.ball_column:
            row, game.down = game.ball_row, -1
        elif game.player == column:
            row, game.down, game.across = game.ball_row, -1, -game.across
        else:
            game.has_ended = True
    game.aimed_at_brick = aims_at_brick
    _put_ball(game, row, column)
    return points


@harness.inline
def _put_ball(game: Any, row: int, column: int) -> None:
    game.sprites[0] = _PADDLE + player_cell(game)
    game.sprites[1] = _BALL + row * SIDE + column
    game.sprites[2] = _TRAIL + game.ball_row * SIDE + game.ball_column
    game.sprites[3] = ABSENT
    game.ball_row, game.ball_column = row, column


@harness.inline
def _set_bricks(game: Any, bricks: int) -> None:
    count = 0
    for cell in range(_FIRST_BRICK, _END_OF_BRICKS):
        # Where there is no brick, the next cell overwrites this one.
        game.scenery[count] = _BRICK + cell
        count += bricks >> cell & 1
    game.bricks, game.scenery_count, game.scenery_is_new = bricks, count, True
