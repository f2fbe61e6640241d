"""What all figures share: type, colours and layout."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from harness.analysis.wording import one_line
from harness.api.arrays import Array
from harness.suite.plan import Plan

# Okabe and Ito's colours, then some of Paul Tol's. Each set is safe for colour-blind readers;
# between the sets, dashes and markers make sure.
_COLOURS = [
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9"),
    *("#332288", "#999933", "#882255", "#44AA99", "#CC6677", "#117733"),
]
_SET_SIZE = 6
_DASHES = ["-", "--", "-.", ":"]
_MARKERS = "os^DvP<X>hp"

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
    "legend.frameon": False,
    "legend.handlelength": 2.8,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,
}

# Inches. Fixed margins take half the time of a layout engine.
_WIDTH = 7.0
_AXIS_LABELS = 0.68
_TITLE = 0.26
_LETTER = 0.072
_LEGEND_ROW = 0.18
_LEGEND_KEY = 0.55

_LONGEST_LABEL = 36
_LARGEST = 1e300


class Look(NamedTuple):
    color: str
    linestyle: str
    marker: str


class Drawing(NamedTuple):
    name: str
    """The end of its files' names."""
    figure: Figure
    caption: str


def method_looks(manifest: Plan) -> dict[str, Look]:
    """One look for each label of the suite. Reference methods are black."""
    methods = {m.label: m for experiment in manifest.experiments for m in experiment.methods}
    references = [label for label, method in methods.items() if method.uses_target]
    others = [label for label in methods if label not in references]
    return {
        label: Look(
            _COLOURS[index % len(_COLOURS)],
            _DASHES[index // _SET_SIZE % len(_DASHES)],
            _MARKERS[index % len(_MARKERS)],
        )
        for index, label in enumerate(others)
    } | {
        label: Look("#000000", _DASHES[(index + 1) % len(_DASHES)], "x")
        for index, label in enumerate(references)
    }


@contextmanager
def house_style() -> Iterator[None]:
    """Our settings, whatever the user's are."""
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def short(label: str) -> str:
    return one_line(label, _LONGEST_LABEL)


def text_width(labels: Sequence[str]) -> float:
    return _LETTER * max(len(short(label)) for label in labels)


def drawable(values: Array) -> Array:
    """Matplotlib's ticks overflow near the largest float."""
    return np.asarray(np.clip(values, -_LARGEST, _LARGEST))


def panels(
    count: int,
    columns: int,
    height: float,
    *,
    legend: dict[str, Look] | None = None,
    width: float = _WIDTH,
    left: float = _AXIS_LABELS,
    right: float = 0.15,
    gap: float = _AXIS_LABELS,
    below: float = 0.45,
    first_column: float = 1.0,
) -> tuple[Figure, list[Axes]]:
    """A grid of axes, each `height` inches high, over a legend of methods.

    The first column is `first_column` times as wide as the others.
    """
    legend = legend or {}
    entries = sorted((text_width([label]) + _LEGEND_KEY for label in legend), reverse=True)
    legend_rows = math.ceil(len(legend) / max(1, (np.cumsum(entries) <= width).sum()))
    rows, row_height = math.ceil(count / columns), _TITLE + height + below
    total = rows * row_height + (legend_rows * _LEGEND_ROW + 0.1 if legend else 0)
    figure = Figure(figsize=(width, total))

    shares = np.array([first_column] + [1.0] * (columns - 1))
    widths = shares / shares.sum() * (width - left - right - gap * (columns - 1))
    axes = []
    for index in range(count):
        row, column = divmod(index, columns)
        x, y = left + widths[:column].sum() + column * gap, total - (row + 1) * row_height + below
        axes.append(figure.add_axes((x / width, y / total, widths[column] / width, height / total)))
        axes[-1].locator_params(nbins=5)
    if legend:
        figure.legend(
            [Line2D([], [], **look._asdict()) for look in legend.values()],
            [short(label) for label in legend],
            loc="outside lower center",
            ncols=math.ceil(len(legend) / legend_rows),
            columnspacing=1.2,
        )
    return figure, axes


def save(figure: Figure, stem: Path) -> list[Path]:
    png, pdf = stem.with_suffix(".png"), stem.with_suffix(".pdf")
    figure.savefig(png, dpi=170, pil_kwargs={"compress_level": 3})
    figure.savefig(pdf, dpi=300, metadata={"CreationDate": None})
    return [png, pdf]
