"""What a worker does for a run: it advances it by a slice, and draws its champion."""

import pickle
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from harness.api.errors import Unsupported
from harness.api.randomness import global_generators, set_global_generators
from harness.api.task import Task
from harness.registry import pickling

from . import machine
from .building import seen_substrate
from .champion import Champion, with_layout
from .clock import Clock
from .evolution import Evolution, measure, prepare
from .job import Job, catching
from .records import Failure, Progress, to_records


def advance(job: Job, state: bytes | None, seconds: float) -> Progress:
    """Carry a run on for about this long, from the state that its last slice returned.

    What cannot be pickled goes on to its end in one piece.
    """
    run, whole = job.run, Clock()
    machine.forget_peak_memory()
    rows: list[dict[str, float]] = []
    evolution = champion = saved = None
    with whole.running(), catching() as caught:
        task = job.task(run.recipe.task, run.seed)
        evolution = job.resume(state) or job.start(task, run.seed)
        for stop in (whole.seconds + seconds, np.inf):
            with evolution.clock.running():
                while not evolution.has_ended:
                    rows += evolution.step(task)
                    _check_time(evolution, run.time_limit)
                    if whole.seconds >= stop:
                        break
            if evolution.has_ended or (saved := _save(evolution)):
                break
        if evolution.has_ended:
            champion = complete(job, task, evolution.answer(task))
    progress = Progress(
        saved,
        to_records(rows),
        slice_seconds=whole.seconds,
        memory=machine.peak_memory(),
        processor=machine.processor(),
        dependencies=job.dependencies(),
        champion=champion,
        failure=Failure.of(caught[0]) if caught else None,
    )
    if evolution is None:
        return progress
    return replace(
        progress,
        first_generation=max(evolution.generation - len(rows), 0),
        evaluations=evolution.evaluations,
        invalid=evolution.invalid,
        cpu_seconds=evolution.clock.cpu_seconds,
        seconds=evolution.clock.seconds,
    )


def _check_time(evolution: Evolution, limit: float | None) -> None:
    if limit is not None and evolution.clock.seconds > limit:
        raise TimeoutError(
            f"over the time limit of {limit:g} s after generation {evolution.generation}"
        )


def _save(evolution: Evolution) -> bytes | None:
    generators = global_generators()
    try:
        state = pickling.dumps((evolution, generators))
        pickle.loads(state)
    except Exception:
        set_global_generators(generators)
        return None
    return state


def complete(job: Job, task: Task, champion: Champion) -> Champion:
    """Test the genome on the tasks to transfer to, and note where it comes from."""
    recipe, seed, metrics = job.run.recipe, job.run.seed, dict(champion.metrics)
    for label, choice in recipe.transfers.items() if champion.genome is not None else ():
        cls, params = job.load(recipe.encoding)
        other = job.task(choice, seed)
        with suppress(Unsupported):
            substrate = seen_substrate(other, seed, recipe.scramble)
            developed = cls.develop(params, champion.genome, substrate)
            tested = measure(other, prepare(developed, other, not cls.uses_target, "develop"), seed)
            metrics |= {f"transfer/{label}/{name}": value for name, value in tested.items()}
    return replace(
        with_layout(champion, task),
        metrics=metrics,
        seed=seed,
        encoding=recipe.encoding.name,
        encoding_params=recipe.encoding.values,
        task=recipe.task.name,
        task_params=recipe.task.values,
        scramble=recipe.scramble,
    )


def draw(job: Job, champion: Champion) -> dict[str, bytes] | Failure:
    """The pictures of a champion, by file name."""
    recipe = job.run.recipe
    with tempfile.TemporaryDirectory() as scratch:
        with catching() as caught:
            job.task(recipe.task, job.run.seed).draw(champion.weights, Path(scratch))
            if champion.genome is not None:
                job.load(recipe.encoding)[0].draw(champion.genome, Path(scratch))
        files = [path for path in Path(scratch).iterdir() if path.is_file()]
        return Failure.of(caught[0]) if caught else {path.name: path.read_bytes() for path in files}
