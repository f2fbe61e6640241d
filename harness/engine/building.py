"""The one place where a run's task and encoding are made from their classes and a seed."""

from collections.abc import Callable
from typing import Any

from harness.api.arrays import Array
from harness.api.encoding import Encoding, Setup
from harness.api.optimizer import Optimizer
from harness.api.randomness import Stream
from harness.api.substrate import Substrate
from harness.api.task import Task


def build_task(cls: type[Task], params: Any, seed: int) -> Task:
    return cls(params, Stream.INSTANCE.rng(seed))


def seen_substrate(task: Task, seed: int, scramble: bool) -> Substrate:
    """The substrate as the encoding is shown it."""
    return task.substrate.scrambled(Stream.SCRAMBLE.rng(seed)) if scramble else task.substrate


def build_encoding(
    cls: type[Encoding],
    params: Any,
    task: Task,
    population: int,
    generations: int,
    seed: int,
    optimizer: Callable[[Array, Setup], Optimizer] | None = None,
    scramble: bool = False,
) -> Encoding:
    substrate, rng = seen_substrate(task, seed, scramble), Stream.ENCODING.rng(seed)
    target = task.target if cls.uses_target else None
    setup = Setup(substrate, population, generations, rng, target, task.deterministic, optimizer)
    return cls(params, setup)
