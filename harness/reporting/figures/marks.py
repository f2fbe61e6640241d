"""The marks that figures are made of."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator

from harness.analysis.stats import Band
from harness.api.arrays import Array
from harness.suite.plan import Experiment

from .canvas import Look, drawable

_GOLDEN_RATIO = 0.6180339887
_REFERENCE_DASHES = (":", "--", "-.", "-")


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
        alpha=0.65,
        markersize=1.5 if x.size > 500 else 3.2,
        markeredgewidth=0.5 if look.marker == "x" else 0,
    )


def jitter(count: int) -> Array:
    """Evenly scattered offsets within ±0.5."""
    return np.asarray((np.arange(count) * _GOLDEN_RATIO + 0.5) % 1 - 0.5)


def reference_looks(experiment: Experiment) -> dict[str, Look]:
    names = dict.fromkeys(name for cell in experiment.cells for name in cell.reference_lines)
    return {name: Look("0.45", dashes, "") for name, dashes in zip(names, cycle(_REFERENCE_DASHES))}


def reference_lines(
    axes: Axes, experiment: Experiment, places: dict[str, float], upright: bool = False
) -> None:
    """The task's named levels at some points. One that varies is traced over their `places`."""
    for name, look in reference_looks(experiment).items():
        trace = {
            (places[cell.point], cell.reference_lines[name])
            for cell in experiment.cells
            if cell.point in places and name in cell.reference_lines
        }
        levels = {level for _, level in trace}
        style: dict[str, Any] = look._asdict() | {"linewidth": 0.9, "zorder": 1}
        if len(levels) > 1 and len(trace) == len(places):
            axes.plot(*zip(*sorted(trace), strict=True), **style)
        else:
            for level in levels:
                (axes.axvline if upright else axes.axhline)(level, **style)


def fit_scale(axes: Axes, values: Array, upright: bool) -> None:
    """For sizes and times: logarithmic if they span orders of magnitude, else from zero."""
    known = values[np.isfinite(values)]
    if len(known) and 0 < 50 * known.min() < known.max():
        axis = axes.yaxis if upright else axes.xaxis
        limits = known.min() / 1.5, known.max() * 1.5
        axes.set(**{f"{axis.axis_name}scale": "log", f"{axis.axis_name}lim": limits})
        axis.set_major_locator(LogLocator(numticks=5 if upright else 3))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_locator(NullLocator())
    else:
        axes.update_datalim([(0, 0)], updatex=not upright, updatey=upright)
        axes.locator_params("y" if upright else "x", nbins=3)
