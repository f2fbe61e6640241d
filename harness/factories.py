"""Builds one task or encoding by name, for use by hand."""

from typing import Any

from .api.encoding import Encoding, Setup
from .api.randomness import Stream
from .api.task import Task
from .api.validation import validate
from .registry import Registry


def make_task(name: str | type[Task], seed: int = 0, **params: Any) -> Task:
    """The instance of a task that a run with this seed meets."""
    cls = Registry().get("task", name).cls if isinstance(name, str) else name
    task: Task = cls(validate(cls.Params, params, str(name)), Stream.INSTANCE.rng(seed))
    return task


def make_encoding(
    name: str | type[Encoding],
    task: Task,
    population: int = 100,
    generations: int = 100,
    seed: int = 0,
    **params: Any,
) -> Encoding:
    """An encoding as a run with this seed starts it on the task."""
    cls = Registry().get("encoding", name).cls if isinstance(name, str) else name
    target = task.target if cls.uses_target else None
    setup = Setup(task.substrate, population, generations, Stream.ENCODING.rng(seed), target)
    encoding: Encoding = cls(validate(cls.Params, params, str(name)), setup)
    return encoding
