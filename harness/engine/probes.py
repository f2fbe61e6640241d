"""What a worker does to find out whether a task still scores, and a search still runs, as before.

Bits cannot be compared, since each kind of processor rounds in its own way.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from harness.api.arrays import Array
from harness.api.randomness import Stream
from harness.api.task import Task
from harness.registry.choice import Choice
from harness.registry.inputs import Inputs

from .job import Job, catching
from .records import Dependencies, Failure, Progress
from .scoring import Scorer, check_metrics, screen
from .worker import advance

_MOST_RANDOM, _MOST_WEIGHTS, _MOST_TESTED = 32, 500_000, 9
_CLOSE = 1e-5
"""As a share of a value. It is about a hundred times float32's rounding."""
_JOLTS, _CHAOTIC = 8, 1e-3
_ROOM = 8
"""A value may be off by this many times the most that a jolt has moved it."""
_LONGEST_SLICE = 2.0


class Probe(NamedTuple):
    """What a task made of some networks. They are its champions, and random ones."""

    seeds: Sequence[int]
    champions: Array
    readings: Mapping[str, Array]
    """For each thing measured, `(2, n)`: the values, and how far rounding may move each."""


def take_probe(job: Job, task: Choice, seeds: Sequence[int], champions: Array) -> Probe | Failure:
    """Jolting the weights by far more than any rounding shows how steady each value is."""
    readings = {}
    with catching() as caught:
        trials = [_read(job, task, seeds, champions, jolt) for jolt in range(_JOLTS + 1)]
        for name in trials[0]:
            values, *jolted = (each[name] for each in trials)
            moved = np.abs(jolted - values).max(axis=0)
            is_steady = moved <= _CHAOTIC * np.abs(values).max()
            is_steady[-1] = True  # chaotic values still have to keep their mean
            slack = np.where(is_steady, _ROOM * moved + _CLOSE * np.abs(values), np.inf)
            readings[name] = np.stack([values, slack])
    return Failure.of(caught[0]) if caught else Probe(seeds, champions, readings)


def check_probe(job: Job, task: Choice, probe: Probe) -> Inputs | Failure:
    """What the task has read, if it gives the probe's values again."""
    with catching() as caught:
        now = _read(job, task, probe.seeds, probe.champions, 0)
        for name, (values, slack) in probe.readings.items():
            found = now.get(name, np.empty(0))
            if found.shape != values.shape or (np.abs(found - values) > slack).any():
                return Failure(f"its {name} has changed")
    return Failure.of(caught[0]) if caught else job.dependencies()["task"]


def _read(
    job: Job, choice: Choice, seeds: Sequence[int], champions: Array, jolt: int
) -> dict[str, Array]:
    """Each thing's values, and last their mean size."""
    found: dict[str, list[Array]] = {}
    for seed in seeds:
        task = job.task(choice, seed)
        readings = dict(_facts(task))
        if champions.shape[1] in (0, task.substrate.size):
            networks = _networks(task, champions, jolt)
            readings |= Scorer(Stream.TRIALS.rng(seed)).score(task, networks, None)
            if seed == seeds[0]:  # a test may cost hundreds of evaluations
                for how, measure in (("tested", task.test), ("previewed", task.preview)):
                    metrics = measure(few := networks[:_MOST_TESTED], Stream.TEST.rng(seed))
                    checked = check_metrics(metrics, len(few), [], "test")
                    readings |= {f"{how} {name}": values for name, values in checked.items()}
        for name, values in readings.items():
            found.setdefault(name, []).append(values)
    joined = {name: np.nan_to_num(np.concatenate(parts)) for name, parts in found.items()}
    return {name: np.append(each, np.abs(each / len(each)).sum()) for name, each in joined.items()}


def _facts(task: Task) -> Iterator[tuple[str, Array]]:
    """What an encoding is shown, and what its score is read against."""
    substrate = task.substrate
    facts = [substrate.size, substrate.deltas, substrate.max_weight, len(substrate.layers)]
    for block in substrate.blocks:
        ends = map(_checksum, (block.sources, block.targets))
        facts += [*block.shape, block.bias, block.upward, *ends]
    yield "substrate", np.array(facts, float)
    manner = [task.score.minimize, task.deterministic, task.preview_cost]
    yield f"way of measuring {task.score.name}", np.array(manner, float)
    for line, level in task.reference_lines.items():
        yield f"line {line}", np.array([level], float)


def _checksum(nodes: Array) -> float:
    """It tells one order of the nodes from another."""
    return float(np.cos(np.arange(nodes.size)) @ nodes.ravel())


def _networks(task: Task, champions: Array, jolt: int) -> Array:
    """The champions come first. The random ones range from saturated to faint."""
    size, limit, rng = task.substrate.size, task.substrate.max_weight, np.random.default_rng(0)
    count = min(max(_MOST_WEIGHTS // size, 1), _MOST_RANDOM)
    networks = 2 * rng.random((count, size), np.float32) - 1
    networks *= limit * np.resize([1.5, 0.5, 0.1, 0.02], (count, 1)).astype(np.float32)
    networks = np.vstack([champions.reshape(-1, size), networks])
    if jolt:
        networks *= 1 + _CLOSE * np.random.default_rng(jolt).standard_normal(networks.shape)
    return screen(networks, limit)[0]


def repeats(job: Job, curves: Array, metrics: Mapping[str, float]) -> Dependencies | None:
    """What the run read, if it has these curves and final metrics. It stops where it differs."""
    progress, seconds = Progress(), 0.05
    while not progress.has_ended:
        progress = progress.followed_by(advance(job, progress.state, seconds))
        made, seconds = progress.curves, min(2 * seconds, _LONGEST_SLICE)
        names = {*(made.dtype.names or ())} & {*(curves.dtype.names or ())}
        if len(made) > len(curves) or not all(_begins(curves[n], made[n]) for n in names):
            return None
    final = progress.champion.metrics if progress.champion else {}
    is_same = len(made) == len(curves) and all(
        np.isclose(final.get(name, math.nan), value, _CLOSE, equal_nan=True)
        for name, value in metrics.items()
    )
    return progress.dependencies if is_same else None


def _begins(curve: Array, start: Array) -> bool:
    # An error that has fallen to almost nothing is all rounding.
    floor = _CLOSE**2 * np.abs(np.nan_to_num(curve)).max()
    return np.allclose(start, curve[: len(start)], _CLOSE, floor, equal_nan=True)
