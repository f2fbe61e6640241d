"""The jobs of a worker's process: a slice of a run, its opening, a look at a task, a picture."""

import os
import pickle
import random
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64

from harness.api.arrays import read_only
from harness.api.errors import BadInput, Stopped, Unsupported
from harness.api.randomness import Stream
from harness.api.substrate import Substrate
from harness.api.task import Score, Task
from harness.registry import pickling
from harness.registry.choice import Choice, Sources
from harness.registry.inputs import digest_input, locate
from harness.registry.libraries import library_of
from harness.registry.tracing import TRACE
from harness.suite.planning import TaskFacts
from harness.suite.runs import Run

from . import machine
from .building import build_encoding, build_task, seen_substrate
from .champion import Champion, with_layout
from .clock import Clock, excused, watchdog
from .evolution import Evolution, measure, prepare
from .patches import Digests, Patches, as_imported
from .records import Dependencies, Failure, Progress, printable, to_records
from .scoring import check_batch, screen

_ATTRIBUTES: dict[str, tuple[type, str]] = {
    "score": (Score, 'harness.Score("error", minimize=True)'),
    "substrate": (Substrate, "harness.Substrate([block, ...])"),
    "reference_lines": (Mapping, '{"name": level}, or leave it out'),
}
_core_inputs = cache(machine.core_inputs)


@dataclass(frozen=True)
class Job:
    """A run, with the source of its plugins. What it does for the run follows below."""

    run: Run
    sources: Mapping[str, Sources] = field(default_factory=dict)
    patches: Patches = field(default_factory=Patches)

    def begin(self) -> None:
        recipe = self.run.recipe
        sent = [choice for choice in recipe.plugins if not choice.module] or recipe.plugins
        for choice in recipe.plugins:
            choice.settle(self.sources.get(choice.code, {}))
        files = [file.place() for choice in recipe.choices for file in choice.files]
        TRACE.begin_job([choice.code for choice in sent], files)
        watchdog.watch(self.run.time_limit)
        _core_inputs()

    def load(self, choice: Choice) -> tuple[Any, Any]:
        if choice.file:
            TRACE.note_source(choice.code, choice.settle({}) / choice.file.name)
        with TRACE.loading(choice.code, choice.package), excused():
            loaded = choice.load()
            self.patches.apply()
        return loaded

    def task(self, choice: Choice, seed: int) -> Task:
        cls, params = self.load(choice)
        _seed_global_generators(seed)
        return build_task(cls, params, seed)

    def start(self, task: Task, seed: int) -> Evolution:
        recipe, clock = self.run.recipe, Clock()
        cls, params = self.load(recipe.encoding)
        chosen = recipe.encoding.optimizer
        loaded = chosen and self.load(chosen)
        optimizer = partial(loaded[0], loaded[1]) if loaded else None
        budget = recipe.population, recipe.generations
        _seed_global_generators(seed)
        watchdog.watch(self.run.time_limit, clock)
        with clock.running():
            encoding = build_encoding(cls, params, task, *budget, seed, optimizer, recipe.scramble)
        return Evolution(encoding, *budget, seed, clock)

    def resume(self, state: bytes | None) -> Evolution | None:
        for choice in self.run.recipe.plugins if state else ():
            self.load(choice)
        # A state that cannot be read costs time only: the run starts again.
        with suppress(Exception), excused():
            evolution, generators = pickle.loads(state or b"")
            _set_global_generators(generators)
            watchdog.watch(self.run.time_limit, evolution.clock)
            return evolution  # type: ignore[no-any-return]
        return None

    def dependencies(self) -> Dependencies:
        found = {"harness": _core_inputs()}
        for choice in self.run.recipe.plugins:
            inputs, marks = TRACE.inputs(choice.code, choice.settle({})), choice.marks
            if not any(map(os.path.isabs, inputs)):  # such a path may lead from its folder
                del marks["its folder"]
            name, home = f"import {choice.package}", choice.settle({})
            if choice.package and library_of(str(locate(name, home))):
                inputs[name] = digest_input(name, home)
            found[choice.kind] = marks | inputs
        return found


@contextmanager
def _catching() -> Iterator[list[BaseException]]:
    """Whatever a plugin raises is its own run's failure, `SystemExit` and the like too."""
    caught: list[BaseException] = []
    try:
        yield caught
    except Stopped:
        raise
    except BaseException as error:
        caught.append(error)


def advance(job: Job, state: bytes | None, seconds: float, sample: bool = False) -> Progress:
    """Carry a run on for about this long, from the state that its last slice returned.

    What cannot be pickled goes on to its end in one piece, unless only a sample is wanted.
    """
    run, whole = job.run, Clock()
    machine.forget_peak_memory()
    rows: list[dict[str, float]] = []
    evolution = champion = saved = None
    with whole.running(), _catching() as caught:
        task = job.task(run.recipe.task, run.seed)
        evolution = job.resume(state) or job.start(task, run.seed)
        for stop in (whole.seconds + seconds, np.inf):
            with evolution.clock.running():
                while not evolution.has_ended:
                    rows += evolution.step(task)
                    _check_time(evolution, run.time_limit)
                    if whole.seconds >= stop:
                        break
            if evolution.has_ended or sample or (saved := _save(evolution)):
                break
        if evolution.has_ended:
            champion = _complete(job, task, evolution.answer(task))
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
    generators = _global_generators()
    try:
        state = pickling.dumps((evolution, generators))
        pickle.loads(state)
    except Exception:
        _set_global_generators(generators)
        return None
    return state


