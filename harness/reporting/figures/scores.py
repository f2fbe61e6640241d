"""The figures of final values: sweeps, each seed's score, sizes, costs and ranks."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy

from harness.analysis.samples import Samples
from harness.analysis.standings import standings
from harness.analysis.stats import Band, band
from harness.analysis.wording import score_name
from harness.api.arrays import Array

from .canvas import Drawing, panels, text_width
from .lettering import short, short_labels
from .looks import Look
from .marks import (
    dots,
    fit_scale,
    jitter,
    line_with_band,
    mean_with_bar,
    reference_lines,
    reference_looks,
)

_COSTS = {
    "genome/parameters": "genome size",
    "genome/hidden_nodes": "hidden nodes",
    "cpu_seconds": "CPU seconds",
    "memory_mb": "worker's memory, MB",
}
_MOST_TICKS = 16
_MOST_BANDS = 6


class _Axis(NamedTuple):
    """Where a sweep's points lie: at their values if one number varies, else side by side."""

    places: Array
    name: str
    ticks: list[str]
    numeric: bool

    def side_by_side(self) -> "_Axis":
        return self._replace(places=np.argsort(np.argsort(self.places)), numeric=False)

    def dodged(self, method: int, methods: int, offsets: Array | float = 0.0) -> Array:
        """`(points, offsets)`: a method's own lane beside each point."""
        lane = 0.8 * np.diff(np.sort(self.places)).min() / methods
        return np.asarray(self.places[:, None] + lane * (method - (methods - 1) / 2 + offsets))


def draw_scores(samples: Samples, looks: dict[str, Look]) -> Iterator[Drawing]:
    if len(samples.points) == 1:
        yield _draw_strips(samples, looks)
        return
    axis = _sweep_axis(samples)
    if len(looks) > max(_MOST_BANDS, len(samples.points)):
        axis = axis.side_by_side()
    yield _draw_sweep(samples, looks, axis)
    yield _draw_sweep_seeds(samples, looks, axis.side_by_side())
    if _costs(samples):
        yield _draw_sweep_costs(samples, looks, axis)


def draw_ranking(ranking: pd.DataFrame, looks: dict[str, Look]) -> Drawing:
    ranked = [looks[method] for method in ranking["method"]]
    figure, (axes,) = _rows_of_methods(ranked, 1, width=5.0)
    for row, places in enumerate(ranking[["place", "best_place", "worst_place"]].to_numpy(float)):
        mean_with_bar(axes, np.array([row]), Band(*places[:, None]), ranked[row], upright=False)
    axes.set(xlabel="place (1 is best)", xlim=(0.5, len(ranked) + 0.5))
    axes.locator_params("x", integer=True, nbins=12, min_n_ticks=1)
    return Drawing("ranking", figure, "Each method's place by mean rank, and its possible places.")


def _costs(samples: Samples) -> dict[str, Array]:
    return {_COSTS[key]: samples.metrics[key] for key in filter(samples.is_comparable, _COSTS)}


def _rows_of_methods(
    looks: list[Look], count: int, width: float, legend: Sequence[Look] = ()
) -> tuple[Figure, list[Axes]]:
    names = [look.name for look in looks]
    height, left = max(0.8, 0.23 * len(looks)), min(text_width(names) + 0.2, 0.6 * width)
    margins: dict[str, Any] = {"left": left, "gap": 0.25, "above": 0.08, "first_column": 2.4}
    figure, grid = panels(count, count, height, legend=legend, width=width, **margins)
    for axes in grid:
        axes.set(ylim=(len(looks) - 0.5, -0.5), yticks=[])
        corners = [(0, -0.5), (1, -0.5), (1, 0.5), (0, 0.5)]
        rows = [[(x, row + y) for x, y in corners] for row in range(0, len(looks), 2)]
        stripes = PolyCollection(rows, color="0.96", zorder=0, transform=axes.get_yaxis_transform())
        axes.add_collection(stripes, autolim=False)
    beside = offset_copy(grid[0].get_yaxis_transform(), figure, x=-0.07)
    for row, look in enumerate(looks):
        grid[0].text(0, row, look.name, ha="right", va="center", transform=beside, gid=look.gid)
    return figure, grid


