"""The checks of a task."""

import time
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np

from harness.api.arrays import Array, read_only
from harness.api.errors import BadInput
from harness.api.randomness import Stream
from harness.api.substrate import Substrate
from harness.api.task import Score, Task
from harness.engine.building import build_task
from harness.engine.scoring import ContractError, check_metrics

from .outcomes import Check, Skip, case, forbid_globals, judge_time, pictures_from, seeded_globals

SECONDS_A_GENERATION = 60.0
Results = dict[str, Array]


class Bench:
    """A task with its parameters, to be built again and again."""

    def __init__(self, cls: type[Task], params: Any) -> None:
        self.cls, self.params = cls, params
        try:
            with seeded_globals():
                self.build()
        except BadInput:
            raise
        except (Exception, SystemExit):  # the first check reports it
            return

    def build(self) -> Task:
        return build_task(self.cls, self.params, 0)


def _methods(task: Task) -> list[str]:
    """The methods that score networks. The inherited `preview` is just `test`."""
    return ["evaluate", "test", *["preview"] * (type(task).preview is not Task.preview)]


def _networks(task: Task, count: int, seed: int = 0, dtype: type = np.float32) -> Array:
    """Random networks, from faint ones to those that span the whole range."""
    weights = np.random.default_rng(seed).uniform(-1, 1, (count, task.substrate.size))
    scales = task.substrate.max_weight * np.linspace(1, 0.1, count)
    return read_only((weights * scales[:, None]).astype(dtype))


def _score(task: Task, weights: Array, method: str = "evaluate", seed: int = 0) -> Results:
    required = ["fitness", task.score.name] if method == "evaluate" else [task.score.name]
    metrics = getattr(task, method)(weights, Stream.TRIALS.rng(seed))
    results = check_metrics(metrics, len(weights), required, method)
    for name in required:
        if np.isnan(results[name]).any():
            raise ContractError(f"{method} returned NaN for {name!r}")
    return results


def _results(task: Task) -> Results:
    batches = {name: _networks(task, 3 if name == "evaluate" else 1) for name in _methods(task)}
    return {
        f"{method}'s {name!r}": values
        for method, weights in batches.items()
        for name, values in _score(task, weights, method).items()
    }


def _demand_equal(first: Results, second: Results, problem: str, tolerance: float = 0) -> None:
    for name in first | second:
        if not (
            name in first
            and name in second
            and np.allclose(first[name], second[name], tolerance, tolerance**2, equal_nan=True)
        ):
            raise ContractError(f"{name} {problem}: {first.get(name)}, then {second.get(name)}")


def attributes(bench: Bench) -> str:
    task = bench.build()
    for name, kind in (("substrate", Substrate), ("score", Score)):
        if not isinstance(found := getattr(task, name, None), kind):
            raise ContractError(f"{name} is {found!r:.60}; expected a harness.{kind.__name__}")
    task.substrate.check_scale()
    size = task.substrate.size
    if task.target is not None and np.shape(task.target) != (size,):
        raise ContractError(f"target has shape {np.shape(task.target)}; expected ({size},)")
    if not np.isfinite([float(level) for level in task.reference_lines.values()]).all():
        raise ContractError(f"reference_lines is {dict(task.reference_lines)}; expected finite")
    return f"{size:,} connections; {'lower' if task.score.minimize else 'higher'} is better"


def leaves_weights(bench: Bench) -> None:
    task = bench.build()
    for method in _methods(task):
        weights = _networks(task, 1)
        try:
            getattr(task, method)(weights, Stream.TRIALS.rng(0))
        except Exception:
            with suppress(Exception):
                getattr(task, method)(weights.copy(), Stream.TRIALS.rng(0))
                break
            raise Skip(f"{method} fails on any array") from None
        if not np.array_equal(weights, _networks(task, 1)):
            break
    else:
        return
    raise ContractError(f"{method} writes to the weights, or cannot take read-only ones")


def shapes(bench: Bench) -> None:
    task, names = bench.build(), {}
    for method, (count, dtype) in product(_methods(task), [(1, np.float32), (3, np.float64)]):
        with case(f"on {count} × {task.substrate.size} weights in {dtype.__name__}"):
            names[method] = sorted(_score(task, _networks(task, count, dtype=dtype), method))
    if names.get("preview", names["test"]) != names["test"]:
        raise ContractError(f"preview returned {names['preview']}; expected test's {names['test']}")


def same_seed(bench: Bench) -> None:
    results = []
    for _ in range(2):
        with seeded_globals():
            results.append(_results(bench.build()))
    _demand_equal(results[0], results[1], "differs between two tasks with one seed")


