"""A network's weights. Pillow draws them, since a report has hundreds and Matplotlib is slow."""

from functools import cache
from pathlib import Path
from typing import IO

import matplotlib as mpl
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from harness.analysis.wording import count, number
from harness.api.arrays import Array

from .fonts import fonts_for
from .lettering import short

# Hundredths of an inch.
_TILE, _GAP, _LINE, _BAR, _LETTERS = 200, 36, 22, 90, 12
_COLUMNS = 4

_font = cache(ImageFont.truetype)


def draw_weights(blocks: dict[str, Array], path: Path | IO[bytes], dpi: int = 100) -> None:
    """Write a PNG of each block's `(sources, targets)` matrix, on one colour scale."""
    weights_image(blocks, dpi).save(path, "PNG")


def weights_image(blocks: dict[str, Array], dpi: int = 100) -> Image.Image:
    tile, gap, line, bar, letters = (n * dpi // 100 for n in (_TILE, _GAP, _LINE, _BAR, _LETTERS))
    limit = float(max(np.abs(m[np.isfinite(m)]).max(initial=0) for m in blocks.values())) or 1.0
    columns, rows = min(len(blocks), _COLUMNS), -(-len(blocks) // _COLUMNS)
    image = Image.new("RGB", (columns * (gap + tile) + bar, rows * (tile + 2 * line)), "white")

    def paint(values: Array, left: int, top: int, width: int) -> None:
        # Each pixel takes one weight, so a large matrix costs no more than a small one.
        down = np.arange(tile) * len(values) // tile
        across = np.arange(width) * values.shape[1] // width
        shares = values[np.ix_(down, across)].astype(float) / limit
        colours = mpl.colormaps["RdBu_r"]((shares + 1) / 2, bytes=True)
        image.paste(Image.fromarray(colours[..., :3]), (left, top))
        ImageDraw.Draw(image).rectangle((left - 1, top - 1, left + width, top + tile), None, "gray")

    def write(text: str, x: int, y: int, anchor: str = "mm", on: Image.Image = image) -> None:
        font = _font(fonts_for(text)[-1], letters)
        ImageDraw.Draw(on).text((x, y), text, "black", font, anchor)

    for index, (name, matrix) in enumerate(blocks.items()):
        row, column = divmod(index, _COLUMNS)
        left, top = gap + column * (gap + tile), line + row * (tile + 2 * line)
        paint(matrix, left, top, tile)
        write(short(name), left + tile // 2, top - line // 2)
        write(count(matrix.shape[1], "target"), left + tile // 2, top + tile + line // 2)
        side = Image.new("RGB", (tile, line - 2), "white")
        write(count(len(matrix), "source"), tile // 2, line // 2, on=side)
        image.paste(side.rotate(90, expand=True), (left - line, top))

    left = image.width - bar + letters
    paint(limit * np.linspace(1, -1, tile)[:, None], left, line, letters)
    for step, level in enumerate((limit, 0.0, -limit)):
        write(number(level), left + letters * 3 // 2, line + step * tile // 2, "lm")
    return image
