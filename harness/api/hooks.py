"""The hooks through which a plugin registers its classes."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from .encoding import Encoding
    from .optimizer import Optimizer
    from .task import Task

PROJECT = "harness"
hookimpl = pluggy.HookimplMarker(PROJECT)
"""Marks a function `harness_encodings`, `harness_optimizers` or `harness_tasks`."""
hookspec = pluggy.HookspecMarker(PROJECT)


@hookspec
def harness_encodings() -> "Mapping[str, type[Encoding]] | None":
    """Encodings, by the names that suites call them."""


@hookspec
def harness_optimizers() -> "Mapping[str, type[Optimizer]] | None":
    """Optimisers, by the names that a `VectorEncoding`'s `optimizer` calls them."""


@hookspec
def harness_tasks() -> "Mapping[str, type[Task]] | None":
    """Tasks, by the names that suites call them."""