def global_state(bench: Bench) -> None:
    forbid_globals(lambda: _results(bench.build()))


def stateless(bench: Bench) -> None:
    task, results = bench.build(), []
    for _ in range(2):
        with seeded_globals():
            results.append(_results(task))
        _score(task, _networks(task, 2, seed=1), seed=1)
    _demand_equal(results[0], results[1], "depends on what was evaluated before")


def deterministic(bench: Bench) -> None:
    task = bench.build()
    if not task.deterministic:
        raise Skip("it does not claim to be")
    weights = _networks(task, 4)
    whole = _score(task, weights)
    _demand_equal(whole, _score(task, weights, seed=1), "depends on the random stream")
    for rows, problem in (([3, 2, 1, 0], "order of"), ([2], "other networks in")):
        expected = {name: values[rows] for name, values in whole.items()}
        found = _score(task, read_only(weights[rows]))
        # Room for float32 sums whose order depends on the size of the batch.
        _demand_equal(expected, found, f"depends on the {problem} the batch", 1e-4)


def plain_networks(bench: Bench) -> None:
    task = bench.build()
    for level, method in product((0, task.substrate.max_weight), _methods(task)):
        with case(f"with every weight at {level:g}"):
            _score(task, read_only(np.full((1, task.substrate.size), level, np.float32)), method)


def direction(bench: Bench) -> None:
    task = bench.build()
    results = _score(task, _networks(task, 10))
    scores = results[task.score.name][np.argsort(results["fitness"])]
    gains = np.diff(-scores if task.score.minimize else scores)
    if (gains < 0).all():
        raise ContractError(f"the higher a network's fitness, the worse its {task.score.name!r}")


def picture(bench: Bench) -> str:
    task = bench.build()
    return pictures_from(lambda folder: task.draw(_networks(task, 1)[0], folder))


def speed(bench: Bench) -> str:
    task = bench.build()
    # A slow task is timed on a few networks only. The first round builds its tables.
    for count in (1, 5, 100):
        weights, began = _networks(task, count), time.perf_counter()
        _score(task, weights)
        seconds = (time.perf_counter() - began) * 100 / count
        if count > 1 and seconds > 1:
            break
    return judge_time(seconds, SECONDS_A_GENERATION, "100 random networks")


ATTRIBUTES, READ_ONLY = "substrate and score", "leaves the weights alone"
SHAPES, SAME_SEED = "shapes and dtypes", "same seed, same results"
CHECKS = [
    Check(
        ATTRIBUTES,
        attributes,
        "in __init__(self, params, rng), set self.substrate = harness.Substrate([...]) and "
        'self.score = harness.Score("name"). A target is flat; reference lines are numbers.',
    ),
    Check(
        READ_ONLY,
        leaves_weights,
        "work on a copy, as in `weights = weights * 2` and not `weights *= 2`.",
        ATTRIBUTES,
    ),
    Check(
        SHAPES,
        shapes,
        'return a dict with "fitness" and the score, each of shape (len(weights),), for a batch '
        "of any size in float32 or float64. Give a failed network -inf and not NaN.",
        READ_ONLY,
    ),
    Check(
        SAME_SEED,
        same_seed,
        "draw the instance from __init__'s rng, and each trial from the rng that evaluate is "
        "given. Seed any simulator from it too.",
        SHAPES,
    ),
    Check(
        "no global random state",
        global_state,
        "draw from the rng that each method is given. Call a library that uses the `random` "
        "module inside `with harness.OwnRandom(rng):`.",
        SHAPES,
    ),
    Check(
        "keeps no state",
        stateless,
        "a task is rebuilt whenever a run resumes. Do not keep __init__'s rng or count calls, "
        "and reset any simulator before each trial.",
        SAME_SEED,
    ),
    Check(
        "deterministic",
        deterministic,
        "set deterministic = False, or make each network's result depend on its weights alone.",
        "keeps no state",
    ),
    Check(
        "all-zero and saturated networks",
        plain_networks,
        "evolution meets both. Guard each division by a norm or a sum of weights, and give a "
        "finite score.",
        SHAPES,
    ),
    Check(
        "fitness agrees with the score",
        direction,
        "higher fitness is always better: negate an error, and say Score(name, minimize=True).",
        SHAPES,
    ),
    Check(
        "picture",
        picture,
        "draw(weights, folder) gets one flat network, and writes PNG or GIF files.",
        SHAPES,
    ),
    Check(
        "time for a generation",
        speed,
        "score the whole batch with NumPy or a @harness.kernel, or shorten the trials.",
        SHAPES,
    ),
]
