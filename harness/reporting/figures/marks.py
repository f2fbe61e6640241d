"""The marks that figures are made of."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import Collection, LineCollection, PolyCollection
from matplotlib.ticker import LogLocator, NullLocator

from harness.analysis.samples import Samples
from harness.analysis.stats import Band, band
from harness.api.arrays import Array

from .canvas import drawable
from .lettering import short_labels
from .looks import Look

_GOLDEN_RATIO = 0.6180339887
_REFERENCE_DASHES = (":", "--", "-.", "-")


def line_with_band(
    axes: Axes, x: Array, band: Band, look: Look, crowd: int, markevery: slice | None = None
) -> None:
    """The more methods there are in the `crowd`, the fainter the band."""
    mean, low, high = map(drawable, band)
    outline = np.concatenate([np.column_stack([x, low]), np.column_stack([x, high])[::-1]])
    outline = outline[np.isfinite(outline).all(axis=1)]
    shade = PolyCollection([outline], color=look.color, alpha=min(0.2, 0.9 / crowd), linewidth=0)
    _add_unscaled(axes, shade, look)
    axes.plot(x, mean, markevery=markevery, **look.style)


def mean_with_bar(axes: Axes, place: Array, band: Band, look: Look, upright: bool) -> None:
    mean, low, high = (
        np.column_stack([place, drawable(part)])[:, :: 1 if upright else -1] for part in band
    )
    bars = LineCollection(list(np.stack([low, high], axis=1)), color=look.color, zorder=3)
    _add_unscaled(axes, bars, look)
    axes.plot(*mean.T, **look._replace(linestyle="").style, markersize=5, zorder=4)


def _add_unscaled(axes: Axes, intervals: Collection, look: Look) -> None:
    """Intervals do not set the scale: one wide one would flatten every curve."""
    intervals.set(gid=look.gid)
    axes.add_collection(intervals, autolim=False)


def dots(axes: Axes, x: Array, y: Array, look: Look) -> None:
    axes.plot(
        drawable(x).ravel(),
        drawable(y).ravel(),
        **look._replace(linestyle="").style,
        alpha=0.65,
        markersize=1.5 if x.size > 500 else 3.2,
        markeredgewidth=0.5 if look.marker == "x" else 0,
    )


def jitter(count: int) -> Array:
    """Evenly scattered offsets within ±0.5."""
    return np.asarray((np.arange(count) * _GOLDEN_RATIO + 0.5) % 1 - 0.5)


def reference_looks(samples: Samples) -> list[Look]:
    names = short_labels(samples.lines).values()
    return [Look("0.45", dashes, "", name) for name, dashes in zip(names, cycle(_REFERENCE_DASHES))]


def reference_lines(
    axes: Axes, samples: Samples, places: dict[int, float], upright: bool = False
) -> None:
    """The task's named levels at some points, as means over the seeds.

    One that varies with the point is traced over their `places`.
    """
    for look, values in zip(reference_looks(samples), samples.lines.values(), strict=True):
        trace = sorted(
            (x, float(band(values[:, point].ravel()).mean)) for point, x in places.items()
        )
        levels = {float(f"{level:.9g}") for _, level in trace if np.isfinite(level)}
        style: dict[str, Any] = look.style | {"linewidth": 0.9, "zorder": 1}
        if len(levels) > 1:
            axes.plot(*zip(*trace, strict=True), **style)
        elif levels:
            (axes.axvline if upright else axes.axhline)(levels.pop(), **style)


def log_scale(axis: Axis, ticks: int) -> None:
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})  # type: ignore[attr-defined]
    low, high = axis.get_data_interval()
    steps = (1,) if high > 100 * low or ticks < 6 else (1, 2, 5)
    axis.set_major_locator(LogLocator(subs=steps, numticks=ticks))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())


def fit_scale(axes: Axes, values: Array, upright: bool) -> None:
    """For sizes and times: logarithmic if they span orders of magnitude, else from zero."""
    known = values[np.isfinite(values)]
    if len(known) and 0 < 50 * known.min() < known.max():
        axis = axes.yaxis if upright else axes.xaxis
        limits = known.min() / 1.5, known.max() * 1.5
        log_scale(axis, ticks=5 if upright else 3)
        axes.set(**{f"{axis.axis_name}lim": limits})
    else:
        axes.update_datalim([(0, 0)], updatex=not upright, updatey=upright)
        axes.locator_params("y" if upright else "x", nbins=3)
        if not known.any():
            axes.set(**{"ylim" if upright else "xlim": (-0.1, 1)})
