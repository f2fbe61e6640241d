"""What a worker does before any run: it looks at a task, and plays a recipe's opening."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from xxhash import xxh3_64

from harness.api.arrays import read_only
from harness.api.errors import BadInput, NotInstalled, Unsupported
from harness.api.randomness import Stream
from harness.api.substrate import Substrate
from harness.api.task import Score, Task
from harness.registry.choice import Choice
from harness.registry.tracing import TRACE
from harness.suite.planning import Lack, TaskFacts

from . import machine
from .evolution import Evolution
from .job import Job, catching
from .patches import Digests, as_imported
from .records import Dependencies, printable
from .scoring import check_batch, screen

_ATTRIBUTES: dict[str, tuple[type, str]] = {
    "score": (Score, 'harness.Score("error", minimize=True)'),
    "substrate": (Substrate, "harness.Substrate([block, ...])"),
    "reference_lines": (Mapping, '{"name": level}, or leave it out'),
}


def inspect(job: Job, choice: Choice, seeds: range) -> TaskFacts | str:
    """The facts of the first instance that can be built, or what is wrong with the input."""
    for seed in seeds:
        with catching() as caught:
            task = job.task(choice, seed)
        if caught and isinstance(caught[0], BadInput | MemoryError):
            return _reason(caught[0], "it needs more memory than there is")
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
    with catching():
        if isinstance(declared := job.load(choice)[0].score, Score):
            return TaskFacts(declared)
    return TaskFacts(Score("score"))


def _reason(error: BaseException, otherwise: str) -> str:
    reason = printable(error) or otherwise
    return Lack(reason) if isinstance(error, NotInstalled) else reason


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
            with catching() as caught:
                task = job.task(run.recipe.task, seed)
                evolution = job.start(task, seed)
                if seed == 0:
                    with evolution.clock.running():
                        peak = _first_batch(evolution, task, digest)
            if caught and isinstance(caught[0], MemoryError):
                misfit = f"it needs more than the {memory / 1e9:.1f} GB of memory that there is"
            elif caught and seed == run.seed and not evolution:
                declines = isinstance(caught[0], Unsupported | BadInput)
                misfit = _reason(caught[0], "it gave no reason") if declines else None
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
