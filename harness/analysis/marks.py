"""The marks that figures are made of."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from harness.api.arrays import Array
from harness.suite.manifest import Experiment

from .canvas import Look, drawable, short
from .stats import Band
from .wording import number

_GOLDEN_RATIO = 0.6180339887


def line_with_band(
    axes: Axes, x: Array, band: Band, look: Look, crowd: int, markevery: slice | None = None
) -> None:
    """The more methods there are in the `crowd`, the fainter the band."""
    mean, low, high = map(drawable, band)
    axes.fill_between(x, low, high, color=look.color, alpha=min(0.2, 0.9 / crowd), linewidth=0)
    axes.plot(x, mean, markevery=markevery, **look._asdict())


def mean_with_bar(axes: Axes, place: Array, band: Band, look: Look, upright: bool) -> None:
    mean, low, high = map(drawable, band)
    (axes.vlines if upright else axes.hlines)(place, low, high, color=look.color, zorder=3)
    x, y = (place, mean) if upright else (mean, place)
    axes.plot(x, y, color=look.color, marker=look.marker, linestyle="", markersize=5, zorder=4)


def dots(axes: Axes, x: Array, y: Array, look: Look) -> None:
    axes.plot(
        drawable(x).ravel(),
        drawable(y).ravel(),
        linestyle="",
        marker=look.marker,
        color=look.color,
        alpha=0.55,
        markersize=1.5 if x.size > 500 else 2.8,
        markeredgewidth=0.5 if look.marker == "x" else 0,
    )


def jitter(count: int) -> Array:
    """Evenly scattered offsets within ±0.5."""
    return np.asarray((np.arange(count) * _GOLDEN_RATIO + 0.5) % 1 - 0.5)


def reference_lines(axes: Axes, experiment: Experiment, points: list[str], upright: bool) -> None:
    """The task's named levels; each only if it is the same for all that the axes show."""
    levels: dict[str, set[float]] = {}
    for cell in experiment.cells:
        for name, level in cell.reference_lines.items():
            if cell.point in points:
                levels.setdefault(name, set()).add(level)
    for name, (level, *others) in levels.items():
        if others:
            continue
        rule = axes.axvline if upright else axes.axhline
        rule(level, color="0.45", linewidth=0.7, linestyle=":", zorder=1)
        axes.annotate(
            short(name),
            (level, 1) if upright else (1, level),
            xycoords=("data", "axes fraction") if upright else ("axes fraction", "data"),
            xytext=(-1, 0) if upright else (0, 1),
            textcoords="offset points",
            rotation=90 if upright else 0,
            ha="right",
            va="top" if upright else "bottom",
            color="0.35",
            fontsize=7,
        )


def fit_scale(axes: Axes, values: Array, upright: bool) -> None:
    """For sizes and times: logarithmic if they span orders of magnitude, else from zero."""
    known = values[np.isfinite(values)]
    if len(known) and 0 < 50 * known.min() < known.max():
        axis = axes.yaxis if upright else axes.xaxis
        limits = known.min() / 1.5, known.max() * 1.5
        axes.set(**{f"{axis.axis_name}scale": "log", f"{axis.axis_name}lim": limits})
        axis.set_major_locator(LogLocator(numticks=4))
        axis.set_major_formatter(FuncFormatter(lambda value, _: number(value)))
        axis.set_minor_locator(NullLocator())
    else:
        axes.update_datalim([(0, 0)], updatex=not upright, updatey=upright)
        axes.locator_params("y" if upright else "x", nbins=3)
