"""An experiment's final values, lined up by seed."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from harness.api.arrays import Array
from harness.store.results import RUN_COLUMNS, Results
from harness.suite.claims import TO_LEVEL, is_number
from harness.suite.plan import Experiment

_LINE = "reference/"


class FeaturedRun(NamedTuple):
    method: str
    point: str
    rank: str
    seed: int
    score: float
    run_id: str
    has_published_seeds: bool


@dataclass(frozen=True)
class Samples:
    experiment: Experiment

    metrics: dict[str, Array]
    """Each `(methods, points, seeds)`; NaN where a run has not finished or has no finite value."""

    status: Array
    """In the same shape: "finished", "failed" or empty."""

    run_ids: Array

    published: Array
    """Which runs were not made here. They have no champion, and no time of this machine's."""

    lines: dict[str, Array]
    """The reference lines of each run's task."""

    @property
    def methods(self) -> list[str]:
        return [method.label for method in self.experiment.methods]

    @property
    def points(self) -> list[str]:
        return [point.label for point in self.experiment.points]

    @property
    def scores(self) -> Array:
        return self.metrics["score"]

    @property
    def costs(self) -> Array:
        """The scores, signed so that less is better."""
        return self.scores if self.experiment.score.minimize else -self.scores

    def is_comparable(self, cost: str) -> bool:
        """Time and memory are so only if this machine has made every run."""
        is_local = cost.startswith(("cpu_seconds", "memory_mb"))
        return cost in self.metrics and not (is_local and self.published.any())

    @property
    def failed(self) -> Array:
        """Which runs ended with no score."""
        return np.asarray((self.status != "") & np.isnan(self.scores))

    def entrants(self, point: int) -> list[str]:
        """The methods with a run that has ended. Reference methods see the answer: not those."""
        methods = zip(
            self.experiment.methods, (self.status[:, point] != "").any(axis=1), strict=True
        )
        return [method.label for method, ran in methods if ran and not method.uses_target]

    def numeric_parameters(self) -> list[str]:
        """The swept parameters that take several values, all of them numbers."""
        points = self.experiment.points
        swept = {key: [point.values[key] for point in points] for key in points[0].values}
        return [
            key
            for key, values in swept.items()
            if all(map(is_number, values)) and len(set(values)) > 1
        ]

    def fullest_points(self) -> list[int]:
        """The points at which the most methods have a score; none if no method has."""
        methods = np.isfinite(self.scores).any(axis=2).sum(axis=0)
        return [int(point) for point in np.flatnonzero(methods == max(methods.max(), 1))]

    def middle_point(self) -> int:
        """The point that stands for a sweep where there is room for only one."""
        fullest = self.fullest_points() or [0]
        return fullest[len(fullest) // 2]

    def featured(self) -> Iterator[FeaturedRun]:
        """Each method's best and median run of those made here, at the middle of the sweep."""
        point = self.middle_point()
        for index, method in enumerate(self.methods):
            costs = np.where(self.published[index, point], np.nan, self.costs[index, point])
            order = np.argsort(costs, kind="stable")[: np.isfinite(costs).sum()]
            places = {len(order) // 2: "median", 0: "best"} if len(order) else {}
            for place, rank in sorted(places.items()):
                run, seed = (index, point, order[place]), self.experiment.seeds[order[place]]
                found = self.scores[run], self.run_ids[run], self.published[index, point].any()
                yield FeaturedRun(method, self.points[point], rank, seed, *found)


def featured_runs(results: Results) -> list[str]:
    """The runs whose pictures the report shows."""
    return list(dict.fromkeys(run.run_id for each in gather(results) for run in each.featured()))


def gather(results: Results) -> list[Samples]:
    runs = results.runs
    return [
        _line_up(experiment, runs[runs["experiment"] == experiment.name])
        for experiment in results.manifest.experiments
    ]


def _line_up(experiment: Experiment, runs: pd.DataFrame) -> Samples:
    axes: list[list[str] | list[int]] = [
        [method.label for method in experiment.methods],
        [point.label for point in experiment.points],
        experiment.seeds,
    ]
    shape = [len(axis) for axis in axes]
    grid = runs.set_index(["method", "point", "seed"]).reindex(pd.MultiIndex.from_product(axes))
    status = grid["status"].to_numpy(object, na_value="").reshape(shape)

    always = ["score", "evaluations", "cpu_seconds", "invalid"]
    always += TO_LEVEL if "reached_level" in grid and grid["reached_level"].notna().any() else ()
    metrics = {}
    for name in dict.fromkeys(always + [column for column in grid if column not in RUN_COLUMNS]):
        values = grid[name].to_numpy(float, na_value=np.nan).reshape(shape)
        known = np.isfinite(values) & (status == "finished")
        if name in always or known.any():
            metrics[str(name)] = np.where(known, values, np.nan)
    own = {
        name.removeprefix(_LINE): metrics.pop(name)
        for name in list(metrics)
        if name.startswith(_LINE)
    }
    run_ids = grid["run_id"].to_numpy(object).reshape(shape)
    published = grid["published"].to_numpy(object, na_value="").reshape(shape) != ""
    return Samples(experiment, metrics, status, run_ids, published, _lines(experiment, own, shape))


def _lines(experiment: Experiment, own: dict[str, Array], shape: list[int]) -> dict[str, Array]:
    """A run that has recorded no line of its own has the plan's, which are the first seed's."""
    planned = {(cell.method, cell.point): cell.reference_lines for cell in experiment.cells}
    cells = [planned[m.label, p.label] for m in experiment.methods for p in experiment.points]
    recorded = np.isfinite([np.full(shape, np.nan), *own.values()]).any(axis=0)
    return {
        name: np.where(
            recorded,
            own.get(name, np.nan),
            np.reshape([lines.get(name, np.nan) for lines in cells], (*shape[:2], 1)),
        )
        for name in dict.fromkeys(chain(*cells, own))
    }
