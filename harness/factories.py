"""Builds one task, encoding or optimiser by name, for use by hand."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from .api.arrays import Array
from .api.encoding import Encoding, Setup
from .api.optimizer import Optimizer
from .api.randomness import Stream
from .api.task import Task
from .api.validation import validate
from .api.vector import VectorEncoding
from .registry import Registry


def make_task(name: str | type[Task], seed: int = 0, **params: Any) -> Task:
    """The instance of a task that a run with this seed meets."""
    cls = Registry().get("task", name).cls if isinstance(name, str) else name
    task: Task = cls(validate(cls.Params, params, str(name)), Stream.INSTANCE.rng(seed))
    return task


def make_optimizer(
    name: str | type[Optimizer], start: Array, setup: Setup, **params: Any
) -> Optimizer:
    """An optimiser that begins around `start`."""
    cls = Registry().get("optimizer", name).cls if isinstance(name, str) else name
    optimizer: Optimizer = cls(validate(cls.Params, params, str(name)), start, setup)
    return optimizer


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
    chosen = params.pop("optimizer", None) if issubclass(cls, VectorEncoding) else None
    valid, optimizer = validate(cls.Params, params, str(name)), None
    if chosen:
        table = dict(chosen) if isinstance(chosen, Mapping) else {"plugin": chosen}
        plugin = table.pop("plugin")
        found = Registry().get("optimizer", plugin).cls if isinstance(plugin, str) else plugin
        table = cls.optimizer_settings(valid, found) | table
        optimizer = partial(found, validate(found.Params, table, "optimizer"))
    rng = Stream.ENCODING.rng(seed)
    setup = Setup(
        task.substrate, population, generations, rng, target, task.deterministic, optimizer
    )
    encoding: Encoding = cls(valid, setup)
    return encoding
