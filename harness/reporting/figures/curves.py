"""The figures of progress: by generation, by what has been spent, and towards a level."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from harness.analysis.curves import SPENT, sample_curves
from harness.analysis.samples import Samples
from harness.analysis.stats import Band, band
from harness.analysis.wording import score_name
from harness.api.arrays import Array
from harness.store.results import Results

from .canvas import Drawing, panels
from .lettering import short
from .looks import Look
from .marks import line_with_band, log_scale, reference_lines, reference_looks

_MOST_POINTS = 4
_MOST_VERTICES = 200
_MARKERS_ON_A_CURVE = 5
_JUST_OVER = 1 + 1e-6  # times are stored rounded
_TITLES = {"train": "on its own trials", "test": "as tested"}
_SPENT_NAMES = dict(zip(SPENT, ("evaluations", "CPU seconds"), strict=True))

_Panel = dict[str, tuple[Array, Band]]
"""Each method's curve, with the places along it."""


def draw_curves(results: Results, samples: Samples, looks: dict[str, Look]) -> Iterator[Drawing]:
    """A sweep gets a panel for each of a few points, and a single point one for each measure."""
    fullest, middle = samples.fullest_points(), samples.middle_point()
    points = [fullest[index] for index in _spread(len(fullest), _MOST_POINTS)]
    read = {point: _read_panels(results, samples, point) for point in {*points, middle}}
    train, test = (read[middle]["generation", kind] for kind in _TITLES)
    caption = "The champion's score in each generation: the mean and its 95% interval."
    if len(samples.points) > 1:
        shown = [(p, samples.points[p], read[p]["generation", "train"]) for p in points]
        caption += " It is measured on the champion's own trials."
    elif _test_differs(train, test):
        titles = (f"The champion {title}" for title in _TITLES.values())
        shown = [(0, title, panel) for title, panel in zip(titles, (train, test), strict=True)]
    else:
        shown = [(0, samples.points[0], train)]
    drawing = _draw_panels("curves", caption, samples, looks, shown)
    for axes in drawing.figure.axes:
        axes.set_xlabel("generation")
        axes.locator_params("x", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10])
    yield drawing

    comparable = filter(samples.is_comparable, SPENT)
    if known := [budget for budget in comparable if read[middle][budget, "test"]]:
        spent = [(middle, samples.points[middle], read[middle][each, "test"]) for each in known]
        caption = "The champion as tested, against what its run has spent by then."
        drawing = _draw_panels("anytime", caption, samples, looks, spent)
        for axes, budget in zip(drawing.figure.axes, known, strict=True):
            axes.set_xlabel(_SPENT_NAMES[budget])
            log_scale(axes.xaxis, ticks=6)
        yield drawing
    if "reached_level" in samples.metrics:
        yield _draw_run_lengths(samples, looks)


def _spread(count: int, most: int) -> Array:
    """Evenly spaced indices that include the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def _read_panels(results: Results, samples: Samples, point: int) -> dict[tuple[str, str], _Panel]:
    """For each kind of budget and each measure."""
    experiment = samples.experiment
    kinds = {f"{kind}/{experiment.score.name}": kind for kind in _TITLES}
    found: dict[tuple[str, str], _Panel] = {
        (budget, kind): {} for budget in ("generation", *SPENT) for kind in _TITLES
    }
    seen = [samples.scores.ravel()]
    for index, method in enumerate(samples.methods):
        finished = samples.status[index, point] == "finished"
        budgets = {"generation": _spread(experiment.generations, _MOST_VERTICES) + 1}
        for budget in SPENT:
            most = np.nan_to_num(samples.metrics[budget][index, point]).max()
            budgets[budget] = most * np.geomspace(1e-4, _JUST_OVER, _MOST_VERTICES)
        run_ids = samples.run_ids[index, point][finished]
        for (budget, name), values in sample_curves(results, run_ids, budgets, kinds).items():
            # A mean of only the runs that have started would favour the quick ones.
            whole = ~np.isnan(values).any(axis=0) if budget in SPENT else np.isfinite(values).any(0)
            found[budget, kinds[name]][method] = budgets[budget][whole], band(values[:, whole])
            seen.append(values.ravel())
    scores = np.concatenate(seen)
    extremes = np.percentile(scores[np.isfinite(scores)], [0, 100], method="nearest")
    return {
        key: {method: (x, curve.within(extremes)) for method, (x, curve) in panel.items()}
        for key, panel in found.items()
    }


def _test_differs(train: _Panel, test: _Panel) -> bool:
    pairs = ((train[method][1].mean, tested.mean) for method, (_, tested) in test.items())
    return any(len(own) != len(tested) or not np.allclose(own, tested) for own, tested in pairs)


def _draw_panels(
    name: str,
    caption: str,
    samples: Samples,
    looks: dict[str, Look],
    shown: list[tuple[int, str, _Panel]],
) -> Drawing:
    columns = len(shown) if len(shown) < _MOST_POINTS else 2
    legend = [*looks.values(), *reference_looks(samples)]
    height, width = 2.5 if len(shown) < 3 else 1.9, 7.0 if columns > 1 else 5.0
    figure, grid = panels(len(shown), columns, height, legend=legend, width=width)
    for axes, (point, title, panel) in zip(grid, shown, strict=True):
        for index, (method, (x, curve)) in enumerate(panel.items()):
            step = max(1, len(x) // _MARKERS_ON_A_CURVE)
            staggered = slice(step * (index + 1) // (len(panel) + 1), None, step)
            line_with_band(axes, x, curve, looks[method], len(panel), staggered)
        reference_lines(axes, samples, {point: 0})
        axes.set_title(short(title))
    for axes in grid[::columns]:
        axes.set_ylabel(short(score_name(samples.experiment)))
    if len({point for point, _, _ in shown}) == 1:
        limits = [limit for axes in grid for limit in axes.get_ylim()]
        for axes in grid:
            axes.set_ylim(min(limits), max(limits))
    return Drawing(name, figure, caption)


def _draw_run_lengths(samples: Samples, looks: dict[str, Look]) -> Drawing:
    """As COCO's empirical distributions, with all of a sweep's points together."""
    budgets = list(filter(samples.is_comparable, SPENT))
    figure, grid = panels(len(budgets), len(budgets), 2.3, legend=list(looks.values()))
    never = samples.failed | (samples.metrics["reached_level"] == 0)
    for axes, budget in zip(grid, budgets, strict=True):
        needed = samples.metrics[f"{budget}_to_level"]
        counted = (never | np.isfinite(needed)).sum(axis=(1, 2))
        spent = np.concatenate([needed, samples.metrics[budget]])
        first, last = (extreme(spent[spent > 0], default=1.0) for extreme in (min, max))
        for index, method in enumerate(samples.methods):
            if counted[index]:
                hits = np.sort(needed[index][np.isfinite(needed[index])])
                _draw_shares(axes, [first / 2, *hits, last], counted[index], looks[method])
        axes.set(xlabel=_SPENT_NAMES[budget], ylim=(-3, 103), yticks=range(0, 101, 25))
        log_scale(axes.xaxis, ticks=6)
    grid[0].set_ylabel("% of runs at the level")
    score = f"{samples.experiment.score.name} of {samples.experiment.level:g}"
    caption = f"The share of runs whose champion has reached a tested {score}, by each budget."
    return Drawing("level", figure, caption)


def _draw_shares(axes: Axes, steps: list[float], runs: int, look: Look) -> None:
    shares = 100 * np.minimum(np.arange(len(steps)), len(steps) - 2) / runs
    axes.plot(steps, shares, drawstyle="steps-post", markevery=[-1], **look.style)
