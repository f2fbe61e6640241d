"""Pictures of champions."""

import base64
import io
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from PIL import Image

from harness.analysis.wording import count, number
from harness.api.arrays import Array
from harness.store.results import Results

from .figures.canvas import drawable, house_style, panels, short

_THUMBNAIL = (520, 260)
_LARGEST_ANIMATION = 400_000


class Picture(NamedTuple):
    name: str
    address: str
    """A data URI."""


def draw_weights(blocks: dict[str, Array], path: Path | IO[bytes], dpi: int = 100) -> None:
    """Write a PNG of each block's `(sources, targets)` matrix, on one colour scale."""
    matrices = [drawable(matrix.astype(float)) for matrix in blocks.values()]
    limit = max(np.abs(m[np.isfinite(m)]).max(initial=0.0) for m in matrices) or 1.0
    with house_style():
        columns = min(len(blocks), 4)
        width = 2.1 * columns + 0.9
        figure, grid = panels(
            len(blocks), columns, 1.8, width=width, left=0.3, right=0.9, gap=0.3, below=0.3
        )
        for axes, name, matrix in zip(grid, blocks, matrices, strict=True):
            image = axes.imshow(matrix, cmap="RdBu_r", vmin=-limit, vmax=limit, aspect="auto")
            axes.set(title=short(name), xticks=[], yticks=[])
            axes.set(xlabel=count(matrix.shape[1], "target"), ylabel=count(len(matrix), "source"))
            axes.spines[:].set_visible(True)
        row = grid[0].get_position()
        bar = figure.add_axes((1 - 0.78 / width, row.y0, 0.1 / width, row.height))
        levels = [-limit, 0.0, limit]
        figure.colorbar(image, bar).set_ticks(levels, labels=[number(level) for level in levels])
        figure.savefig(path, dpi=dpi, format="png")


def pictures_of(results: Results, run_id: str) -> list[Picture]:
    """Small copies of what has been drawn of a run; else its weights."""
    drawn = {path.name: path.read_bytes() for path in results.read_pictures(run_id)}
    if not drawn:
        weights = io.BytesIO()
        draw_weights(results.read_weights(run_id), weights)
        drawn = {"weights.png": weights.getvalue()}
    return [Picture(name, _shrink(content)) for name, content in drawn.items()]


def _shrink(content: bytes) -> str:
    with Image.open(io.BytesIO(content)) as image:
        if image.format == "GIF" and len(content) <= _LARGEST_ANIMATION:
            return data_uri(content, "gif")
        small = image.convert("RGBA")
    small.thumbnail(_THUMBNAIL)
    encoded = io.BytesIO()
    small.save(encoded, "WEBP", quality=75, method=0)
    return data_uri(encoded.getvalue(), "webp")


def data_uri(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
