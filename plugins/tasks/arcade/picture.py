"""An episode as a GIF."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from .episodes import Film
from .state import SIDE

_CELL, _CAPTION, _LEGEND = 24, 20, 96
_FRAME_MS, _LAST_FRAME_MS = 80, 1500
# Later ones are drawn over earlier ones. The aliens' direction shows in their motion.
_COLOURS = {
    "trail": "#a9d3ee",
    "brick": "#e69f00",
    "alien": "#009e73",
    "paddle": "#333333",
    "cannon": "#333333",
    "ball": "#0072b2",
    "own-shot": "#0072b2",
    "enemy-shot": "#d55e00",
}


def write_gif(film: Film, channels: Sequence[str], path: Path) -> None:
    shown = [name for name in _COLOURS if name in channels]
    side = SIDE * _CELL
    blank = Image.new("P", (side + _LEGEND, side + _CAPTION), "white")
    pen = ImageDraw.Draw(blank)
    pen.rectangle((0, _CAPTION, side, _CAPTION + side), "#f0f0ec")
    for place, name in enumerate(shown):
        top = _CAPTION + 6 + 20 * place
        pen.rectangle((side + 8, top, side + 18, top + 10), _COLOURS[name])
        pen.text((side + 24, top - 1), name.replace("-", " "), "black")

    images, totals = [], np.cumsum([0, *film.points])
    for step, frame in enumerate(film.frames):
        images.append(image := blank.copy())
        pen = ImageDraw.Draw(image)
        for name in shown:
            for row, column in np.argwhere(frame[channels.index(name)]):
                left, top = column * _CELL, _CAPTION + row * _CELL
                pen.rectangle(
                    (left + 1, top + 1, left + _CELL - 1, top + _CELL - 1), _COLOURS[name]
                )
        pen.text((4, 4), f"step {step}    points {totals[step]}", "black")
    pen.text((side - 60, 4), "game over" if film.has_ended else "time is up", "black")
    durations = [_FRAME_MS] * (len(images) - 1) + [_LAST_FRAME_MS]
    images[0].save(path, save_all=True, append_images=images[1:], duration=durations, loop=0)
