"""What runs on a worker: a slice of a run, a check that an encoding fits, or a picture."""

import json
import random
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
import numpy as np
from threadpoolctl import ThreadpoolController

from harness.api.arrays import Array
from harness.api.encoding import Encoding, Genome, Setup
from harness.api.errors import BadInput, Stopped, Unsupported
from harness.api.randomness import Stream
from harness.api.task import Task
from harness.registry.loaded import sparing_own_classes
from harness.registry.parcel import Parcel, refuse_worker
from harness.suite.runs import Recipe, Run

from . import machine
from .clock import Clock
from .evolution import Evolution, measure, prepare
from .records import Answer, Failure, Progress, to_records

Result = TypeVar("Result")

# A run owns the global random state, so a process runs one at a time.
_one_at_a_time = threading.Lock()


def call(core: dict[str, str | None], job: Callable[..., Result], *arguments: Any) -> Result:
    """Every job comes through here."""
    if differences := [name for name, value in core.items() if machine.core().get(name) != value]:
        refuse_worker(", ".join(differences))
    with _one_at_a_time, _thread_pools(len(sys.modules)).limit(limits=1), sparing_own_classes():
        outside = _global_random_state()
        try:
            return job(*arguments)
        finally:
            _set_global_random_state(outside)


def advance(run: Run, state: bytes | None, seconds: float, sample: bool = False) -> Progress:
    """Carry a run on for about this long, from the state that its last slice returned.

    What cannot be pickled goes on to its end in one piece, unless only a sample is wanted.
    """
    clock = Clock()
    with clock.running():
        progress = _advance(run, state, seconds, sample)
    return replace(progress, slice_seconds=clock.seconds, processor=machine.processor())


def _advance(run: Run, state: bytes | None, seconds: float, sample: bool) -> Progress:
    rows: list[dict[str, float]] = []
    evolution, progress = None, Progress()
    try:
        task = _build_task(run.recipe.task, run.seed)
        evolution = _resume(run.recipe, state) or _start(run, task)
        progress = replace(progress, first_generation=evolution.generation)
        for stop in (time.perf_counter() + seconds, np.inf):
            _evolve(evolution, task, rows, stop, run.time_limit)
            if evolution.has_ended or sample or (state := _save(evolution)):
                break
        if evolution.has_ended:
            progress = replace(progress, answer=_with_transfers(evolution.answer(task), run))
        else:
            progress = replace(progress, state=state)
    except Stopped:
        raise
    except (Exception, SystemExit) as error:
        progress = replace(progress, failure=Failure.of(error))
    if evolution is not None:
        progress = replace(
            progress,
            evaluations=evolution.evaluations,
            invalid=evolution.invalid,
            cpu_seconds=evolution.clock.cpu_seconds,
        )
    return replace(progress, curves=to_records(rows))


def misfit(run: Run) -> str | None:
    """Why the encoding declines this task, if it does. Any other error is the run's to record."""
    try:
        _start(run, _build_task(run.recipe.task, run.seed))
    except (Unsupported, BadInput) as reason:
        return str(reason) or type(reason).__name__
    except Stopped:
        raise
    except (Exception, SystemExit):
        return None
    return None


def draw(run: Run, weights: Array, genome: Genome | None) -> dict[str, bytes] | Failure:
    """The pictures of an answer, by file name."""
    with tempfile.TemporaryDirectory() as scratch:
        try:
            _build_task(run.recipe.task, run.seed).draw(weights, Path(scratch))
            if genome is not None:
                run.recipe.encoding.unpack()[0].draw(genome, Path(scratch))
        except (Exception, SystemExit) as error:
            return Failure.of(error)
        return {path.name: path.read_bytes() for path in Path(scratch).iterdir() if path.is_file()}


def _build_task(parcel: Parcel, seed: int) -> Task:
    cls, params = parcel.unpack()
    _seed_global_random_state(seed)
    task: Task = cls(params, Stream.INSTANCE.rng(seed))
    return task


def _start(run: Run, task: Task) -> Evolution:
    recipe = run.recipe
    cls, params = recipe.encoding.unpack()
    _seed_global_random_state(run.seed)
    target = task.target if cls.uses_target else None
    rng = Stream.ENCODING.rng(run.seed)
    setup = Setup(
        task.substrate, recipe.population, recipe.generations, rng, target, task.deterministic
    )
    encoding: Encoding = cls(params, setup)
    return Evolution(encoding, recipe.population, recipe.generations, run.seed)


def _evolve(
    evolution: Evolution, task: Task, rows: list[Any], stop: float, time_limit: float | None
) -> None:
    with evolution.clock.running():
        while True:
            rows += evolution.step(task)
            if time_limit is not None and evolution.clock.seconds > time_limit:
                raise TimeoutError(
                    f"over the time limit of {time_limit:g} s after generation "
                    f"{evolution.generation}"
                )
            if evolution.has_ended or time.perf_counter() >= stop:
                return


def _save(evolution: Evolution) -> bytes | None:
    outside = _global_random_state()
    try:
        state: bytes = cloudpickle.dumps((evolution, outside))
        cloudpickle.loads(state)
    except Exception:
        _set_global_random_state(outside)
        return None
    return state


def _resume(recipe: Recipe, state: bytes | None) -> Evolution | None:
    recipe.encoding.unpack()
    # A state that an upgraded library cannot read costs time only: the run starts again.
    with suppress(Exception):
        evolution, random_state = cloudpickle.loads(state)
        _set_global_random_state(random_state)
        return evolution  # type: ignore[no-any-return]
    return None


def _with_transfers(answer: Answer, run: Run) -> Answer:
    cls, params = run.recipe.encoding.unpack()
    genome = json.loads(answer.genome) if run.recipe.transfers else None
    metrics = dict(answer.metrics)
    for label, parcel in run.recipe.transfers.items() if genome is not None else ():
        task = _build_task(parcel, run.seed)
        with suppress(Unsupported):
            developed = cls.develop(params, genome, task.substrate)
            weights = prepare(developed, task, not cls.uses_target, "develop")
            tested = measure(task, weights, run.seed)
            metrics |= {f"transfer/{label}/{name}": value for name, value in tested.items()}
    return replace(answer, metrics=metrics)


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> Any:
    """Finding the libraries is slow, and only an import can add one."""
    return ThreadpoolController()


# Plugins should not use the global generators. For those that do, results stay repeatable.
def _global_random_state() -> Any:
    return random.getstate(), np.random.get_state()  # noqa: NPY002


def _set_global_random_state(state: Any) -> None:
    random.setstate(state[0])
    np.random.set_state(state[1])  # noqa: NPY002


def _seed_global_random_state(seed: int) -> None:
    word = int(Stream.GLOBALS.rng(seed).integers(2**32))
    random.seed(word)
    np.random.seed(word)  # noqa: NPY002