def _draw_strips(samples: Samples, looks: dict[str, Look]) -> Drawing:
    order = np.argsort([each.place for each in standings(samples, 0)], kind="stable")
    best_first = [looks[samples.methods[index]] for index in order]
    shown = [(score_name(samples.experiment), samples.scores), *_costs(samples).items()]
    figure, grid = _rows_of_methods(best_first, len(shown), 7.0, reference_looks(samples))
    for axes, (name, values) in zip(grid, shown, strict=True):
        for row, (look, seeds) in enumerate(zip(best_first, values[order, 0], strict=True)):
            dots(axes, seeds, row + 0.7 * jitter(len(seeds)), look)
            mean_with_bar(
                axes, np.array([row]), band(seeds[:, None]).within(values), look, upright=False
            )
        axes.set_xlabel(short(name))
        if axes is not grid[0]:
            fit_scale(axes, values, upright=False)
    reference_lines(grid[0], samples, {0: 0}, upright=True)
    caption = "Small marks are seeds; large ones are means, with their 95% intervals."
    return Drawing("seeds", figure, caption)


def _sweep_axis(samples: Samples) -> _Axis:
    points = samples.experiment.points
    for parameter in samples.numeric_parameters():
        values = [point.values[parameter] for point in points]
        if len(set(values)) == len(points):
            return _Axis(np.array(values, float), parameter, [f"{v:g}" for v in values], True)
    ticks = [", ".join(map(str, point.values.values())) for point in points]
    return _Axis(np.arange(len(points), dtype=float), ", ".join(points[0].values), ticks, False)


def _sweep_panels(
    axis: _Axis, legend: list[Look], names: list[str], height: float, width: float
) -> tuple[Figure, list[Axes]]:
    shown = np.argsort(axis.places)[:: math.ceil(len(axis.ticks) / _MOST_TICKS)]
    places, ticks = (
        axis.places[shown],
        [short_labels(axis.ticks)[axis.ticks[index]] for index in shown],
    )
    room = 0.75 * width / len(names) * np.diff(places).min() / np.ptp(places)
    crowded = text_width(ticks) + 0.05 > room
    turned = crowded and not axis.numeric
    below = 0.45 + turned * text_width(ticks)
    figure, grid = panels(
        len(names), len(names), height, legend=legend, width=width, below=below, above=0.15
    )
    for axes, name in zip(grid, names, strict=True):
        axes.set(xlabel=short(axis.name), ylabel=short(name))
        if crowded and axis.numeric:
            axes.locator_params("x", steps=[1, 2, 5, 10])
        else:
            axes.set_xticks(places, ticks, rotation=90 * turned)
    return figure, grid


def _draw_means(axes: Axes, axis: _Axis, values: Array, looks: dict[str, Look]) -> None:
    order = np.argsort(axis.places)
    for index, look in enumerate(looks.values()):
        means = band(values[index, order].T).within(values)
        lane = axis.dodged(index, len(looks))[order, 0]
        if axis.numeric:
            line_with_band(axes, axis.places[order], means, look, len(looks))
        else:
            mean_with_bar(axes, lane, means, look, upright=True)


def _score_panel(
    samples: Samples, looks: dict[str, Look], axis: _Axis, width: float
) -> tuple[Figure, Axes]:
    experiment = samples.experiment
    legend = [*looks.values(), *reference_looks(samples)]
    figure, (axes,) = _sweep_panels(axis, legend, [score_name(experiment)], 2.7, width)
    reference_lines(axes, samples, dict(enumerate(axis.places)))
    return figure, axes


def _draw_sweep(samples: Samples, looks: dict[str, Look], axis: _Axis) -> Drawing:
    figure, axes = _score_panel(samples, looks, axis, width=5.4)
    _draw_means(axes, axis, samples.scores, looks)
    caption = "The tested score at each point: the mean and its 95% interval."
    return Drawing("sweep", figure, caption)


def _draw_sweep_seeds(samples: Samples, looks: dict[str, Look], axis: _Axis) -> Drawing:
    figure, axes = _score_panel(samples, looks, axis, width=7.0)
    offsets = 0.7 * jitter(len(samples.experiment.seeds))
    for index, look in enumerate(looks.values()):
        dots(axes, axis.dodged(index, len(looks), offsets), samples.scores[index], look)
    return Drawing("seeds", figure, "Each seed's final score, with the methods side by side.")


def _draw_sweep_costs(samples: Samples, looks: dict[str, Look], axis: _Axis) -> Drawing:
    costs = _costs(samples)
    figure, grid = _sweep_panels(axis, list(looks.values()), list(costs), 1.7, 7.0)
    for axes, values in zip(grid, costs.values(), strict=True):
        _draw_means(axes, axis, values, looks)
        fit_scale(axes, values, upright=True)
    caption = "The final genome's size and a run's cost: the mean and its 95% interval."
    return Drawing("costs", figure, caption)
