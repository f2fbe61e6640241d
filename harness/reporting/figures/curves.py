"""The figure of learning curves."""

import numpy as np
from matplotlib.axes import Axes

from harness.analysis.curves import mean_curves
from harness.analysis.samples import Samples
from harness.analysis.stats import Band
from harness.analysis.wording import score_name
from harness.api.arrays import Array
from harness.store.results import Results

from .canvas import Drawing, Look, panels, short
from .marks import line_with_band, reference_lines, reference_looks

_MOST_POINTS = 4
_MOST_VERTICES = 300
_MARKERS_ON_A_CURVE = 5
_TITLES = {"train": "on its own trials", "test": "as tested"}


def draw_curves(results: Results, samples: Samples, looks: dict[str, Look]) -> Drawing:
    """A sweep gets a panel for each of a few points, and a single point one for each measure."""
    experiment, fullest = samples.experiment, samples.fullest_points()
    points = [fullest[index] for index in _spread(len(fullest), _MOST_POINTS)]
    bands = {point: _read_bands(results, samples, point) for point in points}
    caption = "The champion's score in each generation, with the mean's 95% interval."
    if len(samples.points) > 1:
        shown = [(point, "train", samples.points[point]) for point in points]
        caption += f" From its own trials, at {len(points)} of {len(samples.points)} points."
    elif _test_differs(bands[0]):
        shown = [(0, kind, f"The champion {title}") for kind, title in _TITLES.items()]
    else:
        shown = [(0, "train", samples.points[0])]

    columns = len(shown) if len(shown) < _MOST_POINTS else 2
    figure, grid = panels(
        len(shown),
        columns,
        height=2.5 if len(shown) < 3 else 1.9,
        legend=looks | reference_looks(experiment),
        width=7.0 if columns > 1 else 5.0,
    )
    for index, (axes, (point, kind, title)) in enumerate(zip(grid, shown, strict=True)):
        _draw_panel(
            axes, _spread(experiment.generations, _MOST_VERTICES) + 1, bands[point][kind], looks
        )
        reference_lines(axes, experiment, {samples.points[point]: 0})
        axes.set(title=short(title), xlabel="generation")
        if index % columns == 0:
            axes.set_ylabel(short(score_name(experiment)))
    if len(points) == 1:
        limits = [limit for axes in grid for limit in axes.get_ylim()]
        for axes in grid:
            axes.set_ylim(min(limits), max(limits))
    return Drawing("curves", figure, caption)


def _spread(count: int, most: int) -> Array:
    """Evenly spaced indices that include the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def _read_bands(results: Results, samples: Samples, point: int) -> dict[str, dict[str, Band]]:
    """For each kind of measure, each method's curve."""
    experiment = samples.experiment
    generations = _spread(experiment.generations, _MOST_VERTICES) + 1
    bands: dict[str, dict[str, Band]] = {kind: {} for kind in _TITLES}
    for index, method in enumerate(samples.methods):
        run_ids = samples.run_ids[index, point][samples.status[index, point] == "finished"]
        curves = mean_curves(results, run_ids.tolist(), generations)
        for kind in bands:
            if (name := f"{kind}/{experiment.score.name}") in curves:
                bands[kind][method] = curves[name]
    return bands


def _test_differs(bands: dict[str, dict[str, Band]]) -> bool:
    pairs = ((bands["train"][method].mean, test.mean) for method, test in bands["test"].items())
    return any((np.isfinite(test) & ~np.isclose(train, test)).any() for train, test in pairs)


def _draw_panel(axes: Axes, x: Array, bands: dict[str, Band], looks: dict[str, Look]) -> None:
    for index, (method, curve) in enumerate(bands.items()):
        kept = np.flatnonzero(np.isfinite(curve.mean))
        step = max(1, len(kept) // _MARKERS_ON_A_CURVE)
        staggered = slice(step * (index + 1) // (len(bands) + 1), None, step)
        thinned = Band(*(part[kept] for part in curve))
        line_with_band(axes, x[kept], thinned, looks[method], len(bands), staggered)
    axes.locator_params("x", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10])
