"""What MLflow shows of a seed's run, whether it was made here or imported."""

import math
from collections.abc import Mapping
from typing import Any

from harness.api.arrays import Array
from harness.suite.plan import Experiment, Method

from .curves import logged_generations, metric_names
from .outcomes import TOTALS

_STEPS_OF_OTHER_METRICS = 10
"""Points are most of a store's size, and of a server's work. `curves.npz` has all of them."""
Named = tuple[str, Mapping[str, Any]]
"""A plugin's name and parameters."""


def seeds_experiment(title: str, experiment: str) -> str:
    return f"{title}/{experiment}/seeds"


def run_params(
    experiment: Experiment, scramble: bool, encoding: Named, task: Named
) -> dict[str, Any]:
    """With a column for each of the optimiser's parameters too."""
    params: dict[str, Any] = {
        "population": experiment.population,
        "generations": experiment.generations,
        "scramble": scramble,
    }
    for kind, (name, values) in {"encoding": encoding, "task": task}.items():
        params |= {kind: name} | {f"{kind}.{key}": value for key, value in values.items()}
    if isinstance(table := params.get("encoding.optimizer"), dict) and "plugin" in table:
        params |= {f"encoding.optimizer.{key}": value for key, value in table.items()}
        params["encoding.optimizer"] = params.pop("encoding.optimizer.plugin")
    return params


def planned_params(
    experiment: Experiment, method: Method, point: Mapping[str, Any]
) -> dict[str, Any]:
    """As far as a plan knows them, which is without the task's defaults."""
    task = {**experiment.task_params, **point, **method.task}
    plugins = (method.plugin, method.params), (experiment.task, task)
    return run_params(experiment, experiment.scramble, *plugins)


def metric_points(
    experiment: Experiment, curves: Array, logged: int, result: Mapping[str, Any] | None
) -> list[tuple[str, int, float]]:
    """Those after the `logged` generations and, given a finished run's result, its totals."""
    fine, last = logged_generations(experiment.generations, experiment.log_every), len(curves)
    stride = 1 if experiment.log_every else math.ceil(len(fine) / _STEPS_OF_OTHER_METRICS)
    coarse, points = (*fine[:-1:stride], fine[-1]), []
    of_score = {f"{kind}/{experiment.score.name}" for kind in ("train", "test")}
    for name in metric_names(curves):
        steps = [step for step in (fine if name in of_score else coarse) if logged < step <= last]
        steps += [last] if result and last not in steps else []
        values = curves[name][[step - 1 for step in steps]].tolist()
        points += [(name, *point) for point in zip(steps, values, strict=True)]
    if result:
        finals = {name: result[name] for name in TOTALS if name in result}
        finals |= {k: v for k, v in result["metrics"].items() if k.startswith("transfer/")}
        points += [(name, last, value) for name, value in finals.items()]
    return points
