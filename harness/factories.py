"""Builds one task, encoding or optimiser by name, for use by hand."""

from functools import partial
from pathlib import Path
from typing import Any

from .api.arrays import Array
from .api.encoding import Encoding, Setup
from .api.optimizer import Optimizer
from .api.task import Task
from .engine.building import build_encoding, build_task
from .registry.choice import Configured, configure
from .registry.discovery import Kind, Registry


def _configure(kind: Kind, name: str | type, params: dict[str, Any]) -> Configured:
    registry = Registry()
    plugin = registry.get(kind, name)
    return configure(registry, plugin, {plugin.name: params}, Path.cwd())


def make_task(name: str | type[Task], seed: int = 0, **params: Any) -> Task:
    """The instance of a task that a run with this seed meets."""
    plugin, valid, _ = _configure("task", name, params)
    return build_task(plugin.cls, valid, seed)


def make_optimizer(
    name: str | type[Optimizer], start: Array, setup: Setup, **params: Any
) -> Optimizer:
    """An optimiser that begins around `start`."""
    plugin, valid, _ = _configure("optimizer", name, params)
    optimizer: Optimizer = plugin.cls(valid, start, setup)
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
    plugin, valid, chosen = _configure("encoding", name, params)
    optimizer = partial(chosen.plugin.cls, chosen.params) if chosen else None
    return build_encoding(plugin.cls, valid, task, population, generations, seed, optimizer)
