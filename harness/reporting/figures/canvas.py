"""What all figures share: their style, their layout and their files."""

import io
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from rich.cells import cell_len

from harness.api.arrays import Array

from .fonts import font_settings
from .looks import Look
from .printed import Plate

_STYLE: dict[Any, Any] = {
    "font.size": 8.5,
    "axes.titlesize": 8.5,
    "axes.titley": 1.0,  # a fixed place saves measuring every label
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.formatter.limits": (-3, 5),
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "svg.fonttype": "none",
    "svg.hashsalt": "harness",
    "text.parse_math": False,
}

# Inches. Fixed margins take half the time of a layout engine.
_WIDTH = 7.0
_AXIS_LABELS = 0.68
_TITLE = 0.26
_LETTER = 0.07
_LEGEND_ROW = 0.18
_LEGEND_KEY = 0.55

_LARGEST = 1e300


class Drawing(NamedTuple):
    name: str
    """The end of its files' names."""
    figure: Figure
    caption: str


@contextmanager
def house_style(text: str) -> Iterator[None]:
    """Our settings, whatever the user's are, with fonts for the text that is to be drawn."""
    with mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update(_STYLE | font_settings(text))
        yield


def text_width(texts: Sequence[str]) -> float:
    return _LETTER * max(map(cell_len, texts))


def drawable(values: Array) -> Array:
    """Matplotlib's ticks overflow near the largest float."""
    return np.asarray(np.clip(values, -_LARGEST, _LARGEST))


def panels(
    count: int,
    columns: int,
    height: float,
    *,
    legend: Sequence[Look] = (),
    width: float = _WIDTH,
    left: float = _AXIS_LABELS,
    right: float = 0.15,
    gap: float = _AXIS_LABELS,
    below: float = 0.45,
    first_column: float = 1.0,
    above: float = _TITLE,
) -> tuple[Figure, list[Axes]]:
    """A grid of axes, each `height` inches high, over a legend of methods.

    The first column is `first_column` times as wide as the others.
    """
    keys = _legend_columns(legend, width)
    rows, row_height = math.ceil(count / columns), above + height + below
    total = rows * row_height + (len(keys[0]) * _LEGEND_ROW + 0.1 if keys else 0)
    figure = Figure(figsize=(width, total))

    shares = np.array([first_column] + [1.0] * (columns - 1))
    widths = shares / shares.sum() * (width - left - right - gap * (columns - 1))
    axes = []
    for index in range(count):
        row, column = divmod(index, columns)
        x, y = left + widths[:column].sum() + column * gap, total - (row + 1) * row_height + below
        axes.append(figure.add_axes((x / width, y / total, widths[column] / width, height / total)))
        axes[-1].locator_params(nbins=5)
        # Fixed places save measuring every tick, in each of the three formats.
        axes[-1].xaxis.set_label_coords(0.5, (0.2 - below) / height)
        axes[-1].yaxis.set_label_coords((0.2 - _AXIS_LABELS) / widths[column], 0.5)
    _draw_legend(figure, keys)
    return figure, axes


def _legend_columns(legend: Sequence[Look], width: float) -> list[Sequence[Look]]:
    """With as few rows as fit the width."""
    columns: list[Sequence[Look]] = []
    for rows in range(1, len(legend) + 1):
        columns = [legend[start : start + rows] for start in range(0, len(legend), rows)]
        if sum(map(_column_width, columns)) <= width:
            break
    return columns


def _column_width(column: Sequence[Look]) -> float:
    return text_width([look.name for look in column]) + _LEGEND_KEY


def _draw_legend(figure: Figure, columns: list[Sequence[Look]]) -> None:
    """Placed by inches: Matplotlib's own legend took a third of the time to draw a figure."""
    widths = list(map(_column_width, columns))
    x, inches = (figure.get_figwidth() - sum(widths)) / 2 + 0.08, figure.dpi_scale_trans
    for column, width in zip(columns, widths, strict=True):
        for row, look in enumerate(column):
            y = (len(columns[0]) - row - 0.2) * _LEGEND_ROW
            key = Line2D([x, x + 0.16, x + 0.32], [y] * 3, markevery=[1], **look.style)
            key.set_transform(inches)
            figure.add_artist(key)
            figure.text(
                x + 0.39, y, look.name, va="center_baseline", transform=inches, gid=look.gid
            )
        x += width


def print_plate(drawing: Drawing, owner: str) -> Plate:
    def printed(kind: str, **options: Any) -> bytes:
        drawing.figure.savefig(file := io.BytesIO(), format=kind, **options)
        return file.getvalue()

    return Plate(
        f"{owner}-{drawing.name}",
        drawing.caption,
        drawing.figure.get_figwidth(),
        printed("png", dpi=170, pil_kwargs={"compress_level": 3}),
        printed("pdf", dpi=300, metadata={"CreationDate": None}),
        printed("svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])),
    )
