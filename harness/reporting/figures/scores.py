"""The figures of final values: sweeps, each seed's score, sizes, costs and ranks."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from harness.analysis.samples import Samples
from harness.analysis.stats import Band, band
from harness.analysis.wording import score_name
from harness.api.arrays import Array

from .canvas import Drawing, Look, panels, short, text_width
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
    "genome/parameters": "genome parameters",
    "genome/hidden_nodes": "hidden nodes",
    "cpu_seconds": "CPU seconds",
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
    yield _draw_sweep_costs(samples, looks, axis)


def draw_ranking(ranking: pd.DataFrame, looks: dict[str, Look]) -> Drawing:
    methods = list(ranking["method"])
    figure, (axes,) = _rows_of_methods(methods, 1, width=5.0)
    for row, figures in enumerate(ranking[["mean_rank", "low", "high"]].to_numpy(float)):
        mean_with_bar(axes, np.array([row]), Band(*figures[:, None]), looks[methods[row]], False)
    axes.set(xlabel="mean rank (1 is best)", xlim=(0.5, len(methods) + 0.5))
    axes.locator_params("x", integer=True, nbins=12, min_n_ticks=1)
    return Drawing("ranking", figure, "Each method's mean rank, with its 95% interval.")


def _costs(samples: Samples) -> dict[str, Array]:
    return {name: samples.metrics[key] for key, name in _COSTS.items() if key in samples.metrics}


def _rows_of_methods(
    methods: list[str], count: int, width: float, legend: dict[str, Look] | None = None
) -> tuple[Figure, list[Axes]]:
    height = max(1.1, 0.27 * len(methods))
    left = text_width(methods) + 0.2
    figure, grid = panels(
        count, count, height, legend=legend, width=width, left=left, gap=0.25, first_column=2
    )
    for axes in grid:
        axes.set(ylim=(len(methods) - 0.5, -0.5), yticks=[])
        for row in range(0, len(methods), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="0.96", linewidth=0, zorder=0)
    grid[0].set_yticks(range(len(methods)), [short(method) for method in methods])
    return figure, grid


def _draw_strips(samples: Samples, looks: dict[str, Look]) -> Drawing:
    shown = [(f"tested {samples.experiment.score.name}", samples.scores), *_costs(samples).items()]
    legend = reference_looks(samples.experiment)
    figure, grid = _rows_of_methods(samples.methods, len(shown), width=7.0, legend=legend)
    for axes, (name, values) in zip(grid, shown, strict=True):
        for row, look in enumerate(looks.values()):
            seeds = values[row, 0]
            dots(axes, seeds, row + 0.7 * jitter(len(seeds)), look)
            mean_with_bar(axes, np.array([row]), band(seeds[:, None]), look, upright=False)
        axes.set_xlabel(short(name))
        if axes is not grid[0]:
            fit_scale(axes, values, upright=False)
    reference_lines(grid[0], samples.experiment, {samples.points[0]: 0}, upright=True)
    caption = "Each seed's final score, genome size and cost, with the mean and its 95% interval."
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
    axis: _Axis, legend: dict[str, Look], names: list[str], height: float, width: float
) -> tuple[Figure, list[Axes]]:
    shown = np.argsort(axis.places)[:: math.ceil(len(axis.ticks) / _MOST_TICKS)]
    places, ticks = axis.places[shown], [short(axis.ticks[index]) for index in shown]
    room = 0.75 * width / len(names) * np.diff(places).min() / np.ptp(places)
    crowded = text_width(ticks) + 0.05 > room
    turned = crowded and not axis.numeric
    below = 0.45 + turned * text_width(ticks)
    figure, grid = panels(len(names), len(names), height, legend=legend, width=width, below=below)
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
        means = band(values[index, order].T)
        lane = axis.dodged(index, len(looks))[order, 0]
        if axis.numeric:
            line_with_band(axes, axis.places[order], means, look, len(looks))
        else:
            mean_with_bar(axes, lane, means, look, upright=True)


def _score_panel(
    samples: Samples, looks: dict[str, Look], axis: _Axis, width: float
) -> tuple[Figure, Axes]:
    experiment = samples.experiment
    legend = looks | reference_looks(experiment)
    figure, (axes,) = _sweep_panels(axis, legend, [score_name(experiment)], 2.7, width)
    reference_lines(axes, experiment, dict(zip(samples.points, axis.places, strict=True)))
    return figure, axes


def _draw_sweep(samples: Samples, looks: dict[str, Look], axis: _Axis) -> Drawing:
    figure, axes = _score_panel(samples, looks, axis, width=5.4)
    _draw_means(axes, axis, samples.scores, looks)
    caption = "The final answers' tested score: the mean and its 95% interval."
    return Drawing("sweep", figure, caption)


def _draw_sweep_seeds(samples: Samples, looks: dict[str, Look], axis: _Axis) -> Drawing:
    figure, axes = _score_panel(samples, looks, axis, width=7.0)
    offsets = 0.7 * jitter(len(samples.experiment.seeds))
    for index, look in enumerate(looks.values()):
        dots(axes, axis.dodged(index, len(looks), offsets), samples.scores[index], look)
    return Drawing("seeds", figure, "Each seed's final score, with the methods side by side.")


def _draw_sweep_costs(samples: Samples, looks: dict[str, Look], axis: _Axis) -> Drawing:
    costs = _costs(samples)
    figure, grid = _sweep_panels(axis, looks, list(costs), 1.7, 7.0)
    for axes, values in zip(grid, costs.values(), strict=True):
        _draw_means(axes, axis, values, looks)
        fit_scale(axes, values, upright=True)
    caption = "The final genome's size and a run's cost: the mean and its 95% interval."
    return Drawing("costs", figure, caption)