def _complete(job: Job, task: Task, champion: Champion) -> Champion:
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


def inspect(job: Job, choice: Choice, seeds: range) -> TaskFacts | str:
    """The facts of the first instance that can be built, or what is wrong with the input."""
    for seed in seeds:
        with _catching() as caught:
            task = job.task(choice, seed)
        if caught and isinstance(caught[0], BadInput | MemoryError):
            return printable(caught[0]) or "it needs more memory than there is"
        if caught:
            continue
        for attribute, (kind, example) in _ATTRIBUTES.items():
            if not isinstance(found := getattr(task, attribute, None), kind):
                return (
                    f"the {attribute} of the task {choice.name!r} is {found!r:.60}; "
                    f"set {attribute} = {example}"
                )
        try:
            task.substrate.check_scale()
        except BadInput as error:
            return printable(error)
        lines = {line: float(level) for line, level in task.reference_lines.items()}
        size, remark = task.substrate.size, printable(task.remark)
        return TaskFacts(task.score, size, task.target is not None, lines, remark)
    # No run of it can finish, so nothing will be judged by this score.
    with _catching():
        if isinstance(declared := job.load(choice)[0].score, Score):
            return TaskFacts(declared)
    return TaskFacts(Score("score"))


@dataclass(frozen=True)
class Opening:
    """How a recipe begins."""

    digest: str
    dependencies: Dependencies = field(default_factory=dict)
    misfit: str | None = None
    memory: float = 0
    files: dict[str, set[str]] = field(default_factory=dict)
    """For each kind of plugin, the files that it is sure to have needed."""
    modules: Digests = field(default_factory=dict)


def play_opening(job: Job, memory: float) -> Opening:
    """Ask for seed 0's first batch, and score one of its networks and a random one.

    The digest changes with what no trace can see, such as a model that a C library reads.
    """
    run, digest, misfit, peak = job.run, xxh3_64(), None, 0.0
    machine.forget_peak_memory()
    with machine.memory_limited(memory):
        for seed in dict.fromkeys([run.seed, 0]):
            evolution = None
            with _catching() as caught:
                task = job.task(run.recipe.task, seed)
                evolution = job.start(task, seed)
                if seed == 0:
                    with evolution.clock.running():
                        peak = _first_batch(evolution, task, digest)
            if caught and isinstance(caught[0], MemoryError):
                misfit = f"it needs more than the {memory / 1e9:.1f} GB of memory that there is"
            elif caught and seed == run.seed and not evolution:
                declines = isinstance(caught[0], Unsupported | BadInput)
                misfit = printable(caught[0]) or "it gave no reason" if declines else None
    outcome = type(caught[0]).__name__ if caught else digest.hexdigest()
    plugins = run.recipe.plugins
    files = {each.kind: TRACE.just_read(each.code, each.settle({})) for each in plugins}
    used = {file for each in plugins for file in TRACE.reach(each.code)}
    modules = {
        name: each
        for name, each in as_imported.items()
        if getattr(sys.modules.get(name), "__file__", None) in used
    }
    return Opening(outcome, job.dependencies(), misfit, peak, files, modules)


def _first_batch(evolution: Evolution, task: Task, digest: Any) -> float:
    substrate, rng = task.substrate, Stream.TRIALS.rng(0)
    digest.update(batch := check_batch(evolution.encoding.ask(), substrate.size))
    pair = np.vstack([np.nan_to_num(batch[-1:]), rng.uniform(-1, 1, substrate.size)])
    weights, _ = screen(pair.astype(batch.dtype), substrate.max_weight)
    with evolution.clock.paused():
        metrics = task.evaluate(read_only(weights), rng)
    digest.update(np.array([metrics["fitness"], metrics[task.score.name]], np.float64))
    if len(batch):
        evolution.encoding.tell(rng.random(len(batch)))
    return machine.peak_memory() + batch.nbytes


def draw(job: Job, champion: Champion) -> dict[str, bytes] | Failure:
    """The pictures of a champion, by file name."""
    recipe = job.run.recipe
    with tempfile.TemporaryDirectory() as scratch:
        with _catching() as caught:
            job.task(recipe.task, job.run.seed).draw(champion.weights, Path(scratch))
            if champion.genome is not None:
                job.load(recipe.encoding)[0].draw(champion.genome, Path(scratch))
        files = [path for path in Path(scratch).iterdir() if path.is_file()]
        return Failure.of(caught[0]) if caught else {path.name: path.read_bytes() for path in files}


# Plugins should not use the global generators. For those that do, results stay repeatable.
def _global_generators() -> Any:
    return random.getstate(), np.random.get_state()  # noqa: NPY002


def _set_global_generators(state: Any) -> None:
    random.setstate(state[0])
    np.random.set_state(state[1])  # noqa: NPY002


def _seed_global_generators(seed: int) -> None:
    word = int(Stream.GLOBALS.rng(seed).integers(2**32))
    random.seed(word)
    np.random.seed(word)  # noqa: NPY002
