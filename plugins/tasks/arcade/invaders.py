"""Space Invaders. `aliens` lists their cells, and they all go `across` by 1 or -1.

The timers leave room for at most two of the cannon's shots, and one of the aliens', at a time.
"""

from typing import Any

import harness

from .state import ABSENT, CELLS, FIRE, LAST, MOST_ALIENS, SIDE, move_player, player_cell

CHANNELS = ("cannon", "alien", "going-left", "going-right", "own-shot", "enemy-shot")
_CANNON, _ALIEN, _GOING_LEFT, _GOING_RIGHT, _OWN_SHOT, _ENEMY_SHOT = range(
    0, len(CHANNELS) * CELLS, CELLS
)
RELOAD_STEPS, _ENEMY_RELOAD_STEPS = 5, 10
_FIRST_PERIOD, _SHORTEST_PERIOD = 12, 6
_FIRST_COLUMN, _COLUMNS = 2, 6


@harness.inline
def start(game: Any) -> None:
    game.player, game.has_ended, game.across = 5, False, -1
    game.period = game.move_timer = _FIRST_PERIOD
    game.shot_timer, game.wait = _ENEMY_RELOAD_STEPS, 0
    game.own_shots[0] = game.own_shots[1] = game.enemy_shot = ABSENT
    _restore_aliens(game)
    _show_sprites(game)


@harness.inline
def step(game: Any, action: int) -> int:
    """Returns the points scored."""
    if action == FIRE and not game.wait:
        game.own_shots[1], game.own_shots[0] = game.own_shots[0], player_cell(game)
        game.wait = RELOAD_STEPS
    move_player(game, action)
    _move_shots(game)
    cannon = player_cell(game)
    game.has_ended = game.enemy_shot == cannon or game.is_alien[cannon] == 1
    if not game.move_timer:
        game.move_timer = min(game.period, game.alien_count)
        _move_aliens(game)
        game.has_ended |= game.is_alien[cannon] == 1
    if not game.shot_timer:
        game.shot_timer, game.enemy_shot = _ENEMY_RELOAD_STEPS, _nearest_alien(game)
    points = _hit_aliens(game)
    game.move_timer -= 1
    game.shot_timer -= 1
    game.wait = max(game.wait - 1, 0)
    if not game.alien_count:
        game.period = max(game.period - 1, _SHORTEST_PERIOD)
        _restore_aliens(game)
    _show_sprites(game)
    return points


@harness.inline
def _move_shots(game: Any) -> None:
    for shot in range(2):
        game.own_shots[shot] = max(game.own_shots[shot] - SIDE, ABSENT)
    falls = ABSENT < game.enemy_shot < LAST * SIDE
    game.enemy_shot = game.enemy_shot + SIDE if falls else ABSENT


@harness.inline
def _move_aliens(game: Any) -> None:
    edge = LAST if game.across > 0 else 0
    at_edge = has_landed = False
    for alien in range(game.alien_count):
        at_edge |= game.aliens[alien] % SIDE == edge
        has_landed |= game.aliens[alien] >= LAST * SIDE
    shift = SIDE if at_edge else game.across
    if at_edge:
        game.across = -game.across
        game.has_ended |= has_landed
    for alien in range(game.alien_count):
        # Those that drop off the last row, as the game ends, are shown on the first.
        cell = game.aliens[alien] + shift
        game.aliens[alien] = cell if cell < CELLS else cell - CELLS
    _show_aliens(game)


@harness.inline
def _nearest_alien(game: Any) -> Any:
    """The lowest one in the nearest column to the cannon, or the left one of two as near."""
    for distance in range(SIDE):
        for column in (game.player - distance, game.player + distance):
            if 0 <= column <= LAST:
                for cell in range(LAST * SIDE + column, -1, -SIDE):
                    if game.is_alien[cell]:
                        return cell
    return ABSENT


@harness.inline
def _hit_aliens(game: Any) -> int:
    points = 0
    for shot in range(2):
        cell = game.own_shots[shot]
        if cell != ABSENT and game.is_alien[cell]:
            points += 1
            game.own_shots[shot] = ABSENT
            game.alien_count -= 1
            for alien in range(game.alien_count):
                if game.aliens[alien] == cell:
                    game.aliens[alien] = game.aliens[game.alien_count]
    if points:
        _show_aliens(game)
    return points


@harness.inline
def _restore_aliens(game: Any) -> None:
    for alien in range(MOST_ALIENS):
        game.aliens[alien] = alien // _COLUMNS * SIDE + _FIRST_COLUMN + alien % _COLUMNS
    game.alien_count = MOST_ALIENS
    _show_aliens(game)


@harness.inline
def _show_aliens(game: Any) -> None:
    for cell in range(CELLS):
        game.is_alien[cell] = 0
    going = _GOING_RIGHT if game.across > 0 else _GOING_LEFT
    for alien in range(game.alien_count):
        cell = game.aliens[alien]
        game.is_alien[cell] = 1
        game.scenery[2 * alien], game.scenery[2 * alien + 1] = _ALIEN + cell, going + cell
    game.scenery_count, game.scenery_is_new = 2 * game.alien_count, True


@harness.inline
def _shown(channel: int, cell: int) -> int:
    return ABSENT if cell == ABSENT else channel + cell


@harness.inline
def _show_sprites(game: Any) -> None:
    game.sprites[0] = _CANNON + player_cell(game)
    game.sprites[1] = _shown(_OWN_SHOT, game.own_shots[0])
    game.sprites[2] = _shown(_OWN_SHOT, game.own_shots[1])
    game.sprites[3] = _shown(_ENEMY_SHOT, game.enemy_shot)
